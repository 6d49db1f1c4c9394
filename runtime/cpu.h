/* cpu.h: the extensions of x86-64 and AArch64 that generated code may use. */
#ifndef TL_CPU_H
#define TL_CPU_H

#include <stddef.h>
#include <stdint.h>

/* Object files hold these bits, so a new one goes at the end. */
enum {
    TL_CPU_SSE3 = 1 << 0,
    TL_CPU_SSSE3 = 1 << 1,
    TL_CPU_SSE41 = 1 << 2,
    TL_CPU_SSE42 = 1 << 3,
    TL_CPU_POPCNT = 1 << 4,
    TL_CPU_AVX = 1 << 5,
    TL_CPU_F16C = 1 << 6,
    TL_CPU_FMA = 1 << 7,
    TL_CPU_AVX2 = 1 << 8,
    TL_CPU_BMI = 1 << 9,
    TL_CPU_BMI2 = 1 << 10,
    TL_CPU_LZCNT = 1 << 11,
    TL_CPU_MOVBE = 1 << 12,
    TL_CPU_AVXVNNI = 1 << 13,
    TL_CPU_AVX512F = 1 << 14,
    TL_CPU_AVX512CD = 1 << 15,
    TL_CPU_AVX512BW = 1 << 16,
    TL_CPU_AVX512DQ = 1 << 17,
    TL_CPU_AVX512VL = 1 << 18,
    TL_CPU_AVX512VBMI = 1 << 19,
    TL_CPU_AVX512VNNI = 1 << 20,
    TL_CPU_DOTPROD = 1 << 21,
    TL_CPU_I8MM = 1 << 22,
    TL_CPU_AVX512BF16 = 1 << 23,
};

enum {
    TL_X86_AVX512 =
        TL_CPU_AVX512F | TL_CPU_AVX512CD | TL_CPU_AVX512BW | TL_CPU_AVX512DQ | TL_CPU_AVX512VL,
    TL_X86_ALL_AVX512 = TL_X86_AVX512 | TL_CPU_AVX512VBMI | TL_CPU_AVX512VNNI | TL_CPU_AVX512BF16,
};

/* Those that this CPU has and its system allows. The CPU is asked once. */
uint64_t tl_cpu_features(void);

/* Writes the features' names, as compilers spell them, with `between` between them. */
enum { TL_CPU_NAMES_BYTES = 256 };
void tl_cpu_feature_names(uint64_t features, const char *between, char text[TL_CPU_NAMES_BYTES]);

#endif
