// kernel.h: what the firmware gives every kernel. The simulator includes it before the kernel's
// first line, and defines TL_METALIUM, TL_COMPILE_ARGS, TL_BUFFER_FORMATS, TL_PACKET_BYTES and, for
// a reader or a writer, TL_NOC_INDEX.
#pragma once

#include <stddef.h>

#include "engine.h"

#ifdef TL_COUNTS_EFFORT
#include "effort.h"
#endif

#define FORCE_INLINE inline
#define ALWI inline
#define tt_l1_ptr

enum class DataFormat : uint8_t {
    Float32 = TL_FORMAT_FLOAT32,
    Float16_b = TL_FORMAT_BF16,
    Bfp8_b = TL_FORMAT_BFP8,
    Bfp4_b = TL_FORMAT_BFP4,
    Int32 = TL_FORMAT_INT32,
    UInt16 = TL_FORMAT_UINT16,
    UInt32 = TL_FORMAT_UINT32,
    UInt8 = TL_FORMAT_UINT8,
};

#define TL_EIGHT(a, b, c, d, e, f, g, h) c_##a, c_##b, c_##c, c_##d, c_##e, c_##f, c_##g, c_##h
namespace tt {
enum CBIndex : uint8_t {
    TL_EIGHT(0, 1, 2, 3, 4, 5, 6, 7),
    TL_EIGHT(8, 9, 10, 11, 12, 13, 14, 15),
    TL_EIGHT(16, 17, 18, 19, 20, 21, 22, 23),
    TL_EIGHT(24, 25, 26, 27, 28, 29, 30, 31),
};
}

namespace tl {
struct Site {
    const char *file;
    int line;
};

// Like all of a kernel's variables, these have a copy for each processor.
static const tl_engine *engine;
static tl_thread *self;

static inline tl_thread *enter(Site at, const char *call) {
    engine->enter(self, at.file, at.line, call);
    return self;
}

constexpr uint32_t compile_args[] = {TL_COMPILE_ARGS 0};

template <size_t index> constexpr uint32_t compile_arg() {
    static_assert(index + 1 < sizeof compile_args / sizeof *compile_args,
                  "program.json gives this kernel too few compile_args");
    return compile_args[index];
}
} // namespace tl

// The last parameter of every call, which gives errors the kernel's own line.
#define TL_AT tl::Site at = {__builtin_FILE(), __builtin_LINE()}
#define TL_CALL(function, ...) tl::engine->function(tl::enter(at, __func__), ##__VA_ARGS__)

#define get_compile_time_arg_val(index) tl::compile_arg<(index)>()

template <typename T> inline T get_arg_val(int index, TL_AT) {
    static_assert(sizeof(T) == 4, "a runtime argument has 4 bytes");
    return __builtin_bit_cast(T, TL_CALL(argument, index, false));
}
template <typename T> inline T get_common_arg_val(int index, TL_AT) {
    static_assert(sizeof(T) == 4, "a runtime argument has 4 bytes");
    return __builtin_bit_cast(T, TL_CALL(argument, index, true));
}
// These may be cast to pointers.
inline uint32_t get_arg_addr(int index, TL_AT) { return TL_CALL(argument_address, index, false); }
inline uint32_t get_common_arg_addr(int index, TL_AT) {
    return TL_CALL(argument_address, index, true);
}

// A card checks these only under its watcher.
#define ASSERT(condition, ...)                                                 \
    ((condition) ? void()                                                      \
                 : tl::engine->fail(tl::enter({__FILE__, __LINE__}, "ASSERT"), \
                                    "ASSERT(" #condition ") fails"))
#define WAYPOINT(name)

inline uint8_t get_absolute_logical_x(TL_AT) { return TL_CALL(coordinate, TL_LOGICAL_X); }
inline uint8_t get_absolute_logical_y(TL_AT) { return TL_CALL(coordinate, TL_LOGICAL_Y); }

namespace tl {
struct Zone {
    const char *name;
    Site at;
    Zone(const char *name, Site at) : name(name), at(at) { mark(false); }
    ~Zone() { mark(true); }
    void mark(bool ends) { engine->zone(enter(at, "DeviceZoneScopedN"), name, ends); }
};
} // namespace tl
#define DeviceZoneScopedN(name) tl::Zone tl_zone(name, {__FILE__, __LINE__});

#ifdef TL_NOC_INDEX
// This core's virtual coordinates, on each NoC.
static uint8_t my_x[2], my_y[2];
#endif

#if TL_METALIUM == 59 && !defined(TL_NOC_INDEX)
#define NAMESPACE tl_compute
#define MAIN compute_main()
namespace NAMESPACE {
void MAIN;
}
#define TL_KERNEL_MAIN NAMESPACE::MAIN
#else
void kernel_main();
#define TL_KERNEL_MAIN kernel_main()
#endif

extern "C" __attribute__((visibility("default"))) void tl_kernel_start(const tl_engine *engine,
                                                                       tl_thread *self) {
    tl::engine = engine;
    tl::self = self;
#ifdef TL_COUNTS_EFFORT
    tl::effort = engine->effort(self);
#endif
#ifdef TL_NOC_INDEX
    my_x[0] = my_x[1] = engine->coordinate(self, TL_VIRTUAL_X);
    my_y[0] = my_y[1] = engine->coordinate(self, TL_VIRTUAL_Y);
#endif
    TL_KERNEL_MAIN;
}
