#pragma once

#include <tl/print.h>

struct ENDL {};
struct HEX {};
struct DEC {};
struct U32 {
    uint32_t value;
    U32(uint32_t value) : value(value) {}
};
struct F32 {
    float value;
    F32(float value) : value(value) {}
};
struct BF16 : F32 {
    BF16(uint16_t bits) : F32(__builtin_bit_cast(float, uint32_t(bits) << 16)) {}
};

namespace tl {
static tl_printer printer = TL_ON_ALL;
static bool prints_hex;

struct Stream {
    Site at;

    template <typename T> Stream put(const char *format, T value) {
        print(at, printer, format, value);
        return *this;
    }
    template <typename T> Stream operator<<(T value) {
        return put(prints_hex ? "{:x}" : "{}", value);
    }
    Stream operator<<(const char *text) { return put("{}", text); }
    Stream operator<<(char letter) {
        const char text[] = {letter, 0};
        return *this << text;
    }
    Stream operator<<(float value) { return put("{:g}", value); }
    Stream operator<<(double value) = delete;
    Stream operator<<(ENDL) { return *this << "\n"; }
    Stream operator<<(HEX) { return prints_hex = true, *this; }
    Stream operator<<(DEC) { return prints_hex = false, *this; }
    Stream operator<<(U32 word) { return *this << word.value; }
    Stream operator<<(F32 number) { return *this << number.value; }
    Stream operator<<(BF16 number) { return *this << number.value; }
};
} // namespace tl

// DPRINT << "x=" << x << ENDL(), and DPRINT_MATH(DPRINT << x << ENDL())
#define DPRINT (tl::Stream{{__FILE__, __LINE__}})
#define TL_PRINT(only, ...)      \
    do {                         \
        tl::printer = only;      \
        __VA_ARGS__;             \
        tl::printer = TL_ON_ALL; \
    } while (false)
#define DPRINT_UNPACK(...) TL_PRINT(TL_ON_UNPACK, __VA_ARGS__)
#define DPRINT_MATH(...) TL_PRINT(TL_ON_MATH, __VA_ARGS__)
#define DPRINT_PACK(...) TL_PRINT(TL_ON_PACK, __VA_ARGS__)
#define DPRINT_DATA0(...) TL_PRINT(TL_ON_NOC_0, __VA_ARGS__)
#define DPRINT_DATA1(...) TL_PRINT(TL_ON_NOC_1, __VA_ARGS__)
