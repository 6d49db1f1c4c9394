#include "compiler/ir/races.h"

#include "runtime/tensor.h"

#include <inttypes.h>
#include <stdlib.h>

/* One for each carried tensor, used again whenever its loop starts. Iterations are numbered on
 * through all those starts, so old stamps need no clearing. */
struct Watch {
    const Node *loop, *variable;
    Watch *outer; /* of the same tensor, in a parallel loop further out */
    Watch *next;  /* of all */
    int64_t first_iteration, iteration;
    int64_t *stamps; /* twice an iteration, plus 1 if it wrote */
    int64_t capacity;
};

static const Node *loop_index(const Node *loop, size_t level) {
    return loop->args[ir_run_length(loop, 0, OP_CARRY) + level]->args[0];
}

/* Finds an iteration's indices by counting through the nest again. The run is over by now. */
static bool seek_iteration(Machine *m, const Node *loop, size_t level, int64_t *remaining) {
    if (ir_run_length(loop, 0, OP_CARRY) + level + 1 == loop->count) return (*remaining)-- == 0;
    const Node *index = loop_index(loop, level);
    int64_t end = evaluate_index(m, range_end(index));
    int64_t step = evaluate_index(m, range_step(index));
    for (int64_t i = evaluate_index(m, range_first(index)); i < end && step > 0;) {
        m->slots[index->id].scalar.i = i;
        m->epoch++;
        if (seek_iteration(m, loop, level + 1, remaining)) return true;
        if (__builtin_add_overflow(i, step, &i)) break;
    }
    return false;
}

/* Such as "i = 3, j = 64". */
static const char *describe_iteration(Machine *m, const Node *loop) {
    Text text = {.arena = &m->cx->arena};
    for (size_t level = 0; ir_run_length(loop, 0, OP_CARRY) + level + 1 < loop->count; level++) {
        const Node *index = loop_index(loop, level);
        text_format(&text, "%s%s = %" PRId64, level ? ", " : "", index->text,
                    m->slots[index->id].scalar.i);
    }
    return text_string(&text);
}

static void report(Machine *m, const Watch *watch, const Shape *shape, int64_t position,
                   bool writes) {
    int64_t stamp = watch->stamps[position];
    int64_t indices[TL_MAX_RANK] = {0};
    for (size_t axis = shape->rank; axis-- > 0; position /= shape->sizes[axis])
        indices[axis] = position % shape->sizes[axis];
    const char *later = describe_iteration(m, watch->loop);
    int64_t remaining = stamp / 2 - watch->first_iteration;
    m->unused_depth++;
    seek_iteration(m, watch->loop, 0, &remaining);
    m->unused_depth--;
    const char *earlier = describe_iteration(m, watch->loop);
    machine_fail(
        m, "the iterations of a parallel loop must be independent, but (%s) %s %s%s, which (%s) %s",
        later, writes ? "writes" : "reads", watch->variable->text,
        shape->rank ? tl_shape_format((int32_t)shape->rank, indices).text : "", earlier,
        stamp % 2 ? "writes" : "reads");
    if (watch->loop->loc.source)
        diag_note(&m->cx->diagnostics, watch->loop->loc, "the parallel loop is here");
}

static void touch(Machine *m, const Array *array, int64_t position, bool writes) {
    for (Watch *watch = array->watch; watch && !m->failed; watch = watch->outer) {
        int64_t *stamp = &watch->stamps[position];
        bool is_fresh = *stamp / 2 < watch->first_iteration;
        if (!is_fresh && *stamp / 2 != watch->iteration && (writes || *stamp % 2))
            report(m, watch, &array->shape, position, writes);
        else if (is_fresh || writes)
            *stamp = 2 * watch->iteration + writes;
    }
}

void races_read(Machine *m, const Array *array, int64_t position) {
    if (!m->unused_depth) touch(m, array, position, false);
}

void races_write(Machine *m, const Array *array, const int64_t *origin, const Shape *region) {
    int64_t inside[TL_MAX_RANK] = {0};
    for (bool more = shape_bytes(region, TYPE_BOOL) > 0; more && !m->failed;
         more = shape_advance(region, inside)) {
        int64_t position = 0;
        for (size_t axis = 0; axis < region->rank; axis++)
            position = position * array->shape.sizes[axis] + origin[axis] + inside[axis];
        touch(m, array, position, true);
    }
}

static void watch_variable(Machine *m, const Node *loop, const Node *variable) {
    Slot *slot = &m->slots[variable->id];
    if (!slot->watch) {
        slot->watch = arena_alloc(&m->cx->arena, sizeof(Watch));
        *slot->watch = (Watch){.variable = variable, .next = m->watches};
        m->watches = slot->watch;
    }
    Watch *watch = slot->watch;
    if (watch->capacity < slot->array->count) {
        free(watch->stamps);
        watch->stamps = calloc((size_t)slot->array->count, sizeof *watch->stamps);
        watch->capacity = watch->stamps ? slot->array->count : 0;
    }
    /* A version of its own, since the value from before the loop may be read freely. */
    Array *version = watch->capacity < slot->array->count ? NULL : array_successor(slot->array);
    machine_allocated(m, version);
    if (!version) return;
    watch->loop = loop;
    watch->outer = slot->array->watch;
    watch->first_iteration = watch->iteration + 1;
    version->watch = watch;
    array_release(slot->array);
    slot->array = version;
}

void races_begin(Machine *m, const Node *loop) {
    for (size_t i = 0; loop->args[i]->op == OP_CARRY && !m->failed; i++)
        if (is_tensor(loop->args[i]->args[0])) watch_variable(m, loop, loop->args[i]->args[0]);
}

void races_next_iteration(Machine *m, const Node *loop) {
    for (size_t i = 0; loop->args[i]->op == OP_CARRY; i++) {
        Watch *watch = m->slots[loop->args[i]->args[0]->id].watch;
        if (watch) watch->iteration++;
    }
}

void races_end(Machine *m, const Node *loop) {
    for (size_t i = 0; loop->args[i]->op == OP_CARRY && !m->failed; i++) {
        const Slot *slot = &m->slots[loop->args[i]->args[0]->id];
        if (slot->watch && slot->array->watch == slot->watch)
            slot->array->watch = slot->watch->outer;
    }
}

void races_close(Machine *m) {
    for (Watch *watch = m->watches; watch; watch = watch->next) free(watch->stamps);
}
