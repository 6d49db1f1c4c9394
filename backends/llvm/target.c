#include "backends/llvm/target.h"

#include <errno.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const char *take_message(Context *cx, char *message) {
    const char *copy = arena_format(&cx->arena, "%s", message ? message : "");
    LLVMDisposeMessage(message);
    return copy;
}

const char *take_error(Context *cx, LLVMErrorRef error) {
    char *message = LLVMGetErrorMessage(error);
    const char *copy = arena_format(&cx->arena, "%s", message);
    LLVMDisposeErrorMessage(message);
    return copy;
}

LLVMTargetMachineRef target_open(const Target *target, LLVMModuleRef module) {
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(target->architecture, target->triple, target->cpu, target->features,
                                LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetTarget(module, target->triple);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    return machine;
}

void target_write(LLVMTargetMachineRef machine, LLVMModuleRef module, LlvmFormat format,
                  Text *out) {
    LLVMCodeGenFileType type = format == LLVM_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
    char *problem = NULL;
    LLVMMemoryBufferRef buffer = NULL;
    LLVMSetTargetMachineAsmVerbosity(machine, format == LLVM_ASSEMBLY);
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &problem, &buffer))
        internal_error("LLVM cannot write the code: %s", problem);
    text_append(out, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
}

bool target_has_masks(const Target *target, Element element) {
    return target->is_x86 && target->machine.vector_bytes >= (element_bytes(element) < 4 ? 64 : 32);
}

/* The assembly of a function that widens an f16 and adds 16 floats. */
static const char *sample_assembly(Context *cx, const Target *target) {
    LLVMContextRef llvm = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("sample", llvm);
    LLVMTargetMachineRef machine = target_open(target, module);
    LLVMTypeRef single = LLVMFloatTypeInContext(llvm);
    LLVMTypeRef operands[] = {LLVMVectorType(single, 16), LLVMHalfTypeInContext(llvm)};
    LLVMValueRef function =
        LLVMAddFunction(module, "sample", LLVMFunctionType(operands[0], operands, 2, false));
    LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");

    LLVMBuilderRef b = LLVMCreateBuilderInContext(llvm);
    LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(llvm, function, ""));
    LLVMValueRef vector = LLVMGetParam(function, 0);
    LLVMValueRef widened = LLVMBuildFPExt(b, LLVMGetParam(function, 1), single, "");
    LLVMValueRef first = LLVMConstNull(LLVMInt32TypeInContext(llvm));
    LLVMValueRef other = LLVMBuildInsertElement(b, vector, widened, first, "");
    LLVMBuildRet(b, LLVMBuildFAdd(b, vector, other, ""));
    LLVMDisposeBuilder(b);

    Text assembly = {.arena = &cx->arena};
    target_write(machine, module, LLVM_ASSEMBLY, &assembly);
    LLVMDisposeTargetMachine(machine);
    LLVMContextDispose(llvm);
    return text_string(&assembly);
}

static CpuMachine machine_from_sample(const Target *target, const char *assembly) {
    CpuMachine machine = cpu_baseline_machine();
    if (strstr(assembly, "%ymm")) machine.vector_bytes = 32;
    if (strstr(assembly, "%zmm")) machine.vector_bytes = 64;
    if (!target->is_x86 || machine.vector_bytes == 64) machine.vector_registers = 32;
    machine.converts_f16 = !target->is_x86 || strstr(assembly, "vcvtph2ps");
    return machine;
}

static void leave_quietly(const char *reason) {
    (void)reason;
    _exit(1);
}

/* The C API cannot say whether a CPU exists, nor what it has, and LLVM answers a wrong name by
 * printing and aborting. So a child process compiles a sample, and sends back the description.
 * Its stderr is the same pipe: anything more or less than a description is a refusal. */
