// tlc_shared.hpp: keeps a long compute kernel within its processors' memory for code.
#pragma once

// TLC_SHARED(f)(arguments) is f(arguments). Metalium inlines each call. This leaves it out of
// line, and the compiler then merges those of one function.
#ifdef TL_METALIUM // tlc's simulator
#define TLC_SHARED(...) __VA_ARGS__
#else
#define TLC_SHARED(...) \
    [](auto... words) __attribute__((noinline, noclone)) { __VA_ARGS__(tlc::opaque(words)...); }

namespace tlc {
// SFPI 6 crashes if a parameter goes straight into a vector.
[[gnu::always_inline]] inline uint32_t opaque(uint32_t word) {
    asm("" : "+r"(word));
    return word;
}
} // namespace tlc
#endif
