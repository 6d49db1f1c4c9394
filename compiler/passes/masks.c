#include "compiler/passes/masks.h"

#include "compiler/ir/algebra.h"
#include "compiler/passes/analysis.h"

enum { DEEPEST_MASK = 12 };

/* What must all hold for a term to count. */
typedef struct {
    const Chain *chain;
    bool (*is_void)(const Node *constant); /* -inf for a maximum, 0 for a sum */
    Nodes conditions;
} Mask;

static void require(Mask *m, Node *condition, bool truth) {
    Context *cx = m->chain->cx;
    if (condition->op == OP_NOT) {
        require(m, condition->args[0], !truth);
    } else if (condition->op == (truth ? OP_AND : OP_OR) && m->conditions.count < DEEPEST_MASK) {
        require(m, condition->args[0], truth);
        require(m, condition->args[1], truth);
    } else if (!mentions_strip(m->chain, condition) && !ir_contains(cx, condition, OP_REDUCE) &&
               ir_mentions(cx, condition, m->chain->index)) {
        nodes_push(cx, &m->conditions, truth ? condition : IR(cx, OP_NOT, condition));
    }
}

static bool keeps_infinity(const Node *cast) {
    Element to = element_of(cast);
    return element_is_float(element_of(cast->args[1])) && element_is_float(to) &&
           element_bytes(to) > 1;
}

static void gather(Mask *m, Node *term, int depth);

static void gather_addend(Mask *m, Node *addend, int depth) {
    Context *cx = m->chain->cx;
    const Node *read = addend->op == OP_CAST && keeps_infinity(addend) ? addend->args[1] : addend;
    if (read->op != OP_AT || find_strip(m->chain, read->args[0])) {
        gather(m, addend, depth);
        return;
    }
    Node *lowest = ir_constant(cx, element_of(addend), scalar_identity(OP_MAX, element_of(addend)));
    require(m, IR(cx, OP_NE, addend, lowest), true);
}

static void gather(Mask *m, Node *term, int depth) {
    bool is_sum = m->is_void == is_zero;
    const Strip *strip = term->op == OP_AT ? find_strip(m->chain, term->args[0]) : NULL;
    if (++depth > DEEPEST_MASK || !element_is_float(element_of(term))) return;
    if (strip && strip->let) {
        gather(m, ir_map_element(m->chain->cx, strip->let->args[1], term->args + 1), depth);
    } else if (term->op == OP_SELECT || term->op == OP_BRANCH) {
        bool truth = m->is_void(term->args[2]);
        if (!truth && !m->is_void(term->args[1])) return;
        require(m, term->args[0], truth);
        if (term->op == OP_SELECT) gather(m, term->args[truth ? 1 : 2], depth);
    } else if (term->op == OP_CAST && keeps_infinity(term)) {
        gather(m, term->args[1], depth);
    } else if (term->op == OP_MUL || term->op == OP_DIV) {
        for (size_t side = 0; side < (term->op == OP_MUL ? 2U : 1U); side++)
            if (is_sum || is_positive(term->args[!side])) gather(m, term->args[side], depth);
    } else if (term->op == OP_ADD && !is_sum) {
        gather_addend(m, term->args[0], depth);
        gather_addend(m, term->args[1], depth);
    }
}

/* Narrows the range by 0 <= room, for all values of `rows`. Gives whether it could. */
static bool narrow(const Chain *chain, Nodes rows, Node *room, LiveTerms *live) {
    Context *cx = chain->cx;
    Node *stride = index_stride(cx, room, chain->index);
    if (!stride || stride->op != OP_CONSTANT || !stride->value.i || index_may_wrap(cx, room))
        return false;
    Node *rest = index_upper_bound(cx, ir_replace(cx, room, chain->index, ir_index(cx, 0)), rows);
    if (!rest || ir_contains(cx, rest, OP_AT)) return false;
    if (stride->value.i > 0)
        live->first = index_max(cx, live->first, index_scale(cx, index_div(cx, rest, stride), -1));
    else
        live->end = index_min(
            cx, live->end, index_offset(cx, index_div(cx, rest, index_scale(cx, stride, -1)), 1));
    return true;
}

