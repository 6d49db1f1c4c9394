/* array.h: the interpreter's tensors: reference-counted, and updated for the cost of a region. */
#ifndef TLC_ARRAY_H
#define TLC_ARRAY_H

#include "compiler/ir/scalar.h"

typedef struct {
    int64_t bytes, peak_bytes;
} Heap;

typedef struct {
    size_t rank;
    int64_t sizes[TL_MAX_RANK];
} Shape;

typedef struct Array Array;
typedef struct Watch Watch; /* of races.h */

struct Array {
    Heap *heap;
    int64_t references;
    Element element;
    Shape shape;
    int64_t count;
    char *data; /* use array_data() */
    bool owns_data;
    /* An update takes the data with it. This array is then `newer`, with `replaced` at `origin`. */
    Array *newer, *replaced;
    int64_t origin[TL_MAX_RANK];
    int64_t history_bytes; /* what older arrays hold to undo the updates that led here */
    Watch *watch;          /* passes on to each update */
};

/* The bytes of a tensor with no negative size, or -1 if they cannot be counted. */
int64_t shape_bytes(const Shape *shape, Element element);
/* Steps row-major to the next position; false after the last. */
bool shape_advance(const Shape *shape, int64_t *position);

/* Those that give a pointer give null when memory runs out. New data is all ones, so NaN. */
Array *array_new(Heap *heap, Element element, const Shape *shape);
Array *array_zeros(Heap *heap, Element element, const Shape *shape);
Array *array_view(Heap *heap, Element element, const Shape *shape, void *data);
Array *array_copy(Array *array);
char *array_data(Array *array);
/* The array whose own data holds this element, at the *position that it leaves. */
Array *array_holder(Array *array, int64_t *position);
/* A new array with the same elements, for the cost of an empty update. */
Array *array_successor(Array *array);
/* A new array that differs from `array` in one region, which is in range. */
Array *array_update(Array *array, const int64_t *origin, Array *region);

/* Rounds block floats in place, as the chip's host does: each run of 16 along the last axis shares
 * its largest exponent. Other elements stay as they are. */
void array_quantise(Array *array);

Array *array_retain(Array *array);
void array_release(Array *array);

#endif
