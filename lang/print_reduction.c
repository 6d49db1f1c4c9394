/* print_reduction.c: a reduction as `a @ b`, as `sum(x, axis=1)`, or as `sum(k) x[i, k]`. */
#include "lang/printer.h"

static const char *function_of(const Node *reduction) {
    Op op = (Op)reduction->value.i;
    return op == OP_ADD ? "sum" : op == OP_MUL ? "prod" : op_info(op)->spelling;
}

static const char *hint_of(const Node *reduction) {
    Op op = (Op)reduction->value.i;
    return op == OP_MAX ? "top" : op == OP_MIN ? "least" : "total";
}

/* A reduction promotes its term as it would two operands. */
static Phrase *term_phrase(Printer *p, Axes *axes, Node *term) {
    Phrase *phrases[2];
    if (!promoted_operands(p, (Axes *[]){axes, axes}, (Node *[]){term, term}, phrases)) return NULL;
    return phrases[0];
}

static Phrase *in_index_notation(Printer *p, Node *reduction) {
    Nodes indices = ir_indices(p->cx, reduction);
    Phrases ranges = {0};
    for (size_t i = 0; i < indices.count; i++)
        LIST_PUSH(p->arena, &ranges, range_phrase(p, indices.items[i], reduction, NULL));
    /* Without an `in`, the term must start on the same line. */
    bool has_range = ranges.count && ranges.items[0]->parts.count;
    Phrase *term = term_phrase(p, NULL, ir_last(reduction));
    /* After a head, a minus sign would read as a subtraction. */
    const Phrase *first = term;
    while (*first->form == '$' && first->parts.count) first = first->parts.items[0];
    Precedence needed = *first->form == '-' ? BINDS_ATOM : BINDS_REDUCTION;
    Phrase *head =
        FORM(p, "$($)", WORD(p, function_of(reduction)), phrase_join(p->book, ", ", ranges));
    Phrases parts = PARTS(head, guarded_phrase(p, PHRASE_GUARDED, term));
    return computed_phrase(p, (Phrase){has_range ? "$\n$" : "$ $", parts, BINDS_REDUCTION,
                                       BINDS_ANY, needed, .hint = hint_of(reduction),
                                       .element = element_of(reduction)});
}

/* The first `count` of the axes, then these two unless they are null. */
static Axes axes_from(Printer *p, const Axes *axes, size_t count, Node *next, Node *last) {
    Axes chosen = {.may_be_empty = axes->may_be_empty};
    for (size_t i = 0; i < count; i++) add_axis(p, &chosen, axes->indices[i]);
    if (next) add_axis(p, &chosen, next);
    if (last) add_axis(p, &chosen, last);
    return chosen;
}

static bool mentions_none(Printer *p, Node *node, const Axes *axes) {
    Nodes indices = {(Node **)axes->indices, axes->rank, 0};
    return !ir_mentions_any(p->cx, node, indices);
}

/* Where the reduced index stands among the others, in the first read that has it. */
static size_t natural_position(Printer *p, const Axes *used, Node *term, Node *index) {
    Nodes reads = ir_collect(p->cx, term, OP_AT);
    size_t position = used->rank;
    for (size_t i = 0; i < reads.count; i++) {
        const Node *read = reads.items[i];
        if (!ir_mentions(p->cx, reads.items[i], index)) continue;
        for (size_t axis = read->count - 1;
             !ir_mentions(p->cx, read->args[axis], index) && axis > 1; axis--)
            position -= position && !mentions_none(p, read->args[axis], used);
        break;
    }
    return position;
}

static Phrase *multiplied(Printer *p, const Axes *used, Node *const *factors, Axes left,
                          Axes right) {
    Phrase *operands[2];
    if (!promoted_operands(p, (Axes *[]){&left, &right}, factors, operands)) return NULL;
    unsigned rank = (unsigned)used->rank;
    /* Without brackets, a * b @ c would be right but look wrong. */
    return phrase_make(p->book, (Phrase){"$ @\n$",
                                         {operands, 2, 0},
                                         BINDS_PRODUCT,
                                         BINDS_CAST,
                                         BINDS_CAST,
                                         PHRASE_COMPUTED,
                                         .hint = "product",
                                         .element = element_of(factors[0]),
                                         .rank = rank,
                                         .axes = (1U << rank) - 1});
}

