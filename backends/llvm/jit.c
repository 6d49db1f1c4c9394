/* jit.c: links an object file into this process. */
#include "backends/llvm/target.h"
#include "compiler/ir/function.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <stdlib.h>

struct LlvmJit {
    LLVMOrcLLJITRef orc;
    PackedEntry *entry;
};

static LLVMErrorRef define_symbol(LLVMOrcLLJITRef orc, const char *name, uintptr_t address) {
    LLVMJITSymbolFlags flags = {.GenericFlags = LLVMJITSymbolGenericFlagsExported |
                                                LLVMJITSymbolGenericFlagsCallable};
    LLVMOrcCSymbolMapPair symbol = {LLVMOrcLLJITMangleAndIntern(orc, name), {address, flags}};
    LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(&symbol, 1);
    LLVMErrorRef error = LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(orc), unit);
    if (error) LLVMOrcDisposeMaterializationUnit(unit);
    return error;
}

/* The process need not export its libtl, so ORC is told where that is. */
static LLVMErrorRef define_runtime(LLVMOrcLLJITRef orc) {
#define SERVICE(function) {#function, (uintptr_t)(function)}
    const struct {
        const char *name;
        uintptr_t address;
    } services[] = {
        SERVICE(tl_call_variant),   SERVICE(tl_frame_data),    SERVICE(tl_frame_extent),
        SERVICE(tl_frame_result),   SERVICE(tl_frame_scratch), SERVICE(tl_frame_workers),
        SERVICE(tl_frame_parallel), SERVICE(tl_frame_fail),    SERVICE(tl_frame_allocate),
        SERVICE(tl_frame_release),  SERVICE(tl_frame_resume),
    };
#undef SERVICE
    LLVMErrorRef error = NULL;
    for (size_t i = 0; i < COUNT_OF(services) && !error; i++)
        error = define_symbol(orc, services[i].name, services[i].address);
    return error;
}

/* The user's own functions come before any of the same name in the process. */
static LLVMErrorRef define_linked(Context *cx, Node *module, LLVMOrcLLJITRef orc) {
    Nodes calls = module_calls(cx, module);
    LLVMErrorRef error = NULL;
    for (size_t i = 0; i < calls.count && !error; i++) {
        void *address = names_get(&cx->linked, calls.items[i]->text);
        if (address) error = define_symbol(orc, calls.items[i]->text, (uintptr_t)address);
    }
    return error;
}

/* For libm and libc. Newer releases look there by themselves. */
static LLVMErrorRef search_process(LLVMOrcLLJITRef orc) {
    if (LLVM_VERSION_MAJOR >= 17) return NULL;
    LLVMOrcDefinitionGeneratorRef generator = NULL;
    LLVMErrorRef error = LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(
        &generator, LLVMOrcLLJITGetGlobalPrefix(orc), NULL, NULL);
    if (!error) LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(orc), generator);
    return error;
}

static LLVMErrorRef load(Context *cx, Node *module, LlvmJit *jit, const Text *object) {
    LLVMErrorRef error = LLVMOrcCreateLLJIT(&jit->orc, NULL);
    if (!error) error = define_runtime(jit->orc);
    if (!error) error = define_linked(cx, module, jit->orc);
    if (!error) error = search_process(jit->orc);
    if (error) return error;

    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(object->data, object->length, "kernel");
    LLVMOrcExecutorAddress address = 0;
    error = LLVMOrcLLJITAddObjectFile(jit->orc, LLVMOrcLLJITGetMainJITDylib(jit->orc), buffer);
    if (!error) error = LLVMOrcLLJITLookup(jit->orc, &address, PACKED_ENTRY);
    jit->entry = (PackedEntry *)address; /* NOLINT(performance-no-int-to-ptr) */
    return error;
}

LlvmJit *llvm_jit_new(Context *cx, Node *module, const Exports *exports, const LlvmTarget *target) {
    Target resolved;
    if (!target_resolve(cx, target, &resolved) || !target_runs_here(cx, &resolved)) return NULL;
    Exports packed = *exports;
    packed.packed = true;
    Text object = {.arena = &cx->arena};
    compile_variants(cx, &(LlvmVariant){.module = module}, &resolved, 1, &packed, LLVM_OBJECT,
                     &object);

    LlvmJit *jit = calloc(1, sizeof *jit);
    LLVMErrorRef error =
        jit ? load(cx, module, jit, &object) : LLVMCreateStringError("out of memory");
    if (!error) return jit;
    diag_error(&cx->diagnostics, (Loc){0}, "cannot load the compiled code: %s",
               take_error(cx, error));
    llvm_jit_free(jit);
    return NULL;
}

PackedEntry *llvm_jit_entry(const LlvmJit *jit) { return jit->entry; }

void llvm_jit_free(LlvmJit *jit) {
    if (jit && jit->orc) LLVMConsumeError(LLVMOrcDisposeLLJIT(jit->orc));
    free(jit);
}