/* A parameter may say "no limit" by the largest i64, to which nothing can be added. */
static Node *with_room_to_add(const Chain *chain, Nodes rows, Node *side) {
    Context *cx = chain->cx;
    const int64_t far = (int64_t)1 << 60;
    bool is_widened = side->op == OP_CAST && element_is_integer(element_of(side->args[1])) &&
                      element_bytes(element_of(side->args[1])) < 8;
    if (is_widened || is_made_of_sizes(cx, side) || ir_mentions(cx, side, chain->index) ||
        ir_mentions_any(cx, side, rows))
        return side;
    return index_max(cx, index_min(cx, side, ir_index(cx, far)), ir_index(cx, -far));
}

static bool narrow_by(const Chain *chain, Nodes rows, const Node *condition, LiveTerms *live) {
    Context *cx = chain->cx;
    bool negated = condition->op == OP_NOT;
    if (negated) condition = condition->args[0];
    Op op = condition->op;
    if (op < OP_LT || op > OP_GE || !is_index(condition->args[0])) return false;
    bool flipped = (op == OP_GT || op == OP_GE) != negated;
    bool is_strict = (op == OP_LT || op == OP_GT) != negated;
    Node *small = with_room_to_add(chain, rows, condition->args[flipped]);
    Node *large = with_room_to_add(chain, rows, condition->args[!flipped]);
    large = index_offset(cx, large, -(int64_t)is_strict);
    if (small->op != OP_ABS) return narrow(chain, rows, index_sub(cx, large, small), live);
    return narrow(chain, rows, index_sub(cx, large, small->args[0]), live) &&
           narrow(chain, rows, index_add(cx, large, small->args[0]), live);
}

static LiveTerms live_terms_of(const Chain *chain, const Total *total) {
    Context *cx = chain->cx;
    LiveTerms live = {.first = ir_index(cx, 0), .end = range_end(chain->index)};
    Op combine = (Op)total->reduction->value.i;
    Mask mask = {.chain = chain, .is_void = combine == OP_ADD ? is_zero : is_minus_infinity};
    if (combine == OP_ADD || combine == OP_MAX) gather(&mask, total->term, 0);
    Node *counts = NULL;
    for (size_t i = 0; i < mask.conditions.count; i++) {
        Node *condition = mask.conditions.items[i];
        if (!narrow_by(chain, total->indices, condition, &live))
            counts = counts ? IR(cx, OP_AND, counts, condition) : condition;
    }
    if (counts && combine == OP_MAX) {
        Nodes indices = {0};
        nodes_append(cx, &indices, total->indices.items, total->indices.count);
        nodes_push(cx, &indices, chain->index);
        live.counts = ir_map(cx, indices.items, indices.count, counts);
    }
    return live;
}

/* Where its maximum's term is -inf, such a sum gains nothing. */
static bool follows_maximum(const Chain *chain, const Total *total) {
    for (size_t i = 0; i < chain->weights.count; i++) {
        const Weight *weight = &chain->weights.items[i];
        if (ir_mentions(chain->cx, total->term, weight->tensor) &&
            has_positive_slope(weight->formula->args[0], weight->maximum->gap))
            return true;
    }
    return false;
}

LiveTerms find_live_terms(const Chain *chain) {
    Context *cx = chain->cx;
    LiveTerms all = {0};
    for (size_t i = 0; i < chain->totals.count; i++) {
        if (follows_maximum(chain, chain->totals.items[i])) continue;
        LiveTerms own = live_terms_of(chain, chain->totals.items[i]);
        if (all.end)
            own = (LiveTerms){index_min(cx, all.first, own.first), index_max(cx, all.end, own.end),
                              NULL};
        all = own;
    }
    return all;
}