/* With the factors in this order, or null. */
static Phrase *as_product(Printer *p, const Axes *used, Node *a, Node *b, Node *k) {
    Context *cx = p->cx;
    Node *factors[] = {a, b};
    size_t rank = used->rank;
    if (!ir_mentions(cx, a, k) || !ir_mentions(cx, b, k)) return NULL;
    Axes vector = axes_from(p, used, 0, k, NULL);
    if (mentions_none(p, b, used) && natural_position(p, used, a, k) == rank)
        return multiplied(p, used, factors, axes_from(p, used, rank, k, NULL), vector);
    if (!rank) return NULL;
    Node *column = used->indices[rank - 1];
    if (ir_mentions(cx, a, column)) return NULL;
    if (mentions_none(p, a, used) && natural_position(p, used, b, k) < rank)
        return multiplied(p, used, factors, vector, axes_from(p, used, rank - 1, k, column));
    if (rank < 2 || ir_mentions(cx, b, used->indices[rank - 2])) return NULL;
    return multiplied(p, used, factors, axes_from(p, used, rank - 1, k, NULL),
                      axes_from(p, used, rank - 2, k, column));
}

/* Otherwise the terms would be a tensor far larger than any that is read. */
static bool has_one_full_read(Printer *p, const Axes *axes, Node *term) {
    Nodes reads = ir_collect(p->cx, term, OP_AT);
    for (size_t i = 0; i < reads.count; i++) {
        size_t axis = 0;
        while (axis < axes->rank && ir_mentions(p->cx, reads.items[i], axes->indices[axis])) axis++;
        if (axis == axes->rank) return true;
    }
    return false;
}

static Phrase *along_axis(Printer *p, const Axes *axes, const Axes *used, Node *reduction) {
    Nodes indices = ir_indices(p->cx, reduction);
    Node *term = ir_last(reduction);
    if (is_hidden(p, function_of(reduction)) || (used->rank && indices.count > 1)) return NULL;
    size_t position = natural_position(p, used, term, indices.items[0]);
    Axes all = axes_from(p, used, position, NULL, NULL);
    for (size_t i = 0; i < indices.count; i++) add_axis(p, &all, indices.items[i]);
    for (size_t i = position; i < used->rank; i++) add_axis(p, &all, used->indices[i]);
    if (all.rank > 2 && !has_one_full_read(p, &all, term)) return NULL;
    Phrase *terms = term_phrase(p, &all, term);
    if (!terms || terms->axes + 1 != 1U << all.rank) return NULL;

    bool keeps = used->rank && position == used->rank && axes->rank > used->rank;
    for (size_t i = 0; keeps && i < used->rank; i++)
        keeps = used->indices[i] == axes->indices[axes->rank - 1 - used->rank + i];
    const char *form = !used->rank
                           ? arena_format(p->arena, "%s($)", function_of(reduction))
                           : arena_format(p->arena, "%s($,\naxis=%zu%s)", function_of(reduction),
                                          position, keeps ? ",\nkeepdims=true" : "");
    unsigned rank = (unsigned)used->rank;
    Phrase *total =
        phrase_make(p->book, (Phrase){form, PARTS(terms), BINDS_ATOM, .kind = PHRASE_COMPUTED,
                                      .hint = hint_of(reduction), .element = element_of(reduction),
                                      .rank = rank + keeps, .axes = ((1U << rank) - 1) << keeps});
    return keeps ? total : spread_phrase(p, axes, used, total);
}

Phrase *reduction_phrase(Printer *p, Axes *axes, Node *reduction) {
    if (!axes) return in_index_notation(p, reduction);
    Axes used = used_axes(p, axes, reduction);
    Nodes indices = ir_indices(p->cx, reduction);
    if (used.rank + indices.count > TL_MAX_RANK) return NULL;
    for (size_t i = 0; i < indices.count; i++) {
        Node *end = range_end(indices.items[i]);
        if (!mentions_none(p, end, &used) || ir_mentions_any(p->cx, end, indices) ||
            (axes->may_be_empty && ir_contains(p->cx, end, OP_AT)))
            return NULL;
    }
    Node *term = ir_last(reduction);
    bool is_contraction = reduction->value.i == OP_ADD && term->op == OP_MUL &&
                          indices.count == 1 && term->args[0] != term->args[1];
    for (size_t first = 0; is_contraction && first < 2; first++) {
        Phrase *product =
            as_product(p, &used, term->args[first], term->args[!first], indices.items[0]);
        if (product) return spread_phrase(p, axes, &used, product);
    }
    return along_axis(p, axes, &used, reduction);
}
