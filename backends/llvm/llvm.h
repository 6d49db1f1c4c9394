/* llvm.h: machine-level IR as native code. No LLVM type shows here. Failures are diagnostics. */
#ifndef TLC_BACKEND_LLVM_H
#define TLC_BACKEND_LLVM_H

#include "backends/c/c.h"
#include "backends/cpu/machine.h"

/* Null stands for this machine's. */
typedef struct {
    const char *triple;
    const char *cpu;
} LlvmTarget;

/* Fills all but library_function. Fails for a triple or a CPU that LLVM does not know. */
bool llvm_describe_machine(Context *cx, const LlvmTarget *target, CpuMachine *machine);

typedef enum { LLVM_OBJECT, LLVM_ASSEMBLY, LLVM_IR } LlvmFormat;

/* Position-independent. */
bool llvm_emit(Context *cx, Node *module, const Exports *exports, const LlvmTarget *target,
               LlvmFormat format, Text *out);

typedef struct LlvmJit LlvmJit;

/* Loads the code that llvm_emit would write for a packed export. Null on failure. */
LlvmJit *llvm_jit_new(Context *cx, Node *module, const Exports *exports, const LlvmTarget *target);
PackedEntry *llvm_jit_entry(const LlvmJit *jit);
void llvm_jit_free(LlvmJit *jit);

#endif
