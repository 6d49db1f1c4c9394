#include "backends/cpu/machine.h"

#include "runtime/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { KIB = 1024 };

/* Linux lists a core's caches as L1 data, L1 instructions, L2, L3. Gives 0 where it does not. */
static int64_t listed_cache_bytes(int position) {
    char path[80];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/size", position);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    char line[32] = "";
    bool read = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    char *unit = line;
    int64_t size = read ? strtol(line, &unit, 10) : 0;
    return *unit == 'K' ? size * KIB : 0;
}

/* A virtual machine may report nothing, or nonsense. */
static int64_t cache_bytes(int64_t reported, int position, int64_t usual) {
    int64_t bytes = reported > 0 ? reported : listed_cache_bytes(position);
    return bytes >= usual / 4 && bytes <= usual * 8 ? bytes : usual;
}

CpuMachine cpu_machine_with(CpuFamily family, uint64_t features) {
    /* A few CPUs have 512-bit vectors, but not of every type. */
    if ((features & TL_X86_AVX512) != TL_X86_AVX512) features &= ~TL_X86_ALL_AVX512;
    bool is_arm = family == CPU_AARCH64;
    CpuMachine machine = {.family = family,
                          .features = features,
                          .vector_bytes = features & TL_CPU_AVX ? 32 : 16,
                          .vector_registers = is_arm || features & TL_CPU_AVX512F ? 32 : 16,
                          .l1_bytes = INT64_C(32) * KIB,
                          .l2_bytes = INT64_C(512) * KIB,
                          .l3_bytes = INT64_C(32) * KIB * KIB,
                          .converts_f16 = is_arm || features & TL_CPU_F16C};
    if (features & TL_CPU_AVX512F) machine.vector_bytes = 64;
    return machine;
}

CpuMachine cpu_baseline_machine(void) { return cpu_machine_with(CPU_OTHER, 0); }

static bool has_integer_vectors(const CpuMachine *machine, int64_t bytes) {
    bool is_narrow = machine->family != CPU_X86_64 || !(machine->features & TL_CPU_AVX2);
    return machine->family != CPU_OTHER && bytes >= 16 &&
           bytes <= (is_narrow ? 16 : machine->vector_bytes);
}

bool cpu_has_dot(const CpuMachine *machine, Op dot, int64_t bytes) {
    if (!has_integer_vectors(machine, bytes)) return false;
    if (dot == OP_DOT_I16) return true;
    if (dot == OP_DOT_BF16) return machine->features & TL_CPU_AVX512BF16;
    if (dot == OP_DOT_I8) return machine->features & TL_CPU_DOTPROD;
    return machine->features &
           (TL_CPU_I8MM | TL_CPU_AVX512VNNI | (bytes < 64 ? TL_CPU_AVXVNNI : 0));
}

CpuMachine cpu_host_machine(void) {
#if defined(__x86_64__)
    /* Only AMD's dot product of bf16s is quicker than the multiplications that it stands for. */
    uint64_t useless = __builtin_cpu_is("amd") ? 0 : TL_CPU_AVX512BF16;
    CpuMachine machine = cpu_machine_with(CPU_X86_64, tl_cpu_features() & ~useless);
#elif defined(__aarch64__)
    CpuMachine machine = cpu_machine_with(CPU_AARCH64, tl_cpu_features());
#else
    CpuMachine machine = cpu_baseline_machine();
#endif
    int64_t l1_bytes = 0;
    int64_t l2_bytes = 0;
#ifdef _SC_LEVEL1_DCACHE_SIZE
    l1_bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE);
    l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
    machine.l1_bytes = cache_bytes(l1_bytes, 0, machine.l1_bytes);
    machine.l2_bytes = cache_bytes(l2_bytes, 2, machine.l2_bytes);
    /* Where there are several, sysconf may give their sum. */
    machine.l3_bytes = cache_bytes(0, 3, machine.l3_bytes);
    return machine;
}
