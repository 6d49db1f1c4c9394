/* tensor.c: allocating, validating and copying tensors. */
#include "runtime/tensor.h"

#include "runtime/error.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* An allocated tensor is one block: its shape, then its data, with an element 0 even if empty. */
enum { SHAPE_BYTES = TL_MAX_RANK * sizeof(int64_t) };
_Static_assert(SHAPE_BYTES % TL_ALIGNMENT == 0, "the data after the shape must stay aligned");

int64_t tl_shape_bytes(tl_dtype dtype, int32_t ndim, const int64_t *shape) {
    /* An empty tensor's other extents count too, since they still make its strides. */
    int64_t bytes = dtype.bits / 8;
    bool empty = false;
    for (int32_t axis = 0; axis < ndim; axis++) {
        if (shape[axis] == 0)
            empty = true;
        else
            bytes = tl_size_product(bytes, shape[axis]);
    }
    return empty && bytes > 0 ? 0 : bytes;
}

tl_shape_text tl_shape_format(int32_t ndim, const int64_t *shape) {
    tl_shape_text result = {"["};
    size_t length = 1;
    for (int32_t axis = 0; axis < ndim; axis++)
        length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%" PRId64,
                                   axis ? ", " : "", shape[axis]);
    result.text[length] = ']';
    return result;
}

static const char *shape_flaw(tl_dtype dtype, int32_t ndim, const int64_t *shape) {
    if (ndim < 0 || ndim > TL_MAX_RANK) return "has a rank outside 0 to 8";
    if (ndim > 0 && !shape) return "has a null shape";
    for (int32_t axis = 0; axis < ndim; axis++)
        if (shape[axis] < 0) return "has a negative size";
    return tl_shape_bytes(dtype, ndim, shape) < 0 ? "is too large to address" : NULL;
}

static bool strides_overflow(const tl_tensor *tensor) {
    int64_t limit = TL_MAX_BYTES / TL_MAX_RANK / (tensor->dtype.bits / 8);
    for (int32_t axis = 0; axis < tensor->ndim; axis++) {
        if (tensor->shape[axis] == 1) continue;
        int64_t longest = limit / (tensor->shape[axis] - 1);
        if (tensor->strides[axis] > longest || tensor->strides[axis] < -longest) return true;
    }
    return false;
}

const char *tl_tensor_flaw(const tl_tensor *tensor) {
    if (!tensor) return "is a null pointer";
    if (tensor->device.type != TL_CPU) return "is not in CPU memory (device.type is not TL_CPU)";
    if (!tl_dtype_name(tensor->dtype) || tensor->dtype.code == TL_STRING)
        return "has an unknown element type";
    const char *flaw = shape_flaw(tensor->dtype, tensor->ndim, tensor->shape);
    if (flaw || tl_element_count(tensor) == 0) return flaw;
    if (!tensor->data) return "has null data";
    if (tensor->byte_offset > TL_MAX_BYTES) return "has a byte offset too large to address";
    return tensor->strides && strides_overflow(tensor) ? "has strides too large to address" : NULL;
}

int tl_alloc(tl_tensor *tensor, tl_dtype dtype, int32_t ndim, const int64_t *shape) {
    const char *flaw = !tensor                 ? "is a null pointer"
                       : !tl_dtype_name(dtype) ? "has an unknown element type"
                                               : shape_flaw(dtype, ndim, shape);
    if (flaw) return tl_fail(TL_ERROR_ARGUMENT, "tl_alloc: error: the tensor %s", flaw);

    int64_t bytes = tl_shape_bytes(dtype, ndim, shape);
    int64_t *block = tl_memory_allocate(SHAPE_BYTES + (bytes ? bytes : TL_ALIGNMENT));
    if (!block)
        return tl_fail(TL_ERROR_MEMORY, "tl_alloc: error: out of memory for %" PRId64 " bytes",
                       bytes);
    for (int32_t axis = 0; axis < ndim; axis++) block[axis] = shape[axis];
    *tensor = (tl_tensor){.data = block + TL_MAX_RANK,
                          .device = {TL_CPU, 0},
                          .ndim = ndim,
                          .dtype = dtype,
                          .shape = block};
    return TL_OK;
}

void tl_free(tl_tensor *tensor) {
    if (!tensor) return;
    if (tensor->data) tl_memory_release((char *)tensor->data - SHAPE_BYTES);
    *tensor = (tl_tensor){0};
}

int64_t tl_element_count(const tl_tensor *tensor) {
    int64_t count = 1;
    for (int32_t axis = 0; axis < tensor->ndim; axis++) count *= tensor->shape[axis];
    return count;
}

/* The axes from the returned one on are row-major, and together span *elements. */
static int32_t first_dense_axis(const tl_tensor *tensor, int64_t *elements) {
    int32_t axis = tensor->ndim;
    for (*elements = 1; axis > 0; axis--) {
        int64_t extent = tensor->shape[axis - 1];
        if (tensor->strides && extent != 1 && tensor->strides[axis - 1] != *elements) break;
        *elements *= extent;
    }
    return axis;
}

bool tl_tensor_is_row_major(const tl_tensor *tensor) {
    int64_t elements;
    return !tensor->strides || first_dense_axis(tensor, &elements) == 0 ||
           tl_element_count(tensor) == 0;
}

static inline void copy_each(char *to, int64_t to_step, const char *from, int64_t from_step,
                             int64_t count, size_t size) {
    for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, size);
}

static void copy_runs(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                      int64_t size) {
    switch (size) {
    case 1: copy_each(to, to_step, from, from_step, count, 1); break;
    case 2: copy_each(to, to_step, from, from_step, count, 2); break;
    case 4: copy_each(to, to_step, from, from_step, count, 4); break;
    case 8: copy_each(to, to_step, from, from_step, count, 8); break;
    default: copy_each(to, to_step, from, from_step, count, (size_t)size); break;
    }
}

static void copy_tensor(const tl_tensor *tensor, char *dense, bool to_dense) {
    int64_t total = tl_element_count(tensor), size = tensor->dtype.bits / 8, run;
    if (total == 0) return;
    int32_t inner = first_dense_axis(tensor, &run) - 1;
    int64_t count = inner < 0 ? 1 : tensor->shape[inner];
    int64_t step = inner < 0 ? 0 : tensor->strides[inner] * size;

    for (int64_t row = 0; row < total / (run * count); row++) {
        char *strided = tl_tensor_start(tensor), *packed = dense + row * count * run * size;
        for (int64_t axis = inner - 1, rest = row; axis >= 0; axis--) {
            strided += rest % tensor->shape[axis] * tensor->strides[axis] * size;
            rest /= tensor->shape[axis];
        }
        if (to_dense)
            copy_runs(packed, run * size, strided, step, count, run * size);
        else
            copy_runs(strided, step, packed, run * size, count, run * size);
    }
}

void tl_tensor_gather(const tl_tensor *tensor, void *dense) { copy_tensor(tensor, dense, true); }

void tl_tensor_scatter(const tl_tensor *tensor, const void *dense) {
    copy_tensor(tensor, (char *)dense, false);
}