static bool probe(Context *cx, Target *target) {
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0) {
        diag_error(&cx->diagnostics, (Loc){0}, "cannot start a process: %s", strerror(errno));
        return false;
    }
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        close(ends[0]);
        LLVMInstallFatalErrorHandler(leave_quietly);
        CpuMachine machine = machine_from_sample(target, sample_assembly(cx, target));
        _exit(write(ends[1], &machine, sizeof machine) < 0);
    }
    close(ends[1]);
    FILE *reply = fdopen(ends[0], "r");
    bool known = reply && fread(&target->machine, sizeof target->machine, 1, reply) == 1 &&
                 fgetc(reply) == EOF;
    if (reply) fclose(reply);
    waitpid(child, NULL, 0);
    if (!known)
        diag_error(&cx->diagnostics, (Loc){0}, "LLVM knows no CPU '%s' for %s; try %s", target->cpu,
                   target->triple,
                   target->is_x86 ? "x86-64-v3, x86-64-v4, skylake or znver3"
                                  : "generic, cortex-a76, neoverse-n1 or apple-m1");
    return known;
}

static void register_architectures(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
}

/* Null unless it is one whose pointers and byte order libtl's structures are laid out for. */
static LLVMTargetRef architecture_of(const char *triple) {
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    pthread_once(&registered, register_architectures);

    LLVMTargetRef architecture = NULL;
    if (LLVMGetTargetFromTriple(triple, &architecture, NULL)) return NULL;
    if (strstr(triple, "x32") || strstr(triple, "ilp32")) return NULL;
    const char *name = LLVMGetTargetName(architecture);
    return !strcmp(name, "x86-64") || !strcmp(name, "aarch64") ? architecture : NULL;
}

bool target_resolve(Context *cx, const LlvmTarget *request, Target *target) {
    const char *host = take_message(cx, LLVMGetDefaultTargetTriple());
    const char *triple = request && request->triple ? request->triple : host;
    const char *cpu = request ? request->cpu : NULL;
    *target =
        (Target){.triple = take_message(cx, LLVMNormalizeTargetTriple(triple)), .features = ""};
    target->architecture = architecture_of(target->triple);
    if (!target->architecture) {
        diag_error(&cx->diagnostics, (Loc){0},
                   "cannot compile for the triple '%s'; tlc knows 64-bit x86 and Arm, such as "
                   "x86_64-linux-gnu and aarch64-linux-gnu",
                   triple);
        return false;
    }
    target->is_x86 = !strcmp(LLVMGetTargetName(target->architecture), "x86-64");

    if (target->architecture != architecture_of(host) || (cpu && strcmp(cpu, "native") != 0)) {
        target->cpu = cpu ? cpu : "generic";
        return probe(cx, target);
    }
    target->cpu = take_message(cx, LLVMGetHostCPUName());
    target->features = take_message(cx, LLVMGetHostCPUFeatures());
    if (triple != host && !probe(cx, target)) return false;
    target->machine = cpu_host_machine();
    target->machine.converts_f16 = !target->is_x86 || strstr(target->features, "+f16c");
    return true;
}

/* The architecture and the system, without the vendor between them. */
static bool same_platform(const Target *a, const Target *b) {
    const char *a_system = strchr(a->triple + strcspn(a->triple, "-") + 1, '-');
    const char *b_system = strchr(b->triple + strcspn(b->triple, "-") + 1, '-');
    return a->architecture == b->architecture && a_system && b_system &&
           !strncmp(a_system, b_system, strcspn(b_system + 1, "-") + 1);
}

bool target_confine_to_host(Context *cx, Target *target) {
    Target host;
    if (!target_resolve(cx, NULL, &host)) return false;
    if (!strchr(target->triple, '-') || !same_platform(target, &host) ||
        target->machine.vector_bytes > host.machine.vector_bytes ||
        target->machine.converts_f16 > host.machine.converts_f16) {
        diag_error(&cx->diagnostics, (Loc){0}, "code for %s (%s) cannot run on this %s (%s)",
                   target->cpu, target->triple, host.cpu, host.triple);
        return false;
    }
    if (*target->features) return true;

    Text lacking = {.arena = &cx->arena};
    for (const char *feature = host.features; *feature;) {
        int length = (int)strcspn(feature, ",");
        if (*feature == '-')
            text_format(&lacking, "%s%.*s", lacking.length ? "," : "", length, feature);
        feature += length + (feature[length] == ',');
    }
    target->features = text_string(&lacking);
    return true;
}

bool llvm_describe_machine(Context *cx, const LlvmTarget *target, CpuMachine *machine) {
    Target resolved;
    if (!target_resolve(cx, target, &resolved)) return false;
    resolved.machine.library_function = machine->library_function;
    resolved.machine.splits_wide_vectors = true;
    *machine = resolved.machine;
    return true;
}
