/* cpu.c: what this CPU can run, and the choice among a kernel's variants. */
#include "runtime/cpu.h"

#include "runtime/error.h"
#include "tl_kernel.h"

#include <stdatomic.h>
#include <stdio.h>

#if defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>

/* Wide registers are usable only if the system saves them. */
static uint64_t unsaved_features(unsigned basic_ecx) {
    enum { OSXSAVE = 1 << 27, YMM_STATE = 0x06, ZMM_STATE = 0xe6 };
    unsigned saved = 0, high = 0;
    if (basic_ecx & OSXSAVE) __asm__ volatile("xgetbv" : "=a"(saved), "=d"(high) : "c"(0));
    uint64_t widest = TL_X86_ALL_AVX512;
    if ((saved & ZMM_STATE) == ZMM_STATE) return 0;
    if ((saved & YMM_STATE) == YMM_STATE) return widest;
    return widest | TL_CPU_AVX | TL_CPU_F16C | TL_CPU_FMA | TL_CPU_AVX2 | TL_CPU_AVXVNNI;
}

static uint64_t ask_cpu(void) {
    enum { BASIC, MORE, NEWEST, AMD, LEAVES };
    enum { EAX, EBX, ECX, EDX };
    static const unsigned leaves[LEAVES][2] = {{1, 0}, {7, 0}, {7, 1}, {0x80000001, 0}};
    static const struct {
        int feature, leaf, word, bit;
    } places[] = {
        {TL_CPU_SSE3, BASIC, ECX, 0},       {TL_CPU_SSSE3, BASIC, ECX, 9},
        {TL_CPU_SSE41, BASIC, ECX, 19},     {TL_CPU_SSE42, BASIC, ECX, 20},
        {TL_CPU_POPCNT, BASIC, ECX, 23},    {TL_CPU_AVX, BASIC, ECX, 28},
        {TL_CPU_F16C, BASIC, ECX, 29},      {TL_CPU_FMA, BASIC, ECX, 12},
        {TL_CPU_MOVBE, BASIC, ECX, 22},     {TL_CPU_AVX2, MORE, EBX, 5},
        {TL_CPU_BMI, MORE, EBX, 3},         {TL_CPU_BMI2, MORE, EBX, 8},
        {TL_CPU_AVX512F, MORE, EBX, 16},    {TL_CPU_AVX512CD, MORE, EBX, 28},
        {TL_CPU_AVX512BW, MORE, EBX, 30},   {TL_CPU_AVX512DQ, MORE, EBX, 17},
        {TL_CPU_AVX512VL, MORE, EBX, 31},   {TL_CPU_AVX512VBMI, MORE, ECX, 1},
        {TL_CPU_AVX512VNNI, MORE, ECX, 11}, {TL_CPU_AVXVNNI, NEWEST, EAX, 4},
        {TL_CPU_LZCNT, AMD, ECX, 5},        {TL_CPU_AVX512BF16, NEWEST, EAX, 5},
    };
    unsigned words[LEAVES][4] = {{0}};
    for (int leaf = 0; leaf < LEAVES; leaf++) {
        unsigned *w = words[leaf];
        if (leaf == NEWEST && words[MORE][EAX] < 1) continue;
        __get_cpuid_count(leaves[leaf][0], leaves[leaf][1], w + EAX, w + EBX, w + ECX, w + EDX);
    }
    uint64_t features = 0;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (words[places[i].leaf][places[i].word] >> places[i].bit & 1)
            features |= (uint64_t)places[i].feature;
    return features & ~unsaved_features(words[BASIC][ECX]);
}
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>

static uint64_t ask_cpu(void) {
    enum { HAS_DOTPROD = 1 << 20, HAS_I8MM = 1 << 13 };
    return (getauxval(AT_HWCAP) & HAS_DOTPROD ? TL_CPU_DOTPROD : 0) |
           (getauxval(AT_HWCAP2) & HAS_I8MM ? TL_CPU_I8MM : 0);
}
#elif defined(__aarch64__) && defined(__APPLE__)
static uint64_t ask_cpu(void) { return TL_CPU_DOTPROD; } /* what every such Mac has */
#else
static uint64_t ask_cpu(void) { return 0; }
#endif

uint64_t tl_cpu_features(void) {
    const uint64_t is_known = UINT64_C(1) << 63;
    static _Atomic uint64_t answer;
    uint64_t features = atomic_load_explicit(&answer, memory_order_relaxed);
    if (!features) {
        features = ask_cpu() | is_known;
        atomic_store_explicit(&answer, features, memory_order_relaxed);
    }
    return features & ~is_known;
}

void tl_cpu_feature_names(uint64_t features, const char *between, char text[TL_CPU_NAMES_BYTES]) {
    static const char *const names[] = {
        "sse3",     "ssse3",      "sse4.1",     "sse4.2",   "popcnt",   "avx",
        "f16c",     "fma",        "avx2",       "bmi",      "bmi2",     "lzcnt",
        "movbe",    "avxvnni",    "avx512f",    "avx512cd", "avx512bw", "avx512dq",
        "avx512vl", "avx512vbmi", "avx512vnni", "dotprod",  "i8mm",     "avx512bf16",
    };
    size_t length = 0;
    *text = '\0';
    for (size_t i = 0; i < sizeof names / sizeof *names && length < TL_CPU_NAMES_BYTES; i++)
        if (features >> i & 1)
            length += (size_t)snprintf(text + length, TL_CPU_NAMES_BYTES - length, "%s%s",
                                       length ? between : "", names[i]);
}

static int refuse_cpu(const tl_signature *signature, const tl_variant *least, uint64_t present) {
    char lacking[TL_CPU_NAMES_BYTES];
    tl_cpu_feature_names(least->features & ~present, ", ", lacking);
    return tl_fail(TL_ERROR_CPU,
                   "%s: error: '%s' was compiled for %s, and this CPU lacks %s; compile it here, "
                   "or add this CPU to --cpu",
                   signature->location, signature->name, least->cpu,
                   *lacking ? lacking : "an extension that this libtl does not know");
}

int tl_call_variant(const tl_signature *signature, const tl_variant *variants, int64_t count,
                    void *const *arguments) {
    uint64_t present = tl_cpu_features();
    for (int64_t i = 0; i < count; i++)
        if (!(variants[i].features & ~present))
            return tl_call(signature, variants[i].body, arguments);
    return refuse_cpu(signature, &variants[count - 1], present);
}
