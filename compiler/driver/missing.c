/* TEMPORARY: stand-ins for parts that have not landed. Goes with the marked line of build.mk. */
#include "backends/cpu/cpu.h"
#include "backends/llvm/llvm.h"

#define WEAK __attribute__((weak))

WEAK const Pass shared_passes[] = {{0}};
WEAK const Pass cpu_passes[] = {{0}};

WEAK CpuMachine cpu_host_machine(void) { return (CpuMachine){32, 16, 32768, 524288, false, NULL}; }

WEAK bool llvm_describe_machine(Context *cx, const LlvmTarget *target, CpuMachine *machine) {
    *machine = cpu_host_machine();
    return cx && target;
}
