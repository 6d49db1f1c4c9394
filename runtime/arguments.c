/* arguments.c: turns what a caller passes into the plain storage that a body assumes. */
#include "runtime/error.h"
#include "runtime/frame.h"
#include "runtime/host.h"
#include "runtime/memory.h"
#include "runtime/overlap.h"
#include "runtime/tensor.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Reports "PLACE: error: argument 'x' of 'f' WHAT". */
__attribute__((format(printf, 4, 5))) static int
fail_argument(tl_frame *frame, int64_t index, int status, const char *format, ...) {
    char what[2 * sizeof(tl_shape_text) + 128];
    va_list values;
    va_start(values, format);
    vsnprintf(what, sizeof what, format, values);
    va_end(values);
    const tl_signature *signature = frame->signature;
    const tl_parameter *parameter = &signature->parameters[index];
    tl_fail(status, "%s: error: %s '%s' of '%s' %s", signature->location,
            parameter->role == TL_RESULT ? "output" : "argument", parameter->name, signature->name,
            what);
    tl_frame_note_failure(frame, status);
    return status;
}

static int role_of(const tl_frame *frame, int64_t index) {
    return frame->signature->parameters[index].role;
}

static int check_tensor(tl_frame *frame, int index, const tl_tensor *tensor) {
    const tl_parameter *parameter = &frame->signature->parameters[index];
    const char *flaw = tl_tensor_flaw(tensor);
    if (flaw) return fail_argument(frame, index, TL_ERROR_ARGUMENT, "%s", flaw);
    if (!tl_dtype_equals(tensor->dtype, parameter->dtype))
        return fail_argument(frame, index, TL_ERROR_ARGUMENT, "has type %s, but must have type %s",
                             tl_dtype_name(tensor->dtype), tl_dtype_name(parameter->dtype));
    if (tensor->ndim != parameter->rank)
        return fail_argument(frame, index, TL_ERROR_ARGUMENT,
                             "has rank %d (shape %s), but must have rank %d", tensor->ndim,
                             tl_shape_format(tensor->ndim, tensor->shape).text, parameter->rank);
    if (parameter->role != TL_INPUT && tensor->strides && tl_overlaps_itself(tensor))
        return fail_argument(frame, index, TL_ERROR_ARGUMENT,
                             "is written, but its strides %s make its elements overlap",
                             tl_shape_format(tensor->ndim, tensor->strides).text);
    return TL_OK;
}

/* The body works on a copy of the pointer, since its own strings end with the call. */
static int describe_string(tl_frame *frame, int index) {
    tl_slot *slot = &frame->slots[index];
    slot->string = role_of(frame, index) == TL_RESULT ? "" : *(tl_string *)slot->tensor.data;
    slot->data = (char *)&slot->string;
    return slot->string ? TL_OK
                        : fail_argument(frame, index, TL_ERROR_ARGUMENT, "is a null pointer");
}

static int describe_argument(tl_frame *frame, int index, void *argument) {
    const tl_parameter *parameter = &frame->signature->parameters[index];
    tl_slot *slot = &frame->slots[index];
    if (!argument) return fail_argument(frame, index, TL_ERROR_ARGUMENT, "is a null pointer");
    if (parameter->rank == 0) {
        slot->tensor = (tl_tensor){.data = argument, .dtype = parameter->dtype};
        slot->data = argument;
        slot->bytes = parameter->dtype.bits / 8;
        return parameter->dtype.code == TL_STRING ? describe_string(frame, index) : TL_OK;
    }
    const tl_tensor *tensor = argument;
    if (parameter->role == TL_RESULT && !tensor->data) {
        slot->storage = TL_SLOT_NEW;
        return TL_OK;
    }
    int status = check_tensor(frame, index, tensor);
    if (status != TL_OK) return status;

    slot->tensor = *tensor;
    slot->bytes = tl_tensor_bytes(tensor);
    char *start = slot->bytes ? tl_tensor_start(tensor) : tl_empty_storage();
    bool aligned = ((uintptr_t)start & (tensor->dtype.bits / 8U - 1)) == 0;
    if (aligned && tl_tensor_is_row_major(tensor))
        slot->data = start;
    else
        slot->storage = TL_SLOT_STAGED;
    return TL_OK;
}

static int check_outputs_apart(tl_frame *frame, void *const *arguments, int first, int second) {
    const tl_slot *a = &frame->slots[first], *b = &frame->slots[second];
    bool overlap = a->storage == TL_SLOT_NEW || b->storage == TL_SLOT_NEW
                       ? arguments[first] == arguments[second]
                       : tl_tensors_overlap(&a->tensor, &b->tensor);
    if (!overlap) return TL_OK;
    return fail_argument(frame, second, TL_ERROR_ARGUMENT, "overlaps '%s', and both are written",
                         frame->signature->parameters[first].name);
}

/* A staged output is written only after the body, so it disturbs no input. */
static bool disturbs(const tl_slot *output, const tl_slot *input) {
    if (output->storage != TL_SLOT_DIRECT || input->storage != TL_SLOT_DIRECT) return false;
    uintptr_t written = (uintptr_t)output->data, read = (uintptr_t)input->data;
    return written < read + (uintptr_t)input->bytes && read < written + (uintptr_t)output->bytes;
}

