#include "compiler/driver/call/call.h"

#include "backends/c/interface.h"
#include "compiler/driver/call/sizes.h"
#include "compiler/driver/call/values.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/outputs.h"
#include "compiler/driver/files/paths.h"
#include "compiler/ir/function.h"
#include "runtime/host.h"
#include "runtime/tensor.h"
#include "runtime/text/externs.h"

#include <inttypes.h>
#include <string.h>

static bool needs_value(const Call *call, int32_t index) {
    return call->signature.parameters[index].role != TL_RESULT && !call->tensors[index].data;
}

static bool take_tensor(Driver *d, Call *call, int32_t index, const char *path,
                        const tl_tensor *tensor) {
    const tl_parameter *parameter = &call->signature.parameters[index];
    if (tensor->ndim != parameter->rank)
        return FAIL(d, call->places[index],
                    "'%s' has rank %d, but %s gives it the shape %s, of rank %d", parameter->name,
                    parameter->rank, path, tl_shape_format(tensor->ndim, tensor->shape).text,
                    tensor->ndim);
    return tensor_convert(d, path, parameter->name, tensor, c_element(parameter),
                          &call->tensors[index]);
}

static bool take_scalar(Driver *d, Call *call, int32_t index, Element element, Scalar value) {
    if (!runtime_ok(d, tl_alloc(&call->tensors[index], element_dtype(element), 0, NULL)))
        return false;
    scalar_store(element, call->tensors[index].data, 0, value);
    return true;
}

static bool take_stored(Driver *d, Call *call, int32_t index, const char *path,
                        tl_safetensors *file, const char *name) {
    const tl_tensor *tensor;
    return runtime_ok(d, tl_safetensors_get(file, name, &tensor)) &&
           take_tensor(d, call, index, path, tensor);
}

/* From a safetensors file, its only tensor or the one named like the parameter. */
static bool take_file(Driver *d, Call *call, int32_t index, const char *path) {
    if (has_suffix(path, ".safetensors")) {
        tl_safetensors *file;
        if (!runtime_ok(d, tl_safetensors_open(path, &file))) return false;
        const char *name = tl_safetensors_count(file) == 1 ? tl_safetensors_name(file, 0)
                                                           : call->signature.parameters[index].name;
        bool taken = take_stored(d, call, index, path, file, name);
        tl_safetensors_close(file);
        return taken;
    }
    tl_tensor tensor = {0};
    bool taken =
        runtime_ok(d, tl_npy_read(path, &tensor)) && take_tensor(d, call, index, path, &tensor);
    tl_free(&tensor);
    return taken;
}

static bool take_text(Driver *d, Call *call, int32_t index, const char *text) {
    const tl_parameter *parameter = &call->signature.parameters[index];
    Element element = c_element(parameter);
    bool is_path =
        has_suffix(text, ".npy") || has_suffix(text, ".safetensors") || starts_with(text, "/dev/");
    if (is_path && element != TYPE_STRING) return take_file(d, call, index, text);
    if (parameter->rank)
        return FAIL_USAGE(d, "'%s' is a tensor, so it needs a .npy or .safetensors file, not '%s'",
                          parameter->name, text);
    Scalar value;
    if (value_parse(text, element, &value)) return take_scalar(d, call, index, element, value);
    return FAIL_USAGE(d, "'%s' has the type %s, and '%s' is not a value of that type",
                      parameter->name, element_name(element), text);
}

/* -1 if there is none; the suggestion has then seen them all. */
static int32_t find_parameter(const Call *call, Suggestion *name) {
    for (int32_t i = 0; i < call->signature.count; i++) {
        if (call->signature.parameters[i].role == TL_RESULT) continue;
        if (!strcmp(call->signature.parameters[i].name, name->word)) return i;
        suggestion_consider(name, call->signature.parameters[i].name);
    }
    return -1;
}

static bool take_argument(Driver *d, Call *call, const Argument *argument, Nodes sizes) {
    char *name = arena_copy(d->arena, argument->name, strlen(argument->name));
    for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
    Suggestion suggestion = {.word = name};
    int32_t index = find_parameter(call, &suggestion);
    if (index >= 0 && !argument->value) return FAIL_USAGE(d, "--%s needs a value", argument->name);
    if (index >= 0 && !needs_value(call, index)) return FAIL_USAGE(d, "'%s' is given twice", name);
    if (index >= 0) return take_text(d, call, index, argument->value);

    for (size_t i = 0; i < sizes.count && argument->value; i++)
        if (!strcmp(sizes.items[i]->text, name))
            return FAIL_USAGE(d, "'%s' is a size, not a parameter; fix it with -D %s=%s", name,
                              name, argument->value);
    if (!argument->dashed)
        return FAIL_USAGE(d, "'%s' has no parameter '%s'%s", call->signature.name, name,
                          did_you_mean(d->cx, &suggestion, ""));
    if (option_named(argument->name))
        return FAIL_USAGE(d, "--%s does not apply to '%s'", argument->name,
                          command_title(d->arena, d->options.command));
    options_suggest(&suggestion);
    return FAIL_USAGE(d, "'--%s' is not an option, nor a parameter of '%s'%s", argument->name,
                      call->signature.name, did_you_mean(d->cx, &suggestion, "--"));
}

