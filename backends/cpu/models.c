/* models.c: the CPUs that --cpu can name, and their extensions. Code uses no others, so libtl can
 * check for all of them; beyond that a name only tunes the choice of instructions. */
#include "backends/cpu/machine.h"
#include "runtime/cpu.h"

#include <string.h>

enum {
    CORE2 = TL_CPU_SSE3 | TL_CPU_SSSE3,
    V2 = CORE2 | TL_CPU_SSE41 | TL_CPU_SSE42 | TL_CPU_POPCNT,
    IVY_BRIDGE = V2 | TL_CPU_AVX | TL_CPU_F16C,
    V3 = IVY_BRIDGE | TL_CPU_FMA | TL_CPU_AVX2 | TL_CPU_BMI | TL_CPU_BMI2 | TL_CPU_LZCNT |
         TL_CPU_MOVBE,
    V4 = V3 | TL_X86_AVX512,
};

#define NAMES(...) \
    (const char *const[]) { __VA_ARGS__, NULL }

/* LLVM's names, which are also GCC's and Clang's. */
static const struct {
    CpuFamily family;
    uint64_t features;
    const char *const *names;
} models[] = {
    {CPU_X86_64, 0, NAMES("generic", "x86-64", "k8", "opteron", "athlon64")},
    {CPU_X86_64, TL_CPU_SSE3, NAMES("nocona", "amdfam10", "barcelona")},
    {CPU_X86_64, CORE2, NAMES("core2", "atom", "bonnell", "btver1")},
    {CPU_X86_64, CORE2 | TL_CPU_SSE41, NAMES("penryn")},
    {CPU_X86_64, V2,
     NAMES("x86-64-v2", "nehalem", "corei7", "westmere", "silvermont", "goldmont", "goldmont-plus",
           "tremont")},
    {CPU_X86_64, V2 | TL_CPU_AVX, NAMES("sandybridge", "corei7-avx", "bdver1")},
    {CPU_X86_64, IVY_BRIDGE, NAMES("ivybridge", "core-avx-i", "btver2")},
    {CPU_X86_64, IVY_BRIDGE | TL_CPU_FMA, NAMES("bdver2", "bdver3")},
    {CPU_X86_64, V3,
     NAMES("x86-64-v3", "haswell", "core-avx2", "broadwell", "skylake", "knl", "knm", "bdver4",
           "znver1", "znver2", "znver3")},
    {CPU_X86_64, V3 | TL_CPU_AVXVNNI,
     NAMES("alderlake", "raptorlake", "meteorlake", "arrowlake", "arrowlake-s", "lunarlake",
           "pantherlake", "gracemont", "sierraforest", "grandridge", "clearwaterforest")},
    {CPU_X86_64, V4, NAMES("x86-64-v4", "skylake-avx512", "skx")},
    {CPU_X86_64, V4 | TL_CPU_AVX512VBMI, NAMES("cannonlake")},
    {CPU_X86_64, V4 | TL_CPU_AVX512VNNI, NAMES("cascadelake", "cooperlake")},
    {CPU_X86_64, V4 | TL_CPU_AVX512VBMI | TL_CPU_AVX512VNNI,
     NAMES("icelake-client", "icelake-server", "tigerlake", "rocketlake", "sapphirerapids",
           "emeraldrapids", "graniterapids", "graniterapids-d")},
    {CPU_X86_64, V4 | TL_CPU_AVX512VBMI | TL_CPU_AVX512VNNI | TL_CPU_AVX512BF16,
     NAMES("znver4", "znver5")},
    {CPU_AARCH64, 0,
     NAMES("generic", "cortex-a34", "cortex-a35", "cortex-a53", "cortex-a57", "cortex-a72",
           "cortex-a73", "a64fx", "carmel", "falkor", "kryo", "thunderx", "thunderx2t99",
           "thunderx3t110", "apple-a11", "apple-a12")},
    {CPU_AARCH64, TL_CPU_DOTPROD,
     NAMES("cortex-a55", "cortex-a65", "cortex-a75", "cortex-a76", "cortex-a76ae", "cortex-a77",
           "cortex-a78", "cortex-a78ae", "cortex-a78c", "cortex-x1", "cortex-x1c", "neoverse-e1",
           "neoverse-n1", "tsv110", "apple-a13", "apple-a14", "apple-m1")},
    {CPU_AARCH64, TL_CPU_DOTPROD | TL_CPU_I8MM,
     NAMES("cortex-a510", "cortex-a520", "cortex-a710", "cortex-a715", "cortex-a720", "cortex-a725",
           "cortex-x2", "cortex-x3", "cortex-x4", "cortex-x925", "neoverse-n2", "neoverse-n3",
           "neoverse-v1", "neoverse-v2", "neoverse-v3", "ampere1", "ampere1a", "ampere1b",
           "oryon-1", "apple-a15", "apple-a16", "apple-a17", "apple-m2", "apple-m3", "apple-m4")},
};

CpuFamily cpu_family_of(const char *triple) {
#if defined(__x86_64__)
    if (!triple) return CPU_X86_64;
#elif defined(__aarch64__)
    if (!triple) return CPU_AARCH64;
#endif
    static const struct {
        const char *word;
        CpuFamily family;
    } families[] = {{"x86_64", CPU_X86_64},
                    {"amd64", CPU_X86_64},
                    {"aarch64", CPU_AARCH64},
                    {"arm64", CPU_AARCH64}};
    for (size_t i = 0; triple && i < COUNT_OF(families); i++) {
        size_t length = strcspn(triple, "-");
        if (length == strlen(families[i].word) && !strncmp(triple, families[i].word, length))
            return families[i].family;
    }
    return CPU_OTHER;
}

bool cpu_refuse_triple(Context *cx, const char *triple) {
    diag_error(&cx->diagnostics, (Loc){0},
               "cannot compile for the triple '%s'; tlc knows 64-bit x86 and Arm, such as "
               "x86_64-linux-gnu and aarch64-linux-gnu",
               triple);
    return false;
}

bool cpu_is_host(CpuFamily family, const char *name) {
    return family == cpu_family_of(NULL) && (!name || !strcmp(name, "native"));
}

bool cpu_describe(Context *cx, CpuFamily family, const char *name, CpuMachine *machine) {
    if (cpu_is_host(family, name)) {
        *machine = cpu_host_machine();
        return true;
    }
    Suggestion suggestion = {.word = name ? name : "generic"};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        if (models[i].family != family) continue;
        for (const char *const *known = models[i].names; *known; known++) {
            suggestion_consider(&suggestion, *known);
            if (strcmp(*known, suggestion.word) != 0) continue;
            *machine = cpu_machine_with(family, models[i].features);
            return true;
        }
    }
    bool is_arm = family == CPU_AARCH64;
    const char *usual = is_arm ? "generic, cortex-a76, neoverse-v1 or apple-m1"
                               : "x86-64, x86-64-v3, x86-64-v4, sapphirerapids or znver3";
    diag_error(&cx->diagnostics, (Loc){0}, "tlc knows no %s CPU called '%s'; try %s",
               is_arm ? "Arm" : "x86", name, suggestion.best ? suggestion.best : usual);
    return false;
}