static int separate_output(tl_frame *frame, void *const *arguments, int output) {
    int status = TL_OK;
    for (int i = 0; i < frame->signature->count && status == TL_OK; i++) {
        tl_slot *other = &frame->slots[i];
        if (role_of(frame, i) != TL_INPUT) {
            if (i < output) status = check_outputs_apart(frame, arguments, i, output);
        } else if (disturbs(&frame->slots[output], other)) {
            other->storage = TL_SLOT_STAGED;
            other->data = NULL;
        }
    }
    return status;
}

static int stage_argument(tl_frame *frame, int64_t index) {
    tl_slot *slot = &frame->slots[index];
    slot->data = tl_memory_allocate(slot->bytes);
    if (!slot->data)
        return fail_argument(frame, index, TL_ERROR_MEMORY,
                             "needs a copy of %" PRId64 " bytes: out of memory", slot->bytes);
    if (role_of(frame, index) != TL_RESULT) tl_tensor_gather(&slot->tensor, slot->data);
    return TL_OK;
}

int tl_arguments_open(tl_frame *frame, void *const *arguments) {
    int count = frame->signature->count, status = TL_OK;
    for (int i = 0; i < count; i++) frame->slots[i] = (tl_slot){.storage = TL_SLOT_DIRECT};
    for (int i = 0; i < count && status == TL_OK; i++)
        status = describe_argument(frame, i, arguments[i]);
    for (int i = 0; i < count && status == TL_OK; i++)
        if (role_of(frame, i) != TL_INPUT) status = separate_output(frame, arguments, i);
    for (int i = 0; i < count && status == TL_OK; i++)
        if (frame->slots[i].storage == TL_SLOT_STAGED && role_of(frame, i) != TL_RESULT)
            status = stage_argument(frame, i);
    return status;
}

static bool gives_string(const tl_frame *frame, int index) {
    return frame->signature->parameters[index].dtype.code == TL_STRING &&
           role_of(frame, index) != TL_INPUT;
}

int tl_arguments_copy_strings(tl_frame *frame) {
    for (int i = 0; i < frame->signature->count; i++) {
        if (!gives_string(frame, i)) continue;
        frame->slots[i].string = tl_string_export(frame->slots[i].string);
        if (frame->slots[i].string) continue;
        for (int earlier = 0; earlier < i; earlier++)
            if (gives_string(frame, earlier)) tl_string_free(frame->slots[earlier].string);
        return fail_argument(frame, i, TL_ERROR_MEMORY, "needs a copy: out of memory");
    }
    return TL_OK;
}

void tl_arguments_close(tl_frame *frame, void *const *arguments, bool succeeded) {
    for (int i = 0; i < frame->signature->count; i++) {
        tl_slot *slot = &frame->slots[i];
        if (succeeded && gives_string(frame, i)) *(tl_string *)arguments[i] = slot->string;
        if (slot->storage == TL_SLOT_DIRECT || !slot->data) continue;
        if (slot->storage == TL_SLOT_STAGED) {
            if (succeeded && role_of(frame, i) != TL_INPUT)
                tl_tensor_scatter(&slot->tensor, slot->data);
            tl_memory_release(slot->data);
        } else if (succeeded) {
            *(tl_tensor *)arguments[i] = slot->tensor;
        } else {
            tl_free(&slot->tensor);
        }
    }
}

void *tl_frame_data(tl_frame *frame, int64_t parameter) { return frame->slots[parameter].data; }

int64_t tl_frame_extent(tl_frame *frame, int64_t parameter, int64_t axis) {
    return frame->slots[parameter].tensor.shape[axis];
}

static int allocate_result(tl_frame *frame, int64_t index, const int64_t *shape) {
    const tl_parameter *parameter = &frame->signature->parameters[index];
    tl_slot *slot = &frame->slots[index];
    int status = tl_alloc(&slot->tensor, parameter->dtype, parameter->rank, shape);
    if (status != TL_OK)
        return fail_argument(frame, index, status, "would have shape %s: %s",
                             tl_shape_format(parameter->rank, shape).text,
                             status == TL_ERROR_MEMORY ? "out of memory"
                                                       : "a size is negative or too large");
    slot->data = slot->tensor.data;
    return TL_OK;
}

void *tl_frame_result(tl_frame *frame, int64_t parameter, const int64_t *shape) {
    tl_slot *slot = &frame->slots[parameter];
    if (slot->storage == TL_SLOT_NEW && !slot->data)
        return allocate_result(frame, parameter, shape) == TL_OK ? slot->data : NULL;

    int32_t rank = slot->tensor.ndim;
    if (rank > 0 && memcmp(shape, slot->tensor.shape, (size_t)rank * sizeof *shape) != 0) {
        fail_argument(frame, parameter, TL_ERROR_ARGUMENT, "has shape %s, but must have shape %s",
                      tl_shape_format(rank, slot->tensor.shape).text,
                      tl_shape_format(rank, shape).text);
        return NULL;
    }
    if (!slot->data) stage_argument(frame, parameter);
    return slot->data;
}
