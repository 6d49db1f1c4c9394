/* absent.c: what stands in for this back end under `make LLVM=0`. */
#include "backends/llvm/llvm.h"

static bool report_absence(Context *cx) {
    diag_error(&cx->diagnostics, (Loc){0},
               "this tlc was built without LLVM, which the target 'cpu' needs; use '-t c'");
    return false;
}

bool llvm_describe_machine(Context *cx, const LlvmTarget *target, CpuMachine *machine) {
    (void)target, (void)machine;
    return report_absence(cx);
}

const char *llvm_version(Context *cx) {
    (void)cx;
    return "without LLVM";
}

bool llvm_emit_variants(Context *cx, const LlvmVariant *variants, size_t count,
                        const Exports *exports, LlvmFormat format, Text *out) {
    (void)variants, (void)count, (void)exports, (void)format, (void)out;
    return report_absence(cx);
}

LlvmJit *llvm_jit_new(Context *cx, Node *module, const Exports *exports, const LlvmTarget *target) {
    (void)module, (void)exports, (void)target;
    report_absence(cx);
    return NULL;
}

PackedEntry *llvm_jit_entry(const LlvmJit *jit) {
    (void)jit;
    return NULL;
}

void llvm_jit_free(LlvmJit *jit) { (void)jit; }
