/* compile.c: tlc FILE... -o PATH */
#include "backends/tensix/tensix.h"
#include "compiler/driver/activity.h"
#include "compiler/driver/call/externs.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/dependencies.h"
#include "compiler/driver/files/outputs.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/files/toolchain.h"
#include "compiler/driver/pipeline/cpus.h"
#include "compiler/driver/pipeline/emit.h"
#include "compiler/driver/pipeline/kernels.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "compiler/ir/function.h"

#include <string.h>

typedef enum { PACKAGE_NONE, PACKAGE_ARCHIVE, PACKAGE_SHARED } Package;

/* What the suffix of -o selects on -t cpu. */
typedef struct {
    const char *suffix;
    LlvmFormat format;
    Package package;
} NativeOutput;

static const NativeOutput *native_output(const char *path) {
    static const NativeOutput kinds[] = {
        {".o", LLVM_OBJECT, PACKAGE_NONE},    {".a", LLVM_OBJECT, PACKAGE_ARCHIVE},
        {".so", LLVM_OBJECT, PACKAGE_SHARED}, {".s", LLVM_ASSEMBLY, PACKAGE_NONE},
        {".ll", LLVM_IR, PACKAGE_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (has_suffix(path, kinds[i].suffix)) return &kinds[i];
    return NULL;
}

static bool writes_executable(const Options *options) {
    return options->target == TARGET_CPU && !options->emit && options->output &&
           !strchr(path_name(options->output), '.') && strcmp(options->output, "-") != 0;
}

static bool output_suits_target(Driver *d) {
    const char *path = d->options.output;
    bool is_linked = writes_executable(&d->options) || (path && has_suffix(path, ".so"));
    if (d->options.links.count && !is_linked)
        return FAIL_USAGE(d, "--link applies to 'tlc run', and to writing a .so or an executable");
    CpuFamily family = cpu_family_of(d->options.triple);
    if (is_linked && family != CPU_OTHER && family != cpu_family_of(NULL))
        return FAIL_USAGE(d,
                          "tlc cannot link for '%s'; write a .o or a .a, and link that with "
                          "tl_runtime.c, using that machine's C compiler",
                          d->options.triple);
    if (!links_are_usable(d)) return false;
    if (d->options.emit || (!path && (d->options.dump_folder || d->options.explain))) return true;
    if (d->options.target == TARGET_REF)
        return FAIL_USAGE(d, "-t ref is the interpreter, and writes nothing; use 'tlc run'");
    if (!path)
        return FAIL_USAGE(d, "nothing to write: give -o PATH, or use 'tlc run' or 'tlc check'");
    if (d->options.target == TARGET_TENSIX)
        return !(native_output(path) || has_suffix(path, ".c") || has_suffix(path, ".cpp")) ||
               FAIL_USAGE(d, "-t tensix writes a folder, and '%s' is named like a file", path);
    if (d->options.target == TARGET_C)
        return has_suffix(path, ".c") || FAIL_USAGE(d, "-t c writes a .c file, not '%s'", path);
    if (native_output(path) || writes_executable(&d->options)) return true;
    if (has_suffix(path, ".c")) return FAIL_USAGE(d, "to write '%s' as C, add -t c", path);
    if (has_suffix(path, ".tl"))
        return FAIL_USAGE(d, "to write '%s' as source, add --emit tl", path);
    if (has_suffix(path, ".sx")) return FAIL_USAGE(d, "to write '%s' as IR, add --emit sx", path);
    return FAIL_USAGE(d, "'%s' does not end in .o, .a, .so, .s or .ll; an executable has no suffix",
                      path);
}

static Node *merge_modules(Driver *d, const Program *programs) {
    Nodes functions = {0};
    for (size_t i = 0; i < d->options.files.count; i++) {
        size_t earlier = functions.count;
        nodes_append(d->cx, &functions, programs[i].root->args, programs[i].root->count);
        for (size_t added = earlier; added < functions.count; added++) {
            const Node *function = functions.items[added];
            for (size_t j = 0; j < earlier; j++) {
                if (strcmp(functions.items[j]->text, function->text) != 0) continue;
                diag_error(&d->cx->diagnostics, function->loc,
                           "two files have an entry point called '%s'", function->text);
                diag_note(&d->cx->diagnostics, functions.items[j]->loc, "the first is here");
                return NULL;
            }
        }
    }
    return ir_list(d->cx, OP_MODULE, functions);
}

static bool write_native(Driver *d, const Exports *exports, Text *out) {
    const char *path = d->options.output;
    const NativeOutput *kind = native_output(path);
    if (!cpus_emit_native(d, exports, kind->format, out)) return false;
    switch (kind->package) {
    case PACKAGE_NONE: break;
    case PACKAGE_ARCHIVE: return link_archive(d, path_with_suffix(d, path_name(path), ".o"), out);
    case PACKAGE_SHARED: return link_shared_library(d, out);
    }
    return true;
}

static bool write_for_cpu(Driver *d, Node *module) {
    const char *path = d->options.output;
    const char *prefix = d->options.prefix ? d->options.prefix : "";
    bool packed = d->options.packed != NULL;
    Exports exports = {packed && !*prefix ? "packed_" : prefix, d->options.threads, packed,
                       option_value(&d->options, "-g") != NULL};
    Text code = {.arena = d->arena}, header = {.arena = d->arena};
    if (!c_check_exports(d->cx, module, &exports)) return false;
    if (d->options.target == TARGET_C)
        cpus_emit_c(d, &exports, &code);
    else if (!write_native(d, &exports, &code))
        return false;
    if (!outputs_add(d, path, FILE_PRODUCT, code)) return false;
    if (d->options.target == TARGET_CPU && native_output(path)->format != LLVM_OBJECT) return true;
    c_emit_header(d->cx, module, &exports, &header);
    return outputs_add(d, path_with_suffix(d, path, ".h"), FILE_PRODUCT, header);
}

/* An executable has one entry point, so no time goes into the others. */
static bool keep_only_main(Driver *d, Program *programs) {
    size_t count = 0;
    for (Program *program = programs; program < programs + d->options.files.count; program++) {
        Nodes kept = {0};
        for (size_t i = 0; i < program->root->count; i++)
            if (d->options.entry || !strcmp(program->root->args[i]->text, "main"))
                nodes_push(d->cx, &kept, program->root->args[i]);
        program->root = ir_list(d->cx, OP_MODULE, kept);
        count += kept.count;
    }
    return count || FAIL(d, file_loc(d, d->options.files.items[0]),
                         "an executable needs an entry point called 'main', or one that -e names");
}

static bool write_executable(Driver *d, Node *module) {
    Node *function = module->args[0];
    Nodes parameters = function_parts(d->cx, function).parameters;
    for (size_t i = 0; i < parameters.count; i++)
        if (rank_of(parameters.items[i]->args[0]))
            return FAIL(d, parameters.items[i]->loc,
                        "an executable takes only scalars and strings, but '%s' is a tensor",
                        parameters.items[i]->args[0]->text);
    if (!d->options.links.count && !externs_exist(d, module)) return false;
    Text object = {.arena = d->arena}, main_source = {.arena = d->arena};
    c_emit_main(d->cx, function, &main_source);
    Exports exports = {"", d->options.threads, true, option_value(&d->options, "-g") != NULL};
    return cpus_emit_native(d, &exports, LLVM_OBJECT, &object) &&
           link_executable(d, object, main_source, d->options.output);
}

static bool write_for_tensix(Driver *d, Node *function) {
    OutputFiles files = {0};
    return tensix_emit(d->cx, function, d->machine, &files) &&
           outputs_add_program(d, d->options.output, files);
}

/* Gives the programs as they were lowered for the first CPU, or for a target that has none. */
static Program *lower_all(Driver *d, const Program *checked) {
    size_t files = d->options.files.count;
    Program *programs = arena_array(d->arena, files, sizeof *programs);
    for (size_t cpu = d->cpus.count ? d->cpus.count : 1; cpu-- > 0;) {
        memcpy(programs, checked, files * sizeof *programs);
        if (d->cpus.count) cpus_select(d, cpu);
        for (size_t i = 0; i < files; i++)
            if (!pipeline_lower(d, &programs[i])) return NULL;
        if (!d->cpus.count || d->options.emit || !d->options.output) continue;
        d->cpus.items[cpu].module = merge_modules(d, programs);
        if (!d->cpus.items[cpu].module) return NULL;
    }
    return programs;
}

static bool write_product(Driver *d, const Program *programs) {
    activity_begin(d, ACTIVITY_EMIT);
    if (d->options.target == TARGET_TENSIX) return write_for_tensix(d, programs->root->args[0]);
    Node *module = d->cpus.items[0].module;
    return writes_executable(&d->options) ? write_executable(d, module) : write_for_cpu(d, module);
}

bool command_compile(Driver *d) {
    Program *programs = output_suits_target(d) ? pipeline_load(d) : NULL;
    if (!programs) return false;
    if (d->options.target == TARGET_TENSIX && !d->options.emit &&
        !kernels_rehearse(d, programs->level, programs->root->args[0], NULL))
        return false;
    if (writes_executable(&d->options) && !keep_only_main(d, programs)) return false;
    programs = lower_all(d, programs);
    if (!programs || (d->options.emit && !emit_program(d, programs))) return false;
    if (!d->options.output) return true;
    return (d->options.emit || write_product(d, programs)) &&
           (!d->options.dependencies || write_dependencies(d));
}
