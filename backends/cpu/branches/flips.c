#include "backends/cpu/branches/flips.h"

#include "backends/cpu/extremes.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"

typedef struct {
    Context *cx;
    Node *index;
    Nodes depth; /* the indices of the element's reductions */
    Flips found;
    NodeMap seen;
} Search;

/* `flip` equals its `above` where a + bias <= b, and its `below` elsewhere. */
static void add_flip(Search *s, Flip flip, Node *a, int64_t bias, Node *b) {
    Context *cx = s->cx;
    if (!is_index(a) || index_may_wrap(cx, a) || index_may_wrap(cx, b)) return;
    Node *gap = index_offset(cx, index_sub(cx, b, a), -bias);
    Node *stride = index_stride(cx, gap, s->index);
    if (!stride || stride->op != OP_CONSTANT || !stride->value.i || index_may_wrap(cx, gap) ||
        ir_contains(cx, gap, OP_AT) || ir_contains(cx, gap, OP_REDUCE))
        return;
    Node *zero = ir_index(cx, 0);
    a = ir_replace(cx, a, s->index, zero);
    Node *rest = distance_between(cx, a, ir_replace(cx, b, s->index, zero));
    rest = index_offset(cx, rest, -bias);
    Node *cut = NULL;
    if (stride->value.i > 0) {
        cut = index_ceil_div(cx, index_scale(cx, rest, -1), stride);
    } else {
        cut = index_offset(cx, index_div(cx, rest, index_scale(cx, stride, -1)), 1);
        flip = (Flip){.node = flip.node,
                      .below = flip.above,
                      .above = flip.below,
                      .works_above = !flip.works_above,
                      .works_on_both = flip.works_on_both};
    }
    flip.low = index_lower_bound(cx, cut, s->depth);
    flip.high = index_upper_bound(cx, cut, s->depth);
    if (flip.low && flip.high && !ir_mentions(cx, flip.low, s->index) &&
        !ir_mentions(cx, flip.high, s->index))
        LIST_PUSH(&cx->arena, &s->found, flip);
}

static void search_condition(Search *s, Node *node, bool works_if, bool works_on_both) {
    Op op = node->op;
    if (map_add(s->cx, &s->seen, node, 1) > 1) return;
    for (size_t i = 0; (op == OP_AND || op == OP_OR || op == OP_NOT) && i < node->count; i++)
        search_condition(s, node->args[i], works_if != (op == OP_NOT), works_on_both);
    if (op != OP_LT && op != OP_LE && op != OP_GT && op != OP_GE) return;
    Flip flip = {.node = node, .works_above = works_if, .works_on_both = works_on_both};
    flip.below = ir_number(s->cx, TYPE_BOOL, 0);
    flip.above = ir_number(s->cx, TYPE_BOOL, 1);
    bool is_mirrored = op == OP_GT || op == OP_GE;
    add_flip(s, flip, node->args[is_mirrored], op == OP_LT || op == OP_GT,
             node->args[!is_mirrored]);
}

static bool search_subscript(void *search, Node *node) {
    Search *s = search;
    if (node->op != OP_MIN && node->op != OP_MAX) return true;
    Node *a = node->args[0];
    Node *b = node->args[1];
    bool is_min = node->op == OP_MIN;
    Flip flip = {.node = node, .below = is_min ? b : a, .above = is_min ? a : b};
    flip.works_above = ir_mentions(s->cx, flip.above, s->index);
    if (map_add(s->cx, &s->seen, node, 1) == 1) add_flip(s, flip, a, 0, b);
    return true;
}

bool works_on_both_sides(Context *cx, const Node *branch) {
    Node *taken = branch->args[1];
    Node *other = branch->args[2];
    return (ir_contains(cx, taken, OP_AT) && ir_contains(cx, other, OP_AT)) ||
           ir_contains(cx, taken, OP_REDUCE) || ir_contains(cx, other, OP_REDUCE);
}

static bool search_element(void *search, Node *node) {
    Search *s = search;
    if (node->op == OP_AT) ir_walk(s->cx, node, search_subscript, s);
    if (node->op == OP_BRANCH)
        search_condition(s, node->args[0], ir_contains(s->cx, node->args[1], OP_AT),
                         works_on_both_sides(s->cx, node));
    return node->variables & s->index->variables;
}

Flips find_flips(Context *cx, Node *element, Node *index) {
    Search s = {.cx = cx, .index = index};
    Nodes bound = ir_collect(cx, element, OP_OVER);
    for (size_t i = 0; i < bound.count; i++) nodes_push(cx, &s.depth, bound.items[i]->args[0]);
    ir_walk(cx, element, search_element, &s);
    return s.found;
}
