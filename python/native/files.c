/* files.c: a body for tl_call that leaves the work to `tlc run`. So the simulator and the
 * interpreter get the same checks, layouts and results as native code does. */
#include "python/native/native.h"
#include "runtime/tensor.h"
#include "tl_files.h"

typedef struct {
    const tl_signature *signature;
    const char *inputs, *outputs;
    PyObject *run;
} Route;

/* A body has no context of its own. */
static _Thread_local Route pending;

static tl_tensor argument_of(tl_frame *frame, const tl_parameter *parameter, int index,
                             int64_t *shape) {
    for (int axis = 0; axis < parameter->rank; axis++)
        shape[axis] = tl_frame_extent(frame, index, axis);
    return (tl_tensor){.data = tl_frame_data(frame, index),
                       .device = {TL_CPU, 0},
                       .ndim = parameter->rank,
                       .dtype = parameter->dtype,
                       .shape = shape};
}

/* Strings go on the command line instead. */
static int write_inputs(tl_frame *frame, const Route *route) {
    size_t most = (size_t)route->signature->count + 1;
    const char **names = (const char **)calloc(most, sizeof *names);
    tl_tensor *tensors = calloc(most, sizeof *tensors);
    int64_t(*shapes)[TL_MAX_RANK] = calloc(most, sizeof *shapes);
    int count = 0, status = TL_ERROR_MEMORY;
    if (names && tensors && shapes) {
        for (int i = 0; i < route->signature->count; i++) {
            const tl_parameter *parameter = &route->signature->parameters[i];
            if (parameter->role == TL_RESULT || parameter->dtype.code == TL_STRING) continue;
            names[count] = parameter->name;
            tensors[count++] = argument_of(frame, parameter, i, shapes[i]);
        }
        status = tl_safetensors_write(route->inputs, count, names, tensors);
    } else {
        PyErr_NoMemory();
    }
    free((void *)names);
    free(tensors);
    free(shapes);
    return status;
}

static int read_output(tl_frame *frame, const Route *route, tl_safetensors *file, int index,
                       bool stores) {
    const tl_parameter *parameter = &route->signature->parameters[index];
    const tl_tensor *given;
    int status = tl_safetensors_get(file, parameter->name, &given);
    if (status != TL_OK) return status;
    bool is_new = parameter->role == TL_RESULT && parameter->rank;
    bool fits = given->ndim == parameter->rank && tl_dtype_equals(given->dtype, parameter->dtype);
    for (int axis = 0; fits && !is_new && axis < parameter->rank; axis++)
        fits = given->shape[axis] == tl_frame_extent(frame, index, axis);
    if (!fits)
        return tl_frame_fail(frame, TL_ERROR_FILE, route->signature->location,
                             "the source has changed since it was loaded", NULL);
    void *data = is_new ? tl_frame_result(frame, index, given->shape) : tl_frame_data(frame, index);
    if (!data) return TL_ERROR_ARGUMENT;
    if (stores) tl_tensor_gather(given, data);
    return TL_OK;
}

static int body(tl_frame *frame) {
    Route route = pending;
    int status = write_inputs(frame, &route);
    if (status != TL_OK) return status;
    PyObject *none = PyObject_CallNoArgs(route.run);
    if (!none) return TL_ERROR_CHECK;
    Py_DECREF(none);

    tl_safetensors *file;
    if ((status = tl_safetensors_open(route.outputs, &file)) != TL_OK) return status;
    /* All are checked before any is stored, so that a refusal changes none. */
    for (int stores = false; stores <= true; stores++)
        for (int i = 0; i < route.signature->count && status == TL_OK; i++)
            if (route.signature->parameters[i].role != TL_INPUT)
                status = read_output(frame, &route, file, i, stores);
    tl_safetensors_close(file);
    return status;
}

int call_through_files(const tl_signature *signature, void *const *arguments, PyObject *route) {
    pending.signature = signature;
    if (!PyArg_ParseTuple(route, "yyO", &pending.inputs, &pending.outputs, &pending.run))
        return TL_ERROR_ARGUMENT;
    return tl_call(signature, body, arguments);
}
