/* overlap.c: a tensor's bytes form nested blocks, which are compared from the outside in. */
#include "runtime/overlap.h"

#include "runtime/tensor.h"

#include <stdlib.h>

/* `count` copies, `step` bytes apart, of the level below; `span` bytes from first to last. */
typedef struct {
    int64_t step, count, span;
} Level;

typedef struct {
    int64_t start; /* the lowest address, from an origin that both footprints share */
    const Level *top;
} Footprint;

/* Sorts the axes by step, above levels[0], which is one element. */
static Footprint find_footprint(const tl_tensor *tensor, Level levels[TL_MAX_RANK + 1]) {
    int64_t size = tensor->dtype.bits / 8, start = 0;
    int depth = 0;
    levels[0] = (Level){.count = 1, .span = size};
    if (tl_tensor_is_row_major(tensor)) {
        levels[0].span = tl_tensor_bytes(tensor);
        return (Footprint){0, levels};
    }
    for (int32_t axis = 0; axis < tensor->ndim; axis++) {
        if (tensor->shape[axis] == 1) continue;
        Level level = {llabs(tensor->strides[axis]) * size, tensor->shape[axis], 0};
        if (tensor->strides[axis] < 0) start -= level.step * (level.count - 1);
        int place = ++depth;
        for (; place > 1 && levels[place - 1].step > level.step; place--)
            levels[place] = levels[place - 1];
        levels[place] = level;
    }
    for (int i = 1; i <= depth; i++)
        levels[i].span = levels[i - 1].span + levels[i].step * (levels[i].count - 1);
    return (Footprint){start, levels + depth};
}

bool tl_overlaps_itself(const tl_tensor *tensor) {
    Level levels[TL_MAX_RANK + 1];
    for (const Level *level = find_footprint(tensor, levels).top; level > levels; level--)
        if (level->step < level[-1].span) return true;
    return false;
}

static bool footprints_meet(Footprint a, Footprint b) {
    if (a.start >= b.start + b.top->span || b.start >= a.start + a.top->span) return false;
    if (a.top->step < b.top->step) return footprints_meet(b, a);
    if (a.top->step == 0) return true;
    for (int64_t i = b.start > a.start ? (b.start - a.start) / a.top->step : 0; i < a.top->count;
         i++) {
        Footprint part = {a.start + i * a.top->step, a.top - 1};
        if (part.start >= b.start + b.top->span) break;
        if (footprints_meet(part, b)) return true;
    }
    return false;
}

bool tl_tensors_overlap(const tl_tensor *first, const tl_tensor *second) {
    if (tl_element_count(first) == 0 || tl_element_count(second) == 0) return false;
    Level first_levels[TL_MAX_RANK + 1], second_levels[TL_MAX_RANK + 1];
    Footprint a = find_footprint(first, first_levels), b = find_footprint(second, second_levels);
    b.start += (intptr_t)((uintptr_t)tl_tensor_start(second) - (uintptr_t)tl_tensor_start(first));
    return footprints_meet(a, b);
}
