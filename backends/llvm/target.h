/* target.h: a triple and a CPU that LLVM is known to accept, and code for them. */
#ifndef TLC_LLVM_TARGET_H
#define TLC_LLVM_TARGET_H

#include "backends/llvm/llvm.h"

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/Config/llvm-config.h>

typedef struct {
    LLVMTargetRef architecture;
    const char *triple;
    const char *cpu;
    const char *tuning;   /* the CPU whose costs guide the choice of instructions */
    const char *features; /* the machine's, as LLVM spells them */
    bool is_x86;
    CpuMachine machine;
} Target;

bool target_resolve(Context *cx, const LlvmTarget *request, Target *target);
/* Refuses a target whose code cannot. */
bool target_runs_here(Context *cx, const Target *target);
/* Whether one instruction loads or stores some lanes of a vector of this element. */
bool target_has_masks(const Target *target, Element element);

/* The CPU of the same triple that has no extensions. */
Target target_least(const Target *target);
bool target_writes_elf(const Target *target);

/* Gives the module the target's triple and layout. */
void target_lay_out(const Target *target, LLVMModuleRef module);
/* The caller disposes of what these give. A function says for itself which extensions it uses. */
LLVMTargetMachineRef target_open(const Target *target);
LLVMMemoryBufferRef target_write(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                 LlvmFormat format);

/* compile.c: llvm_emit_variants, for targets that are resolved. */
void compile_variants(Context *cx, const LlvmVariant *variants, const Target *targets, size_t count,
                      const Exports *exports, LlvmFormat format, Text *out);
/* objects.c. */
void join_objects(Context *cx, const Text *objects, size_t count, Text *out);

/* These move a message of LLVM's into the arena. */
const char *take_message(Context *cx, char *message);
const char *take_error(Context *cx, LLVMErrorRef error);

#endif
