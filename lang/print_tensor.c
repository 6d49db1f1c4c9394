/* print_tensor.c: reads as slices, spans and broadcasts.
 *   over i in 0..m.len and j:   (at x h (add m i))   is   x[h, m, new] */
#include "compiler/ir/algebra.h"
#include "lang/printer.h"

#include <string.h>

static void spell_field(Printer *p, Node *index, const Node *span, const char *field) {
    const char *text = arena_format(p->arena, "%s.%s", slot_of(p, span)->name, field);
    map_put(p->cx, &p->spelled, index, name_phrase(p, text, span));
}

void declare_span(Printer *p, Node *start) {
    Node *length = ir_span_length(p->cx, start);
    spell_field(p, start, start, "start");
    if (length->op != OP_MIN) return;
    Node *end = ir_variable(p->cx, "end", start->type);
    spell_field(p, length, start, "len");
    spell_field(p, end, start, "end");
    map_put(p->cx, &p->spans, length, start);
    map_put(p->cx, &p->ends, start, end);
}

static bool is_sum(const Node *node) {
    return (node->op == OP_ADD || node->op == OP_SUB) && is_index(node);
}

static Node *with_end_of(Printer *p, Node *index, Node *term) {
    Context *cx = p->cx;
    if (is_sum(term) && term->weight < UINT16_MAX)
        return with_end_of(p, with_end_of(p, index, term->args[0]), term->args[1]);
    Node *start = map_get(&p->spans, term);
    if (!start) return index;
    Node *rest = index_sub(cx, index, index_add(cx, start, term));
    bool is_shorter =
        rest->weight + term->weight < index->weight + 1 && !ir_mentions(cx, rest, start);
    return is_shorter ? index_add(cx, map_get(&p->ends, start), rest) : index;
}

Node *with_span_ends(Printer *p, Node *index) {
    return is_sum(index) ? with_end_of(p, index, index) : index;
}

static bool is_span(Printer *p, Node *start, Node *length) {
    return is_loop_variable(start) && map_get(&p->spelled, start) &&
           ir_span_length(p->cx, start) == length;
}

Phrase *slice_phrase(Printer *p, Node *start, Node *length, Node *size) {
    if (is_span(p, start, length)) return name_phrase(p, slot_of(p, start)->name, start);
    Node *end = index_add(p->cx, start, length);
    if (is_integer_constant(start, 0) && end == size) return WORD(p, ":");
    return FORM(p, "$:$", index_phrase(p, start), index_phrase(p, end));
}

Phrase *subscripted_phrase(Printer *p, Phrase *tensor, Phrases subscripts, Phrase shape) {
    for (size_t i = 0; i < subscripts.count; i++) {
        /* Alone, a parameter of this name would read as a new axis. */
        Phrase *subscript = subscripts.items[i];
        if (subscript->variable && !strcmp(subscript->form, "new"))
            subscripts.items[i] = FORM(p, "$ + 0", subscript);
    }
    while (subscripts.count && subscripts.items[subscripts.count - 1] == WORD(p, ":"))
        subscripts.count--;
    if (!subscripts.count) {
        Phrase whole = *tensor;
        whole.axes = shape.axes;
        return phrase_make(p->book, whole);
    }
    return phrase_make(p->book,
                       (Phrase){"$[$]", PARTS(tensor, phrase_join(p->book, ",\n", subscripts)),
                                BINDS_ATOM, BINDS_ATOM, .element = tensor->element,
                                .rank = shape.rank, .axes = shape.axes});
}

void add_axis(Printer *p, Axes *axes, Node *index) {
    axes->indices[axes->rank++] = index;
    if (index) axes->may_be_empty |= !is_known_le(p, ir_index(p->cx, 1), range_end(index));
}

Axes used_axes(Printer *p, const Axes *axes, Node *value) {
    Axes used = {.may_be_empty = axes->may_be_empty};
    for (size_t i = 0; i < axes->rank; i++)
        if (axes->indices[i] && ir_mentions(p->cx, value, axes->indices[i]))
            used.indices[used.rank++] = axes->indices[i];
    return used;
}

enum { NO_AXIS = -1 };

/* How a read runs along each axis of its tensor. */
typedef struct {
    int along[TL_MAX_RANK]; /* a position among the axes that are printed over */
    Node *start[TL_MAX_RANK];
    size_t rank;
} Walk;