static bool take_all_stored(Driver *d, Call *call, const char *path) {
    tl_safetensors *file;
    if (has_suffix(path, ".npy"))
        return FAIL_USAGE(d, "--in needs a .safetensors file; give a .npy as NAME=%s", path);
    if (!runtime_ok(d, tl_safetensors_open(path, &file))) return false;
    bool taken = true;
    for (int32_t i = 0; taken && i < call->signature.count; i++) {
        const char *name = call->signature.parameters[i].name;
        for (int64_t j = 0; taken && needs_value(call, i) && j < tl_safetensors_count(file); j++)
            if (!strcmp(tl_safetensors_name(file, j), name))
                taken = take_stored(d, call, i, path, file, name);
    }
    tl_safetensors_close(file);
    return taken;
}

static void call_start(Driver *d, Call *call, tl_signature signature, Loc loc) {
    call->signature = signature;
    call->tensors = arena_array(d->arena, (size_t)signature.count, sizeof *call->tensors);
    call->places = arena_array(d->arena, (size_t)signature.count, sizeof *call->places);
    for (int32_t i = 0; i < signature.count; i++) call->places[i] = loc;
}

static bool calls_tensalang_tokenizer(Driver *d, Node *function) {
    Nodes calls = function ? module_calls(d->cx, function) : (Nodes){0};
    for (size_t i = 0; i < calls.count; i++)
        if (!strcmp(calls.items[i]->text, "tensalang_tokenize") ||
            !strcmp(calls.items[i]->text, "tensalang_decode"))
            return true;
    return false;
}

/* `function` is null for an emitted program. */
static bool take_given(Driver *d, Call *call, Node *function) {
    Nodes sizes = function ? function_parts(d->cx, function).sizes : (Nodes){0};
    for (size_t i = 0; i < d->options.arguments.count; i++) {
        const Argument *argument = &d->options.arguments.items[i];
        if (!strcmp(argument->name, "tokenizer") && calls_tensalang_tokenizer(d, function)) {
            if (!argument->value) return FAIL_USAGE(d, "--tokenizer needs a value");
            tensalang_use_tokenizer(argument->value);
            if (tl_host_take_failure()) return FAIL(d, (Loc){0}, "%s", tl_last_error());
            if (find_parameter(call, &(Suggestion){.word = argument->name}) < 0) continue;
        }
        if (!take_argument(d, call, argument, sizes)) return false;
    }
    return !d->options.in || take_all_stored(d, call, d->options.in);
}

static bool take_defaults(Driver *d, Call *call, Nodes parameters) {
    for (int32_t i = 0; i < (int32_t)parameters.count; i++) {
        const Node *value = ir_last(parameters.items[i]);
        if (needs_value(call, i) && value->op == OP_CONSTANT &&
            !take_scalar(d, call, i, element_of(value), value->value))
            return false;
    }
    return true;
}

static bool has_all_scalars(Driver *d, const Call *call) {
    bool all = true;
    for (int32_t i = 0; i < call->signature.count; i++) {
        const tl_parameter *parameter = &call->signature.parameters[i];
        if (needs_value(call, i) && !parameter->rank)
            all = FAIL(d, call->places[i], "the scalar '%s' has no value; give it as %s=VALUE",
                       parameter->name, parameter->name);
    }
    return all;
}

/* A verdict needs no inputs. Whatever may be an index is 0, which is in range if any value is. */
static bool assume_scalars(Driver *d, Call *call) {
    for (int32_t i = 0; i < call->signature.count; i++) {
        const tl_parameter *parameter = &call->signature.parameters[i];
        if (!needs_value(call, i) || parameter->rank || parameter->dtype.code == TL_STRING)
            continue;
        if (!runtime_ok(d, tl_alloc(&call->tensors[i], parameter->dtype, 0, NULL))) return false;
        tl_element_set(parameter->dtype, call->tensors[i].data, 0, 0);
        diag_note(&d->cx->diagnostics, (Loc){0}, "assumed %s=0", parameter->name);
    }
    return true;
}

