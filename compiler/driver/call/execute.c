#include "compiler/driver/call/execute.h"

#include "backends/tensix/tensix.h"
#include "compiler/driver/activity.h"
#include "compiler/driver/call/externs.h"
#include "compiler/driver/call/sizes.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/files/toolchain.h"
#include "compiler/driver/pipeline/cpus.h"
#include "compiler/driver/pipeline/kernels.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "compiler/ir/interpret.h"

#include <dlfcn.h>
#include <string.h>

void **pack_arguments(Driver *d, Call *call) {
    void **arguments =
        (void **)arena_array(d->arena, (size_t)call->signature.count, sizeof(void *));
    for (int32_t i = 0; i < call->signature.count; i++) {
        const tl_parameter *parameter = &call->signature.parameters[i];
        tl_tensor *tensor = &call->tensors[i];
        if (!parameter->rank && parameter->role == TL_RESULT && !tensor->data &&
            !runtime_ok(d, tl_alloc(tensor, parameter->dtype, 0, NULL)))
            return NULL;
        arguments[i] = parameter->rank ? tensor : tensor->data;
    }
    flush_diagnostics(d);
    return arguments;
}

static bool load_plugin(Driver *d, Node *module, const Exports *exports, Native *native) {
    bool is_c = d->options.target == TARGET_C;
    LlvmTarget target = llvm_target(d);
    Text code = {.arena = d->arena};
    if (is_c) cpus_emit_one_c(d, module, exports, &code);
    if (!is_c && !llvm_emit(d->cx, module, exports, &target, LLVM_OBJECT, &code)) return false;
    native->path = build_plugin(d, is_c ? "kernels.c" : "kernels.o", code, exports->has_lines);
    if (!native->path) return false;
    native->library = dlopen(native->path, RTLD_NOW | RTLD_LOCAL);
    if (native->library) native->entry = (PackedEntry *)dlsym(native->library, PACKED_ENTRY);
    return native->entry || FAIL(d, (Loc){0}, "cannot load the compiled code: %s", dlerror());
}

bool native_load(Driver *d, Node *module, Native *native) {
    Exports exports = {"", d->options.threads, true, d->options.command == COMMAND_PROFILE};
    *native = (Native){0};
    activity_begin(d, ACTIVITY_EMIT);
    if (d->options.target == TARGET_C || exports.has_lines)
        return load_plugin(d, module, &exports, native);
    LlvmTarget target = llvm_target(d);
    native->jit = llvm_jit_new(d->cx, module, &exports, &target);
    if (native->jit) native->entry = llvm_jit_entry(native->jit);
    return native->jit;
}

void native_unload(Native *native) {
    llvm_jit_free(native->jit);
    if (native->library) dlclose(native->library);
    *native = (Native){0};
}

/* Moves the strings that a call gave into the arena. */
static bool adopt_strings(Driver *d, Call *call) {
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

bool native_call(Driver *d, const Native *native, Call *call) {
    void **arguments = pack_arguments(d, call);
    tl_set_threads(d->options.threads);
    activity_begin_call(d);
    bool ran = arguments && call_ok(d, native->entry(arguments));
    activity_end(d);
    call->stats.scratch_bytes = tl_last_scratch_bytes();
    return ran && adopt_strings(d, call);
}

bool interpret_call(Driver *d, Node *function, Call *call) {
    flush_diagnostics(d);
    activity_begin_call(d);
    bool ran = interpret(d->cx, function, call->tensors, &call->stats.scratch_bytes);
    activity_end(d);
    return ran && adopt_strings(d, call);
}

bool open_emitted(Driver *d, const char *path, Call *call) {
    const Options *o = &d->options;
    if (o->target != TARGET_TENSIX)
        return FAIL_USAGE(d, "'%s' runs on the Tensix simulator, not on -t %s", path,
                          target_name(o->target));
    if (o->defines.count || o->entry || o->dump_folder || o->chip || o->cores || o->metalium ||
        o->skipped.count || o->explain || o->tunings.count || o->sizes.count)
        return FAIL_USAGE(
            d,
            "'%s' is compiled already, so -D, -e, --sizes, --dump-ir, --skip, --explain, "
            "--tuning, --chip, --cores and --metalium do not apply",
            path);
    return runtime_ok(d, tl_tensix_open(path, &call->emitted)) && call_prepare_emitted(d, call);
}

static bool run_simulator(Driver *d, Call *call, bool only_estimates) {
    tl_tensix_options options = {.include_folder = installed_path(d, "share/tl/tensix"),
                                 .compiler = tool_name("CXX", "c++"),
                                 .seed = d->options.seed,
                                 .quiet = d->options.command != COMMAND_RUN};
    void **arguments = options.include_folder ? pack_arguments(d, call) : NULL;
    activity_end(d);
    if (arguments && only_estimates)
        return runtime_ok(
            d, sim_profile(call->emitted, &options, arguments, &call->stats, &call->profile));
    return arguments && runtime_ok(d, tl_tensix_run(call->emitted, &options, arguments,
                                                    d->options.stats ? &call->stats : NULL));
}

bool simulate(Driver *d, Call *call) {
    return run_simulator(d, call, d->options.command == COMMAND_PROFILE);
}

bool simulate_cycles(Driver *d, Call *call) { return run_simulator(d, call, true); }

bool emit_for_simulator(Driver *d, Node *function, Call *call) {
    OutputFiles files = {0};
    activity_begin(d, ACTIVITY_EMIT);
    if (!tensix_emit(d->cx, function, d->machine, &files)) return false;
    const char *folder = write_temporaries(d, files);
    return folder &&
           runtime_ok(d, tl_tensix_open(path_join(d, folder, "program.json"), &call->emitted));
}

bool lower_for_call(Driver *d, Program *program, const Call *call) {
    if (d->options.target == TARGET_TENSIX) {
        Node *fixed = sizes_fix(d, program->root->args[0], call);
        if (!fixed || !kernels_rehearse(d, program->level, fixed, call)) return false;
        program->root = IR(d->cx, OP_MODULE, fixed);
    }
    return pipeline_lower(d, program);
}

static bool execute_lowered(Driver *d, Node *module, Call *call) {
    if (d->options.target == TARGET_REF) return interpret_call(d, module->args[0], call);
    if (d->options.target == TARGET_TENSIX)
        return emit_for_simulator(d, module->args[0], call) && simulate(d, call);
    Native native;
    bool ran = native_load(d, module, &native) && native_call(d, &native, call);
    native_unload(&native);
    return ran;
}

bool execute(Driver *d, Program *program, Call *call) {
    return (d->options.target == TARGET_TENSIX || externs_load(d, program->root)) &&
           lower_for_call(d, program, call) && execute_lowered(d, program->root, call);
}
