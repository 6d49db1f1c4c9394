#include "compiler/ir/array.h"

#include <stdlib.h>
#include <string.h>

int64_t shape_bytes(const Shape *shape, Element element) {
    int64_t bytes = element_bytes(element);
    bool overflows = false;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        if (shape->sizes[axis] == 0) return 0;
        overflows |=
            shape->sizes[axis] < 0 || __builtin_mul_overflow(bytes, shape->sizes[axis], &bytes);
    }
    return overflows ? -1 : bytes;
}

bool shape_advance(const Shape *shape, int64_t *position) {
    for (size_t axis = shape->rank; axis-- > 0;) {
        if (++position[axis] < shape->sizes[axis]) return true;
        position[axis] = 0;
    }
    return false;
}

static int64_t bytes_of(const Array *array) { return array->count * element_bytes(array->element); }

Array *array_view(Heap *heap, Element element, const Shape *shape, void *data) {
    int64_t bytes = shape_bytes(shape, element);
    Array *array = bytes < 0 ? NULL : malloc(sizeof *array);
    if (array)
        *array = (Array){.heap = heap,
                         .references = 1,
                         .element = element,
                         .shape = *shape,
                         .count = bytes / element_bytes(element),
                         .data = data};
    return array;
}

static bool allocate_data(Array *array) {
    array->data = malloc((size_t)bytes_of(array) + 1);
    array->owns_data = array->data != NULL;
    if (!array->data) return false;
    memset(array->data, 0xff, (size_t)bytes_of(array));
    Heap *heap = array->heap;
    heap->bytes += bytes_of(array);
    if (heap->bytes > heap->peak_bytes) heap->peak_bytes = heap->bytes;
    return true;
}

Array *array_new(Heap *heap, Element element, const Shape *shape) {
    Array *array = array_view(heap, element, shape, NULL);
    if (array && allocate_data(array)) return array;
    free(array);
    return NULL;
}

Array *array_zeros(Heap *heap, Element element, const Shape *shape) {
    Array *array = array_new(heap, element, shape);
    if (array) memset(array->data, 0, (size_t)bytes_of(array));
    return array;
}

Array *array_retain(Array *array) {
    if (array) array->references++;
    return array;
}

void array_release(Array *array) {
    while (array && --array->references == 0) {
        Array *newer = array->newer;
        if (array->owns_data) {
            array->heap->bytes -= bytes_of(array);
            free(array->data);
        }
        array_release(array->replaced);
        free(array);
        array = newer;
    }
}

static void copy_region(const Array *whole, char *data, const int64_t *origin, const Array *region,
                        bool into_whole) {
    if (region->count == 0) return;
    Shape rows = region->shape;
    int64_t element = element_bytes(whole->element);
    int64_t row_bytes = element * (rows.rank ? rows.sizes[rows.rank - 1] : 1);
    if (rows.rank) rows.sizes[rows.rank - 1] = 1;
    int64_t position[TL_MAX_RANK] = {0};
    char *row = region->data;
    do {
        int64_t offset = 0;
        for (size_t axis = 0; axis < rows.rank; axis++)
            offset = offset * whole->shape.sizes[axis] + origin[axis] + position[axis];
        char *inside = data + offset * element;
        memcpy(into_whole ? inside : row, into_whole ? row : inside, (size_t)row_bytes);
        row += row_bytes;
    } while (shape_advance(&rows, position));
}

/* Undoes the updates on a copy, newest first. */
static bool restore(Array *array) {
    size_t count = 0;
    const Array *newest = array;
    for (; newest->newer; newest = newest->newer) count++;
    const Array **versions = (const Array **)calloc(count + 1, sizeof(Array *));
    if (!versions || !allocate_data(array)) {
        free((void *)versions);
        return false;
    }
    memcpy(array->data, newest->data, (size_t)bytes_of(array));
    versions[0] = array;
    for (size_t i = 1; i < count; i++) versions[i] = versions[i - 1]->newer;
    while (count-- > 0)
        copy_region(array, array->data, versions[count]->origin, versions[count]->replaced, true);
    free((void *)versions);
    array_release(array->newer);
    array_release(array->replaced);
    array->newer = array->replaced = NULL;
    return true;
}

char *array_data(Array *array) { return !array->newer || restore(array) ? array->data : NULL; }

Array *array_copy(Array *array) {
    Array *copy = array_data(array) ? array_new(array->heap, array->element, &array->shape) : NULL;
    if (copy && copy->count) memcpy(copy->data, array->data, (size_t)bytes_of(array));
    return copy;
}

/* Where an element lies in the region that the next update replaced, or -1. */
static int64_t position_in_replaced(const Array *array, int64_t position) {
    const Shape *region = &array->replaced->shape;
    int64_t inside = 0;
    int64_t stride = 1;
    for (size_t axis = region->rank; axis-- > 0; position /= array->shape.sizes[axis]) {
        int64_t index = position % array->shape.sizes[axis] - array->origin[axis];
        if (index < 0 || index >= region->sizes[axis]) return -1;
        inside += index * stride;
        stride *= region->sizes[axis];
    }
    return inside;
}

/* A loop may read the version that it has just updated, and must not pay for a copy each time. */
Array *array_holder(Array *array, int64_t *position) {
    enum { LONGEST_SEARCH = 8 };
    Array *version = array;
    for (int step = 0; version->newer; step++, version = version->newer) {
        if (step == LONGEST_SEARCH) return restore(array) ? array : NULL;
        int64_t inside = position_in_replaced(version, *position);
        if (inside < 0) continue;
        *position = inside;
        return version->replaced;
    }
    return version;
}

/* Moves the data on to a new array. Past a point a plain copy is smaller than the history. */
static Array *next_version(Array *array, const int64_t *origin, const Shape *region) {
    int64_t history_bytes =
        array->history_bytes + shape_bytes(region, array->element) + (int64_t)(2 * sizeof *array);
    if (!array->owns_data || history_bytes > 2 * bytes_of(array)) return array_copy(array);
    Array *replaced = array_new(array->heap, array->element, region);
    Array *next =
        replaced ? array_view(array->heap, array->element, &array->shape, array->data) : NULL;
    if (!next) {
        array_release(replaced);
        return NULL;
    }
    copy_region(array, array->data, origin, replaced, false);
    next->owns_data = true;
    next->history_bytes = history_bytes;
    array->data = NULL;
    array->owns_data = false;
    array->newer = array_retain(next);
    array->replaced = replaced;
    memcpy(array->origin, origin, array->shape.rank * sizeof *origin);
    return next;
}

Array *array_successor(Array *array) {
    static const int64_t origin[TL_MAX_RANK] = {0};
    if (!array->shape.rank) return array_copy(array);
    return array_data(array) ? next_version(array, origin, &(Shape){.rank = array->shape.rank})
                             : NULL;
}

Array *array_update(Array *array, const int64_t *origin, Array *region) {
    if (!array_data(array) || !array_data(region)) return NULL;
    Array *next = array == region ? array_copy(array) : next_version(array, origin, &region->shape);
    if (!next) return NULL;
    copy_region(next, next->data, origin, region, true);
    next->watch = array->watch;
    return next;
}
