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

/* Fills all but library_function. Fails for a triple or a CPU that tlc does not know. */
bool llvm_describe_machine(Context *cx, const LlvmTarget *target, CpuMachine *machine);

/* Its release and its names for this machine, for a bug report. */
const char *llvm_version(Context *cx);

typedef enum { LLVM_OBJECT, LLVM_ASSEMBLY, LLVM_IR } LlvmFormat;

/* A module as it was lowered for one CPU. */
typedef struct {
    Node *module;
    LlvmTarget target;
} LlvmVariant;

/* Position-independent code, in which a call runs the first variant that its CPU can. The variants
 * have one triple and the same functions. */
bool llvm_emit_variants(Context *cx, const LlvmVariant *variants, size_t count,
                        const Exports *exports, LlvmFormat format, Text *out);

static inline bool llvm_emit(Context *cx, Node *module, const Exports *exports,
                             const LlvmTarget *target, LlvmFormat format, Text *out) {
    return llvm_emit_variants(cx, &(LlvmVariant){module, *target}, 1, exports, format, out);
}

typedef struct LlvmJit LlvmJit;

/* Loads the code that llvm_emit would write for a packed export. Null on failure. */
LlvmJit *llvm_jit_new(Context *cx, Node *module, const Exports *exports, const LlvmTarget *target);
PackedEntry *llvm_jit_entry(const LlvmJit *jit);
void llvm_jit_free(LlvmJit *jit);

#endif
