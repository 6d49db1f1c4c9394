/* tensor.h: sizes and layouts of tensors. */
#ifndef TL_TENSOR_H
#define TL_TENSOR_H

#include "tl.h"

static inline bool tl_dtype_equals(tl_dtype a, tl_dtype b) {
    return a.code == b.code && a.bits == b.bits;
}

static inline bool tl_dtype_is_float(tl_dtype dtype) {
    return dtype.code != TL_INT && dtype.code != TL_UINT && dtype.code != TL_BOOL &&
           dtype.code != TL_STRING;
}

/* The size of row-major data, or -1 if an extent is negative or the whole is too large. */
int64_t tl_shape_bytes(tl_dtype dtype, int32_t ndim, const int64_t *shape);

typedef struct {
    char text[TL_MAX_RANK * sizeof "-9223372036854775808, " + sizeof "[]"];
} tl_shape_text;

/* Spells a shape of at most TL_MAX_RANK axes as "[2, 3]". */
tl_shape_text tl_shape_format(int32_t ndim, const int64_t *shape);

/* Null if a tensor is safe to read; else its flaw, as words that follow its name. */
const char *tl_tensor_flaw(const tl_tensor *tensor);

/* The functions below take a tensor without a flaw. */

static inline char *tl_tensor_start(const tl_tensor *tensor) {
    return tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
}

static inline int64_t tl_tensor_bytes(const tl_tensor *tensor) {
    return tl_element_count(tensor) * (tensor->dtype.bits / 8);
}

bool tl_tensor_is_row_major(const tl_tensor *tensor);

/* Copies between a tensor of any layout and row-major data. */
void tl_tensor_gather(const tl_tensor *tensor, void *dense);
void tl_tensor_scatter(const tl_tensor *tensor, const void *dense);

#endif
