/* compile.c: from a module of IR to an object file, assembly or LLVM's own text. */
#include "backends/llvm/generator.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>

/* The loops arrive vectorised and unrolled. What is left is to share values between statements
 * and to lift the invariant ones. */
static const char passes[] = "function(early-cse,loop-mssa(licm),simplifycfg)";

static void generate(Context *cx, Node *source, const Exports *exports, const Target *target,
                     LLVMModuleRef module) {
    LLVMContextRef llvm = LLVMGetModuleContext(module);
    Generator g = {
        .cx = cx,
        .target = target,
        .llvm = llvm,
        .module = module,
        .builder = LLVMCreateBuilderInContext(llvm),
        .none = LLVMVoidTypeInContext(llvm),
        .i8 = LLVMInt8TypeInContext(llvm),
        .i16 = LLVMInt16TypeInContext(llvm),
        .i32 = LLVMInt32TypeInContext(llvm),
        .i64 = LLVMInt64TypeInContext(llvm),
        .pointer = LLVMPointerTypeInContext(llvm, 0),
    };
    for (size_t i = 0; i < source->count; i++) gen_function(&g, source->args[i], exports);
    LLVMDisposeBuilder(g.builder);

    char *problem = NULL;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &problem))
        internal_error("LLVM rejects the generated module: %s", problem);
    LLVMDisposeMessage(problem);
}

static void optimize(Context *cx, LLVMModuleRef module, LLVMTargetMachineRef machine) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (error) internal_error("LLVM's passes failed: %s", take_error(cx, error));
}

void compile_module(Context *cx, Node *module, const Exports *exports, const Target *target,
                    LlvmFormat format, Text *out) {
    LLVMContextRef llvm = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(llvm, format == LLVM_OBJECT);
    LLVMModuleRef generated = LLVMModuleCreateWithNameInContext("tlc", llvm);
    LLVMTargetMachineRef machine = target_open(target, generated);
    generate(cx, module, exports, target, generated);
    optimize(cx, generated, machine);
    if (format == LLVM_IR)
        text_add(out, take_message(cx, LLVMPrintModuleToString(generated)));
    else
        target_write(machine, generated, format, out);
    LLVMDisposeTargetMachine(machine);
    LLVMDisposeModule(generated);
    LLVMContextDispose(llvm);
}

bool llvm_emit(Context *cx, Node *module, const Exports *exports, const LlvmTarget *target,
               LlvmFormat format, Text *out) {
    Target resolved;
    if (!target_resolve(cx, target, &resolved)) return false;
    compile_module(cx, module, exports, &resolved, format, out);
    return true;
}
