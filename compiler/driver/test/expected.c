#include "compiler/driver/test/expected.h"

#include "backends/c/interface.h"
#include "compiler/driver/call/values.h"
#include "compiler/driver/files/paths.h"

#include <string.h>

static bool take_tensor(Driver *d, const char *path, const tl_parameter *parameter,
                        const tl_tensor *stored, Result *result) {
    tl_tensor *tensor = arena_alloc(d->arena, sizeof *tensor);
    if (!tensor_convert(d, path, parameter->name, stored, c_element(parameter), tensor))
        return false;
    *result = result_of(parameter->name, c_element(parameter), tensor);
    return true;
}

/* A file's only tensor serves for an only result, whatever its name. */
static bool take_stored(Driver *d, const char *path, tl_safetensors *file, bool is_only,
                        const tl_parameter *parameter, Result *result) {
    for (int64_t i = 0; i < tl_safetensors_count(file); i++) {
        const char *name = tl_safetensors_name(file, i);
        const tl_tensor *stored;
        if (!strcmp(name, parameter->name) || (is_only && tl_safetensors_count(file) == 1))
            return runtime_ok(d, tl_safetensors_get(file, name, &stored)) &&
                   take_tensor(d, path, parameter, stored, result);
    }
    return FAIL(d, file_loc(d, path), "--expect: there is no tensor '%s' here", parameter->name);
}

static bool take_npy(Driver *d, const char *path, bool is_only, const tl_parameter *parameter,
                     Result *result) {
    tl_tensor stored = {0};
    if (!is_only)
        return FAIL_USAGE(d, "a .npy file holds one tensor, but the call gives several; give "
                             "--expect a .safetensors");
    bool taken = runtime_ok(d, tl_npy_read(path, &stored)) &&
                 take_tensor(d, path, parameter, &stored, result);
    tl_free(&stored);
    return taken;
}

/* No file of tensors holds a string. */
static bool is_stored(const tl_parameter *parameter) {
    return parameter->role != TL_INPUT && parameter->dtype.code != TL_STRING;
}

bool judge_by_file(Driver *d, Node *function, const Call *given, Judge *judge) {
    const char *path = option_value(&d->options, "--expect");
    const tl_signature *signature = &given->signature;
    *judge = (Judge){.given = given, .leeway = leeway_for(d, function, d->options.target)};
    int stored = 0;
    for (int32_t i = 0; i < signature->count; i++) stored += is_stored(&signature->parameters[i]);
    if (!stored) return FAIL_USAGE(d, "'%s' gives no tensor for --expect", signature->name);
    tl_safetensors *file = NULL;
    bool taken = has_suffix(path, ".npy") || runtime_ok(d, tl_safetensors_open(path, &file));
    for (int32_t i = 0; taken && i < signature->count; i++) {
        const tl_parameter *parameter = &signature->parameters[i];
        Result result = {0};
        if (is_stored(parameter))
            taken = file ? take_stored(d, path, file, stored == 1, parameter, &result)
                         : take_npy(d, path, stored == 1, parameter, &result);
        if (parameter->role != TL_INPUT) LIST_PUSH(d->arena, &judge->expected.results, result);
    }
    if (file) tl_safetensors_close(file);
    return taken;
}