bool call_allocate(Driver *d, Call *call, Node *function, int32_t index) {
    const tl_parameter *parameter = &call->signature.parameters[index];
    int64_t derived[TL_MAX_RANK];
    if (function && !sizes_of_parameter(d, function, call, (size_t)index, derived)) return false;
    const int64_t *shape = function ? derived : tl_tensix_shape(call->emitted, index);
    return tl_alloc(&call->tensors[index], parameter->dtype, parameter->rank, shape) == TL_OK ||
           FAIL(d, call->places[index], "there is no memory for '%s' with the shape %s",
                parameter->name, tl_shape_format(parameter->rank, shape).text);
}

static bool fill_missing(Driver *d, Call *call, Node *function) {
    Text filled = {.arena = d->arena};
    bool checks = d->options.command == COMMAND_CHECK;
    if ((checks && !assume_scalars(d, call)) || !has_all_scalars(d, call)) return false;
    for (int32_t i = 0; i < call->signature.count; i++) {
        const tl_parameter *parameter = &call->signature.parameters[i];
        if (!needs_value(call, i)) continue;
        if (!call_allocate(d, call, function, i)) return false;
        tl_tensor *tensor = &call->tensors[i];
        if (checks && (parameter->dtype.code == TL_INT || parameter->dtype.code == TL_UINT))
            memset(tensor->data, 0, (size_t)tl_element_count(tensor) * (parameter->dtype.bits / 8));
        else
            tensor_fill_random(tensor, d->options.seed, parameter->name);
        text_format(&filled, "%s%s", filled.length ? ", " : "", parameter->name);
    }
    if (filled.length && makes_a_call(&d->options))
        diag_note(&d->cx->diagnostics, (Loc){0},
                  "filled %s with random numbers (--seed %" PRIu64 ")", filled.data,
                  d->options.seed);
    return true;
}

bool call_prepare_given(Driver *d, Call *call, Node *function) {
    FunctionParts parts = function_parts(d->cx, function);
    call_start(d, call, function_signature(d->cx, function), function->loc);
    for (size_t i = 0; i < parts.parameters.count; i++) {
        Loc loc = parts.parameters.items[i]->loc;
        if (loc.line) call->places[i] = loc;
    }
    return take_given(d, call, function) && take_defaults(d, call, parts.parameters);
}

bool call_prepare(Driver *d, Call *call, Node *function) {
    return call_prepare_given(d, call, function) && sizes_given_are_open(d, &function, 1) &&
           sizes_given_fit(d, function, call) && fill_missing(d, call, function);
}

bool call_prepare_emitted(Driver *d, Call *call) {
    call_start(d, call, *tl_tensix_signature(call->emitted),
               file_loc(d, d->options.files.items[0]));
    if (!take_given(d, call, NULL)) return false;
    for (int32_t i = 0; i < call->signature.count; i++) {
        const char *text = tl_tensix_default(call->emitted, i);
        if (text && needs_value(call, i) && !take_text(d, call, i, text)) return false;
    }
    return fill_missing(d, call, NULL);
}

bool call_copy(Driver *d, const Call *call, Call *copy) {
    call_start(d, copy, call->signature, (Loc){0});
    for (int32_t i = 0; i < call->signature.count; i++) {
        const tl_tensor *tensor = &call->tensors[i];
        if (call->places) copy->places[i] = call->places[i];
        if (call->signature.parameters[i].role == TL_RESULT || !tensor->data) continue;
        if (!runtime_ok(d, tl_alloc(&copy->tensors[i], tensor->dtype, tensor->ndim, tensor->shape)))
            return false;
        tl_tensor_gather(tensor, copy->tensors[i].data);
    }
    return true;
}

bool call_write_stats(Driver *d, const Call *call) {
    const tl_tensix_stats *stats = &call->stats;
    Text json = {.arena = d->arena};
    text_format(&json, "{\n  \"scratch_bytes\": %" PRId64, stats->scratch_bytes);
    if (d->options.target == TARGET_TENSIX)
        text_format(&json,
                    ",\n  \"launches\": %" PRId64 ",\n  \"cores\": %" PRId64
                    ",\n  \"dram_read_bytes\": %" PRId64 ",\n  \"dram_write_bytes\": %" PRId64
                    ",\n  \"cycles\": %" PRId64,
                    stats->launches, stats->cores, stats->dram_read_bytes, stats->dram_write_bytes,
                    stats->cycles);
    text_add(&json, "\n}\n");
    return outputs_add(d, d->options.stats, FILE_STATS, json);
}

void call_release(Call *call) {
    for (int32_t i = 0; i < call->signature.count; i++) tl_free(&call->tensors[i]);
    sim_free_profile(call->profile);
    if (call->emitted) tl_tensix_close(call->emitted);
}
