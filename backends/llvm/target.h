/* target.h: a triple and a CPU that LLVM is known to accept, and code for them. */
#ifndef TLC_LLVM_TARGET_H
#define TLC_LLVM_TARGET_H

#include "backends/llvm/llvm.h"

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

typedef struct {
    LLVMTargetRef architecture;
    const char *triple, *cpu, *features;
    bool is_x86;
    CpuMachine machine;
} Target;

bool target_resolve(Context *cx, const LlvmTarget *request, Target *target);
/* Refuses a target whose code cannot run here, and turns off extensions that this machine lacks. */
bool target_confine_to_host(Context *cx, Target *target);
/* Whether one instruction loads or stores some lanes of a vector of this element. */
bool target_has_masks(const Target *target, Element element);

/* Gives the module the target's triple and layout. The caller disposes of the result. */
LLVMTargetMachineRef target_open(const Target *target, LLVMModuleRef module);
/* Appends an object file or assembly. */
void target_write(LLVMTargetMachineRef machine, LLVMModuleRef module, LlvmFormat format, Text *out);

/* llvm_emit, for a target that is resolved. */
void compile_module(Context *cx, Node *module, const Exports *exports, const Target *target,
                    LlvmFormat format, Text *out);

/* These move a message of LLVM's into the arena. */
const char *take_message(Context *cx, char *message);
const char *take_error(Context *cx, LLVMErrorRef error);

#endif
