/* grid_races.c: catches two strands that share an element of a carried tensor, which one of them
 * writes, with no queue, send or semaphore to order them. It uses vector clocks. A strand starts a
 * new period only if it has touched such a tensor, so most exchanges pass a pointer that the other
 * side has already. */
#include "compiler/ir/grid.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct Clock {
    int64_t references;
    uint64_t serial, covers; /* its own number, and that of a clock that adds nothing to it */
    uint32_t periods[];
};

typedef struct Access Access;
struct Access {
    const Strand *strand;
    uint32_t period;
    const Node *statement;
    const Access *earlier; /* a read that is not ordered before this one */
};

struct Shadow {
    const Node *tensor;
    Shape shape;
    const Access **written, **read; /* by element; allocated on first use */
    const Access *last_read;        /* which the next element may be able to share */
};

Clock *clock_retain(Clock *clock) {
    if (clock) clock->references++;
    return clock;
}

void clock_release(Clock *clock) {
    if (clock && !--clock->references) free(clock);
}

/* Makes *clock one that nobody else holds. Gives false if memory runs out. */
static bool make_private(Grid *grid, Clock **clock) {
    size_t bytes = sizeof(Clock) + grid->strand_count * sizeof(uint32_t);
    if (!*clock || (*clock)->references > 1) {
        Clock *copy = calloc(1, bytes);
        if (!copy) {
            machine_fail(grid->m, "out of memory");
            return false;
        }
        if (*clock) memcpy(copy, *clock, bytes);
        clock_release(*clock);
        copy->references = 1;
        *clock = copy;
    }
    (*clock)->serial = ++grid->clock_count;
    return true;
}

Clock *clock_publish(Strand *s) {
    if (s->has_touched && make_private(s->grid, &s->clock)) s->clock->periods[strand_number(s)]++;
    s->has_touched = false;
    return clock_retain(s->clock);
}

void clock_merge(Grid *grid, Clock **into, Clock *other) {
    if (!other || other == *into || (*into && (*into)->covers == other->serial)) return;
    bool gains = !*into;
    bool keeps = false;
    for (size_t i = 0; *into && i < grid->strand_count; i++) {
        gains |= other->periods[i] > (*into)->periods[i];
        keeps |= other->periods[i] < (*into)->periods[i];
    }
    if (!keeps && (gains || other->serial > (*into)->serial)) {
        clock_release(*into);
        *into = clock_retain(other);
        return;
    }
    if (gains && !make_private(grid, into)) return;
    for (size_t i = 0; gains && i < grid->strand_count; i++)
        if (other->periods[i] > (*into)->periods[i]) (*into)->periods[i] = other->periods[i];
    (*into)->covers = other->serial;
}

void shadows_open(Grid *grid) {
    grid->shadows = arena_array(&grid->arena, grid->shadow_count, sizeof(Shadow));
    for (size_t i = 0; i < grid->shadow_count; i++) {
        const Node *tensor = grid->kernel->args[i]->args[0];
        grid->shadows[i] = (Shadow){tensor, .shape = evaluate_shape(grid->m, tensor)};
        grid->carried_bits |= tensor->variables;
    }
}

void shadows_close(Grid *grid) {
    for (size_t i = 0; i < grid->shadow_count; i++) {
        free((void *)grid->shadows[i].written);
        free((void *)grid->shadows[i].read);
    }
}

/* Null for a tensor that is not carried, or in a rehearsal too large to watch. */
static Shadow *shadow_of(const Strand *s, const Node *tensor) {
    enum { MOST_REHEARSED_ELEMENTS = 1 << 24 };
    for (size_t i = 0; i < s->grid->shadow_count; i++) {
        Shadow *shadow = &s->grid->shadows[i];
        if (shadow->tensor != tensor) continue;
        uint64_t count = (uint64_t)shape_bytes(&shadow->shape, TYPE_BOOL);
        return s->rehearsal && count > MOST_REHEARSED_ELEMENTS ? NULL : shadow;
    }
    return NULL;
}

static bool has_table(Strand *s, const Shadow *shadow, const Access ***table) {
    size_t count = (size_t)shape_bytes(&shadow->shape, TYPE_BOOL);
    if (!*table) *table = (const Access **)calloc(count + 1, sizeof(Access *));
    if (!*table) machine_fail(s->m, "out of memory");
    return *table != NULL;
}

static uint32_t periods_over(const Strand *s, const Strand *other) {
    return s->clock ? s->clock->periods[strand_number(other)] : 0;
}

static bool is_before(const Strand *s, const Access *access) {
    return !access || access->strand == s || access->period < periods_over(s, access->strand);
}

static Access *new_access(Strand *s, const Access *earlier) {
    Access *access = arena_alloc(&s->grid->arena, sizeof *access);
    *access = (Access){s, periods_over(s, s), s->m->statement, earlier};
    return access;
}