static bool find_walk(Printer *p, const Axes *axes, const Node *read, Walk *walk) {
    walk->rank = read->count - 1;
    for (size_t axis = 0; axis < walk->rank; axis++) {
        Node *subscript = read->args[axis + 1];
        walk->along[axis] = NO_AXIS;
        walk->start[axis] = subscript;
        for (size_t i = 0; i < axes->rank; i++) {
            Node *index = axes->indices[i];
            if (!index || !ir_mentions(p->cx, subscript, index)) continue;
            walk->start[axis] = index_sub(p->cx, subscript, index);
            if (walk->along[axis] != NO_AXIS || ir_mentions(p->cx, walk->start[axis], index))
                return false;
            walk->along[axis] = (int)i;
        }
    }
    return true;
}

static Node *run_length(const Axes *axes, const Walk *walk, size_t axis) {
    return walk->along[axis] == NO_AXIS ? NULL : range_end(axes->indices[walk->along[axis]]);
}

static bool cannot_fail(Printer *p, const Axes *axes, const Node *read, const Walk *walk) {
    for (size_t axis = 0; axis < walk->rank; axis++) {
        Node *start = walk->start[axis];
        if (ir_contains(p->cx, start, OP_AT) ||
            !is_within(p, start, run_length(axes, walk, axis), size_of(read->args[0], axis)))
            return false;
    }
    return true;
}

/* Swaps the last two axes if the read has them the other way round. */
static bool untranspose(Walk *walk, Axes *axes) {
    int last = (int)axes->rank - 1;
    int *previous = NULL;
    for (size_t axis = 0; axis < walk->rank; axis++) {
        int *along = &walk->along[axis];
        if (*along == last) previous = along;
        if (!previous || last < 1 || *along != last - 1) continue;
        Node *index = axes->indices[last];
        axes->indices[last] = axes->indices[last - 1];
        axes->indices[last - 1] = index;
        *previous = last - 1;
        *along = last;
        return true;
    }
    return false;
}

static int next_along(const Walk *walk, size_t axis, int otherwise) {
    while (axis < walk->rank && walk->along[axis] == NO_AXIS) axis++;
    return axis < walk->rank ? walk->along[axis] : otherwise;
}

/* An axis of size 1 broadcasts as it is, where it stands for one that the read does not use. */
static Phrase *sliced(Printer *p, const Axes *axes, Node *tensor, const Walk *walk) {
    int rank = (int)axes->rank;
    int next = next_along(walk, 0, rank);
    for (size_t axis = 0; next && axis < walk->rank && walk->along[axis] == NO_AXIS; axis++)
        next -= is_integer_constant(size_of(tensor, axis), 1) &&
                is_integer_constant(walk->start[axis], 0);
    Phrase shape = {.rank = (unsigned)(rank - next)};
    Phrases subscripts = {0};
    for (size_t axis = 0; axis < walk->rank; axis++) {
        Node *size = size_of(tensor, axis);
        int along = walk->along[axis];
        if (along == NO_AXIS) {
            bool is_kept = is_integer_constant(size, 1) &&
                           is_integer_constant(walk->start[axis], 0) &&
                           next < next_along(walk, axis, rank);
            next += is_kept;
            LIST_PUSH(p->arena, &subscripts,
                      is_kept ? WORD(p, ":") : index_phrase(p, walk->start[axis]));
            continue;
        }
        if (along < next) return NULL;
        for (; next < along; next++) LIST_PUSH(p->arena, &subscripts, WORD(p, "new"));
        LIST_PUSH(p->arena, &subscripts,
                  slice_phrase(p, walk->start[axis], run_length(axes, walk, axis), size));
        shape.axes |= 1U << (rank - ++next);
    }
    for (; next < rank; next++) LIST_PUSH(p->arena, &subscripts, WORD(p, "new"));
    return subscripted_phrase(p, value_phrase(p, NULL, tensor), subscripts, shape);
}

static Phrase *element_read(Printer *p, const Node *read) {
    Phrases subscripts = {0};
    for (size_t i = 1; i < read->count; i++)
        LIST_PUSH(p->arena, &subscripts, index_phrase(p, read->args[i]));
    return subscripted_phrase(p, value_phrase(p, NULL, read->args[0]), subscripts, (Phrase){0});
}

Phrase *read_phrase(Printer *p, Axes *axes, Node *read) {
    if (!axes) return element_read(p, read);
    Walk walk;
    if (!find_walk(p, axes, read, &walk)) return NULL;
    if (axes->may_be_empty && !cannot_fail(p, axes, read, &walk)) return NULL;
    Axes order = *axes;
    bool is_transposed = untranspose(&walk, &order);
    if (is_transposed && is_hidden(p, "transpose")) return NULL;
    Phrase *slice = sliced(p, &order, read->args[0], &walk);
    if (!slice || !is_transposed) return slice;
    return phrase_make(p->book,
                       (Phrase){"transpose($)", PARTS(slice), BINDS_ATOM, .element = slice->element,
                                .rank = slice->rank, .axes = slice->axes});
}

