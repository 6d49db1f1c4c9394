/* run.c: tlc run FILE [NAME=VALUE]... */
#include "compiler/driver/call/execute.h"
#include "compiler/driver/call/values.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/leftovers.h"
#include "compiler/driver/files/outputs.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "runtime/format.h"

#include <stdlib.h>
#include <string.h>

/* The results and ref parameters that go to --out. */
typedef struct {
    Strings names;
    LIST(tl_tensor) tensors;
} Stored;

/* No file of tensors holds a string, so those are always printed. */
static bool is_printed(const Driver *d, const tl_parameter *parameter) {
    return !d->options.out || parameter->dtype.code == TL_STRING;
}

static bool print_results(Driver *d, const Call *call) {
    for (int32_t i = 0; i < call->signature.count; i++) {
        const tl_parameter *parameter = &call->signature.parameters[i];
        if (parameter->role == TL_INPUT || !is_printed(d, parameter)) continue;
        char *lines = tl_format_named(parameter->name, &call->tensors[i]);
        if (!lines) return FAIL(d, (Loc){0}, "out of memory");
        text_add(&d->outputs.printed, lines);
        free(lines);
    }
    return true;
}

static Stored stored_of(Driver *d, const Call *call) {
    Stored stored = {0};
    for (int32_t i = 0; i < call->signature.count; i++) {
        const tl_parameter *parameter = &call->signature.parameters[i];
        if (parameter->role == TL_INPUT || is_printed(d, parameter)) continue;
        LIST_PUSH(d->arena, &stored.names, parameter->name);
        LIST_PUSH(d->arena, &stored.tensors, call->tensors[i]);
    }
    return stored;
}

static bool out_can_hold(Driver *d, const Call *call) {
    size_t count = stored_of(d, call).names.count;
    return !d->options.out || !has_suffix(d->options.out, ".npy") || count == 1 ||
           FAIL_USAGE(d, "a .npy file holds one tensor, but '%s' gives %zu; use a .safetensors",
                      call->signature.name, count);
}

/* The user knows the file by the name of --out, not by the one that it is written under. */
static bool was_written(Driver *d, const char *path, int status) {
    const char *label = arena_format(d->arena, "%s: error: ", path);
    if (status == TL_OK || !starts_with(tl_last_error(), label)) return runtime_ok(d, status);
    return FAIL(d, file_loc(d, d->options.out), "%s", tl_last_error() + strlen(label));
}

static bool write_npy(Driver *d, const char *path, const tl_tensor *tensor) {
    uint8_t code = tensor->dtype.code;
    if (code != TL_BFLOAT && code != TL_FLOAT8_E4M3 && code != TL_FLOAT8_E5M2)
        return was_written(d, path, tl_npy_write(path, tensor));
    /* NumPy has none of these, and f32 holds them exactly. */
    tl_tensor wide = {0};
    bool written = tensor_convert(d, d->options.out, "result", tensor, TYPE_F32, &wide) &&
                   was_written(d, path, tl_npy_write(path, &wide));
    tl_free(&wide);
    return written;
}

static bool write_out(Driver *d, const Call *call) {
    Stored stored = stored_of(d, call);
    const char *path = outputs_reserve(d, d->options.out, FILE_TENSORS);
    if (!path) return false;
    leftovers_hold();
    bool is_written =
        stored.tensors.count == 1 && has_suffix(d->options.out, ".npy")
            ? write_npy(d, path, stored.tensors.items)
            : was_written(d, path,
                          tl_safetensors_write(path, (int64_t)stored.names.count,
                                               stored.names.items, stored.tensors.items));
    leftovers_release();
    return is_written;
}

static bool run_source(Driver *d, Call *call) {
    Program *program = pipeline_load(d);
    return program && call_prepare(d, call, program->root->args[0]) && out_can_hold(d, call) &&
           execute(d, program, call);
}

bool command_run(Driver *d) {
    const char *path = d->options.files.items[0];
    Call call = {0};
    bool ran = has_suffix(path, ".json")
                   ? open_emitted(d, path, &call) && out_can_hold(d, &call) && simulate(d, &call)
                   : run_source(d, &call);
    ran = ran && print_results(d, &call) && (!d->options.out || write_out(d, &call)) &&
          (!d->options.stats || call_write_stats(d, &call));
    call_release(&call);
    return ran;
}
