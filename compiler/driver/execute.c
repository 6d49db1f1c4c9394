#include "compiler/driver/execute.h"

#include "backends/tensix/tensix.h"
#include "compiler/driver/externs.h"
#include "compiler/driver/kernels.h"
#include "compiler/driver/outputs.h"
#include "compiler/driver/pipeline.h"
#include "compiler/driver/sizes.h"
#include "compiler/driver/toolchain.h"
#include "compiler/ir/interpret.h"

#include <dlfcn.h>
#include <string.h>

/* The arguments as tl_call takes them, or null. */
static void **pack_arguments(Driver *d, Call *call) {
    void **arguments =
        (void **)arena_array(d->arena, (size_t)call->signature.count, sizeof(void *));
    for (int32_t i = 0; i < call->signature.count; i++) {
        const tl_parameter *parameter = &call->signature.parameters[i];
        tl_tensor *tensor = &call->tensors[i];
        if (!parameter->rank && parameter->role == TL_RESULT &&
            !runtime_ok(d, tl_alloc(tensor, parameter->dtype, 0, NULL)))
            return NULL;
        arguments[i] = parameter->rank ? tensor : tensor->data;
    }
    flush_diagnostics(d);
    return arguments;
}

static bool call_native(Driver *d, PackedEntry *entry, Call *call) {
    void **arguments = pack_arguments(d, call);
    tl_set_threads(d->options.threads);
    if (!arguments || !call_ok(d, entry(arguments))) return false;
    call->stats.scratch_bytes = tl_last_scratch_bytes();
    return true;
}

static bool execute_jit(Driver *d, Node *module, Call *call) {
    LlvmTarget target = llvm_target(d);
    LlvmJit *jit = llvm_jit_new(d->cx, module, &(Exports){"", d->options.threads, true}, &target);
    if (!jit) return false;
    bool ran = call_native(d, llvm_jit_entry(jit), call);
    llvm_jit_free(jit);
    return ran;
}

static bool execute_c(Driver *d, Node *module, Call *call) {
    Text source = {.arena = d->arena};
    c_emit_source(d->cx, module, &(Exports){"", d->options.threads, true}, &source);
    const char *path = compile_c_plugin(d, source);
    if (!path) return false;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    PackedEntry *entry = library ? (PackedEntry *)dlsym(library, PACKED_ENTRY) : NULL;
    bool ran = entry ? call_native(d, entry, call)
                     : FAIL(d, (Loc){0}, "cannot load the compiled C: %s", dlerror());
    if (library) dlclose(library);
    return ran;
}

bool open_emitted(Driver *d, const char *path, Call *call) {
    const Options *o = &d->options;
    if (o->target != TARGET_TENSIX)
        return FAIL_USAGE(d, "'%s' runs on the Tensix simulator, not on -t %s", path,
                          target_name(o->target));
    if (o->defines.count || o->entry || o->dump_folder || o->chip || o->cores || o->metalium ||
        o->skipped.count || o->explain)
        return FAIL_USAGE(d,
                          "'%s' is compiled already, so -D, -e, --dump-ir, --skip, --explain, "
                          "--chip, --cores and --metalium do not apply",
                          path);
    return runtime_ok(d, tl_tensix_open(path, &call->emitted)) && call_prepare_emitted(d, call);
}

bool simulate(Driver *d, Call *call) {
    tl_tensix_options options = {.include_folder = installed_path(d, "share/tl/tensix"),
                                 .compiler = tool_name("CXX", "c++"),
                                 .seed = d->options.seed,
                                 .quiet = d->options.command != COMMAND_RUN};
    void **arguments = options.include_folder ? pack_arguments(d, call) : NULL;
    if (arguments && d->options.command == COMMAND_PROFILE)
        return runtime_ok(
            d, sim_profile(call->emitted, &options, arguments, &call->stats, &call->profile));
    return arguments && runtime_ok(d, tl_tensix_run(call->emitted, &options, arguments,
                                                    d->options.stats ? &call->stats : NULL));
}

static bool execute_tensix(Driver *d, Node *function, Call *call) {
    OutputFiles files = {0};
    if (!tensix_emit(d->cx, function, d->machine, &files)) return false;
    const char *folder = write_temporaries(d, files);
    return folder &&
           runtime_ok(d, tl_tensix_open(path_join(d, folder, "program.json"), &call->emitted)) &&
           simulate(d, call);
}

static bool execute_on_target(Driver *d, Program *program, Call *call) {
    if (d->options.target == TARGET_TENSIX) {
        Node *fixed = sizes_fix(d, program->root->args[0], call);
        if (!fixed || !kernels_rehearse(d, program->level, fixed, call)) return false;
        program->root = IR(d->cx, OP_MODULE, fixed);
    }
    if (!pipeline_lower(d, program)) return false;
    Node *module = program->root;
    switch (d->options.target) {
    case TARGET_CPU: return execute_jit(d, module, call);
    case TARGET_C: return execute_c(d, module, call);
    case TARGET_TENSIX: return execute_tensix(d, module->args[0], call);
    case TARGET_REF: break;
    }
    flush_diagnostics(d);
    return interpret(d->cx, module->args[0], call->tensors, &call->stats.scratch_bytes);
}

bool execute(Driver *d, Program *program, Call *call) {
    if (d->options.target != TARGET_TENSIX && !externs_load(d, program->root)) return false;
    if (!execute_on_target(d, program, call)) return false;
    for (int32_t i = 0; i < call->signature.count; i++) {
        const tl_parameter *parameter = &call->signature.parameters[i];
        if (parameter->role == TL_INPUT || parameter->dtype.code != TL_STRING) continue;
        tl_string *string = (tl_string *)call->tensors[i].data;
        tl_string given = *string;
        *string = arena_copy(d->arena, given, strlen(given));
        tl_string_free(given);
    }
    return true;
}