Phrase *spread_phrase(Printer *p, const Axes *axes, const Axes *used, Phrase *tensor) {
    if (!tensor || !used->rank) return tensor;
    Phrases subscripts = {0};
    Phrase shape = {0};
    for (size_t i = 0, next = 0; i < axes->rank; i++) {
        bool is_used = next < used->rank && axes->indices[i] == used->indices[next];
        next += is_used;
        if (!next) continue;
        LIST_PUSH(p->arena, &subscripts, WORD(p, is_used ? ":" : "new"));
        shape.rank++;
        shape.axes = (shape.axes << 1) | is_used;
    }
    return subscripted_phrase(p, tensor, subscripts, shape);
}

Phrase *spread_afterwards(Printer *p, Axes *axes, Node *value) {
    int64_t kept = 0;
    for (size_t i = 0; i < axes->rank; i++)
        kept = (2 * kept) + (axes->indices[i] && ir_mentions(p->cx, value, axes->indices[i]));
    if (!(kept & (kept + 1))) return NULL;
    Axes *used = map_get(&axes->subsets, ir_index(p->cx, kept));
    if (!used) {
        used = arena_alloc(p->arena, sizeof *used);
        *used = used_axes(p, axes, value);
        map_put(p->cx, &axes->subsets, ir_index(p->cx, kept), used);
    }
    return spread_phrase(p, axes, used, value_phrase(p, used, value));
}

Phrase *iota_phrase(Printer *p, Axes *axes, Node *index) {
    if (index->op != OP_VAR && index->op != OP_ADD) return NULL;
    for (size_t i = 0; i < axes->rank; i++) {
        Node *own = axes->indices[i];
        if (!own || !ir_mentions(p->cx, index, own)) continue;
        Node *length = range_end(own);
        Node *start = index_sub(p->cx, index, own);
        if (index != own && !is_span(p, start, length)) return NULL;
        need_function(p, "iota");
        if (!is_known_le(p, ir_index(p->cx, 0), length))
            length = index_max(p->cx, length, ir_index(p->cx, 0));
        Phrase *count = index == own ? index_phrase(p, length) : WORD(p, slot_of(p, start)->name);
        Phrase *iota = phrase_make(p->book, (Phrase){"iota($)", PARTS(count), BINDS_ATOM,
                                                     .element = TYPE_I64, .rank = 1, .axes = 1});
        return spread_phrase(p, axes, &(Axes){.indices = {own}, .rank = 1}, iota);
    }
    return NULL;
}

typedef struct {
    Node *index;
    size_t agreeing, others;
} Uses;

static bool count_uses(void *state, Node *node) {
    Uses *uses = state;
    for (size_t axis = 0; node->op == OP_AT && axis + 1 < node->count; axis++) {
        const Node *subscript = node->args[axis + 1];
        if (subscript != uses->index) continue;
        bool agrees = size_of(node->args[0], axis) == range_end(subscript);
        *(agrees ? &uses->agreeing : &uses->others) += 1;
    }
    /* A read that may be left out is no guide to a range. */
    uses->others += node->op == OP_BRANCH;
    return true;
}

Phrase *bounds_phrase(Printer *p, const Node *index, PhraseKind guard) {
    Node *first = range_first(index);
    Node *end = range_end(index);
    /* A range that ends before it starts is empty as it is. */
    if (end->op == OP_MAX && end->args[0] == first) end = end->args[1];
    Phrase *from = index_phrase(p, first);
    Phrase *to = index_phrase(p, end);
    return FORM(p, "$..$", guarded_phrase(p, guard, from), guarded_phrase(p, guard, to));
}

Phrase *range_phrase(Printer *p, Node *index, Node *users, Node *own_size) {
    Uses uses = {index, own_size == range_end(index), own_size && own_size != range_end(index)};
    ir_walk(p->cx, users, count_uses, &uses);
    if (uses.agreeing && !uses.others && is_integer_constant(range_first(index), 0))
        return name_index(p, index);
    Phrase *bounds = bounds_phrase(p, index, PHRASE_GUARDED);
    return FORM(p, "$ in $", name_index(p, index), bounds);
}