static void report_race(Strand *s, const Shadow *shadow, int64_t offset, const char *verb,
                        const Access *other, const char *other_verb) {
    Context *cx = s->m->cx;
    if (s->m->failed) return;
    const char *position = "";
    for (size_t axis = shadow->shape.rank; axis-- > 0; offset /= shadow->shape.sizes[axis])
        position = arena_format(&cx->arena, "%s%" PRId64 "%s", axis ? ", " : "",
                                offset % shadow->shape.sizes[axis], position);
    machine_fail(s->m, "race: this %s %s[%s], which %s %s, and nothing orders the two", verb,
                 shadow->tensor->text, position, strand_name(other->strand), other_verb);
    diag_note(
        &cx->diagnostics, other->statement->loc,
        "the other access is here; give each its own elements, or order them with a semaphore");
}

void note_write(Strand *s, const Node *tensor, const int64_t *origin, const Shape *region) {
    Shadow *shadow = shadow_of(s, tensor);
    if (!shadow || !shape_bytes(region, TYPE_BOOL) || !has_table(s, shadow, &shadow->written))
        return;
    const Access *access = new_access(s, NULL);
    s->has_touched = true;
    Shape rows = *region;
    int64_t length = rows.rank ? rows.sizes[rows.rank - 1] : 1;
    if (rows.rank) rows.sizes[rows.rank - 1] = 1;
    int64_t position[TL_MAX_RANK] = {0};
    do {
        int64_t start = 0;
        for (size_t axis = 0; axis < rows.rank; axis++)
            start = start * shadow->shape.sizes[axis] + origin[axis] + position[axis];
        for (int64_t at = start; at < start + length; at++) {
            if (!is_before(s, shadow->written[at]))
                report_race(s, shadow, at, "writes", shadow->written[at], "also writes");
            shadow->written[at] = access;
            for (const Access *read = shadow->read ? shadow->read[at] : NULL; read;
                 read = read->earlier)
                if (!is_before(s, read)) report_race(s, shadow, at, "writes", read, "reads");
            if (shadow->read) shadow->read[at] = NULL;
        }
    } while (shape_advance(&rows, position));
}

static void note_read(Strand *s, Shadow *shadow, int64_t at) {
    if (!has_table(s, shadow, &shadow->read)) return;
    if (shadow->written && !is_before(s, shadow->written[at]))
        report_race(s, shadow, at, "reads", shadow->written[at], "writes");
    s->has_touched = true;
    const Access *earlier = shadow->read[at];
    while (earlier && is_before(s, earlier)) earlier = earlier->earlier;
    const Access *last = shadow->last_read;
    if (!last || last->strand != s || last->period != periods_over(s, s) ||
        last->statement != s->m->statement || last->earlier != earlier)
        shadow->last_read = new_access(s, earlier);
    shadow->read[at] = shadow->last_read;
}

static void note_element(Strand *s, const Node *at) {
    Shadow *shadow = shadow_of(s, at->args[0]);
    int64_t offset = 0;
    for (size_t axis = 0; shadow && axis < shadow->shape.rank; axis++) {
        if (!is_known(s, at->args[axis + 1])) return;
        int64_t index = evaluate_index(s->m, at->args[axis + 1]);
        if (index < 0 || index >= shadow->shape.sizes[axis]) return;
        offset = offset * shadow->shape.sizes[axis] + index;
    }
    if (shadow) note_read(s, shadow, offset);
}

static bool reads_carried(const Strand *s, Node *value) {
    for (size_t i = 0; (value->variables & s->grid->carried_bits) && i < s->grid->shadow_count; i++)
        if (ir_mentions(s->m->cx, value, s->grid->shadows[i].tensor)) return true;
    return false;
}

static void note_map(Strand *s, Node *map) {
    Machine *m = s->m;
    if (!is_known(s, map->type)) return;
    Shape shape = evaluate_shape(m, map);
    int64_t position[TL_MAX_RANK] = {0};
    for (bool more = shape_bytes(&shape, TYPE_BOOL) > 0; more && !m->failed;
         more = shape_advance(&shape, position)) {
        for (size_t axis = 0; axis < shape.rank; axis++)
            m->slots[map->args[axis]->args[0]->id].scalar.i = position[axis];
        m->epoch++;
        note_reads(s, ir_last(map));
    }
}

void note_reads(Strand *s, Node *value) {
    if (value->op == OP_VAR || !reads_carried(s, value)) return;
    if (value->op == OP_MAP) {
        note_map(s, value);
    } else if (value->op == OP_SELECT || value->op == OP_BRANCH) {
        note_reads(s, value->args[0]);
        if (is_known(s, value->args[0]))
            note_reads(s, value->args[evaluate(s->m, value->args[0], 0).i ? 1 : 2]);
    } else {
        for (size_t i = 0; i < value->count; i++) note_reads(s, value->args[i]);
        if (value->op == OP_AT) note_element(s, value);
    }
}
