#include "backends/cpu/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { KIB = 1024 };

/* Linux lists a core's caches as L1 data, L1 instructions, L2. Gives 0 where it does not. */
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

CpuMachine cpu_baseline_machine(void) {
    return (CpuMachine){.vector_bytes = 16,
                        .vector_registers = 16,
                        .l1_bytes = INT64_C(32) * KIB,
                        .l2_bytes = INT64_C(512) * KIB};
}

CpuMachine cpu_host_machine(void) {
    CpuMachine machine = cpu_baseline_machine();
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f")) {
        machine.vector_bytes = 64;
        machine.vector_registers = 32;
    } else if (__builtin_cpu_supports("avx")) {
        machine.vector_bytes = 32;
    }
#elif defined(__aarch64__)
    machine.vector_registers = 32;
#endif
    int64_t l1_bytes = 0;
    int64_t l2_bytes = 0;
#ifdef _SC_LEVEL1_DCACHE_SIZE
    l1_bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE);
    l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
    machine.l1_bytes = cache_bytes(l1_bytes, 0, machine.l1_bytes);
    machine.l2_bytes = cache_bytes(l2_bytes, 2, machine.l2_bytes);
    return machine;
}
