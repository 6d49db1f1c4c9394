#include "backends/llvm/target.h"

#include "runtime/cpu.h"

#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <pthread.h>
#include <string.h>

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

LLVMTargetMachineRef target_open(const Target *target) {
    return LLVMCreateTargetMachine(target->architecture, target->triple, "generic", "",
                                   LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelDefault);
}

void target_lay_out(const Target *target, LLVMModuleRef module) {
    LLVMTargetMachineRef machine = target_open(target);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetTarget(module, target->triple);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    LLVMDisposeTargetMachine(machine);
}

LLVMMemoryBufferRef target_write(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                 LlvmFormat format) {
    LLVMMemoryBufferRef buffer = NULL;
    char *text = NULL;
    if (format == LLVM_IR) {
        text = LLVMPrintModuleToString(module);
        buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "");
        LLVMDisposeMessage(text);
        return buffer;
    }
    LLVMCodeGenFileType type = format == LLVM_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
    LLVMSetTargetMachineAsmVerbosity(machine, format == LLVM_ASSEMBLY);
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &text, &buffer))
        internal_error("LLVM cannot write the code: %s", text);
    return buffer;
}

Target target_least(const Target *target) {
    Target least = *target;
    least.cpu = least.tuning = "generic";
    least.features = "";
    least.machine = cpu_machine_with(target->machine.family, 0);
    return least;
}

bool target_writes_elf(const Target *target) { return strstr(target->triple, "-linux"); }

bool target_has_masks(const Target *target, Element element) {
    return target->is_x86 && target->machine.vector_bytes >= (element_bytes(element) < 4 ? 64 : 32);
}

static void set_llvm_up(void) {
    /* Passes that find next to nothing in what tlc gives them. */
    static const char *const options[] = {
        "tlc",
        "-disable-constant-hoisting",
        "-disable-early-taildup",
        "-disable-machine-cse",
        "-disable-machine-sink",
        "-disable-postra-machine-licm",
        "-disable-ssc",
        "-disable-x86-domain-reassignment",
        "-no-x86-call-frame-opt",
        "-x86-cmov-converter=false",
        "-x86-machine-combiner=false",
    };
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMParseCommandLineOptions(COUNT_OF(options), options, NULL);
}

/* Null unless it is one whose pointers and byte order libtl's structures are laid out for. */
static LLVMTargetRef architecture_of(const char *triple) {
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    pthread_once(&registered, set_llvm_up);

    LLVMTargetRef architecture = NULL;
    if (LLVMGetTargetFromTriple(triple, &architecture, NULL)) return NULL;
    if (strstr(triple, "x32") || strstr(triple, "ilp32")) return NULL;
    static const char *const other_formats[] = {"coff", "goff", "macho", "wasm", "spirv"};
    for (size_t i = 0; i < COUNT_OF(other_formats); i++)
        if (strstr(triple, "-linux") && strstr(triple, other_formats[i])) return NULL;
    const char *name = LLVMGetTargetName(architecture);
    return !strcmp(name, "x86-64") || !strcmp(name, "aarch64") ? architecture : NULL;
}

/* Only what libtl can check for. */
static const char *feature_list(Context *cx, uint64_t features) {
    char names[TL_CPU_NAMES_BYTES];
    tl_cpu_feature_names(features, ",+", names);
    bool names_width = LLVM_VERSION_MAJOR >= 18 && LLVM_VERSION_MAJOR <= 21;
    return arena_format(&cx->arena, "%s%s%s", features ? "+" : "", names,
                        features & TL_CPU_AVX512F && names_width ? ",+evex512" : "");
}

bool target_resolve(Context *cx, const LlvmTarget *request, Target *target) {
    const char *host = take_message(cx, LLVMGetDefaultTargetTriple());
    const char *triple = request && request->triple ? request->triple : host;
    const char *cpu = request ? request->cpu : NULL;
    *target = (Target){.triple = take_message(cx, LLVMNormalizeTargetTriple(triple))};
    target->architecture = architecture_of(target->triple);
    if (!target->architecture) return cpu_refuse_triple(cx, triple);
    target->is_x86 = !strcmp(LLVMGetTargetName(target->architecture), "x86-64");
    CpuFamily family = target->is_x86 ? CPU_X86_64 : CPU_AARCH64;
    if (!cpu_describe(cx, family, cpu, &target->machine)) return false;
    target->cpu = cpu_is_host(family, cpu) ? take_message(cx, LLVMGetHostCPUName())
                  : cpu                    ? cpu
                                           : "generic";
    /* An older LLVM would complain of the newer names. */
    target->tuning = LLVM_VERSION_MAJOR >= 19 || cpu_is_host(family, cpu) ? target->cpu : "generic";
    target->features = feature_list(cx, target->machine.features);
    return true;
}

/* The architecture and the system, without the vendor between them. */
static bool same_platform(const Target *a, const Target *b) {
    const char *a_system = strchr(a->triple + strcspn(a->triple, "-") + 1, '-');
    const char *b_system = strchr(b->triple + strcspn(b->triple, "-") + 1, '-');
    return a->architecture == b->architecture && a_system && b_system &&
           !strncmp(a_system, b_system, strcspn(b_system + 1, "-") + 1);
}

bool target_runs_here(Context *cx, const Target *target) {
    Target host;
    if (!target_resolve(cx, NULL, &host)) return false;
    bool is_local = strchr(target->triple, '-') && same_platform(target, &host);
    char lacking[TL_CPU_NAMES_BYTES];
    tl_cpu_feature_names(target->machine.features & ~tl_cpu_features(), ", ", lacking);
    if (is_local && !*lacking) return true;
    diag_error(&cx->diagnostics, (Loc){0}, "code for %s (%s) cannot run on this %s (%s)%s%s",
               target->cpu, target->triple, host.cpu, host.triple, is_local ? ", which lacks " : "",
               is_local ? lacking : "");
    return false;
}

bool llvm_describe_machine(Context *cx, const LlvmTarget *target, CpuMachine *machine) {
    Target resolved;
    if (!target_resolve(cx, target, &resolved)) return false;
    resolved.machine.library_function = machine->library_function;
    resolved.machine.splits_wide_vectors = true;
    *machine = resolved.machine;
    return true;
}

const char *llvm_version(Context *cx) {
    return arena_format(&cx->arena, "LLVM " LLVM_VERSION_STRING " for %s (%s)",
                        take_message(cx, LLVMGetHostCPUName()),
                        take_message(cx, LLVMGetDefaultTargetTriple()));
}
