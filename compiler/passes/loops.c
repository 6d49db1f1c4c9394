#include "compiler/passes/loops.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/predicate.h"

static bool has_one_element(Context *cx, Node *value) {
    Node *map = ir_written(value);
    return !is_tensor(map) || is_integer_constant(index_element_count(cx, map), 1);
}

/* What a loop with one carried variable yields, as one expression with no `let` left; or null. */
static Node *yielded_formula(Context *cx, const Node *loop) {
    const Node *body = ir_last(loop);
    if (ir_run_length(loop, 0, OP_CARRY) != 1) return NULL;
    Node *formula = ir_last(body)->args[0];
    for (size_t i = body->count - 1; i-- > 0;) {
        const Node *let = body->args[i];
        if (let->op != OP_LET) return NULL;
        if (formula == let->args[0]) {
            formula = let->args[1];
            continue;
        }
        bool would_repeat =
            ir_contains(cx, let->args[1], OP_REDUCE) && !has_one_element(cx, formula);
        if (is_tensor(let->args[0]) || would_repeat) return NULL;
        formula = ir_replace(cx, formula, let->args[0], let->args[1]);
    }
    return formula;
}

/* Other sums are left as the user wrote them, for the algebra assumes that nothing overflows. */
static Node *cancel_start(Rewriter *r, Node *node) {
    bool is_sum = (node->op == OP_ADD || node->op == OP_SUB) && is_index(node);
    return is_sum && ir_mentions(r->cx, node, r->state) ? index_simplify(r->cx, node) : node;
}

/* Restates `expression`, which uses a span's start and an index within the span, by one index over
 * the loop's whole range. Null if it matters where the span starts. */
static Node *join_span(Context *cx, Node *expression, Node *start, Node *within, Node *whole) {
    Node *position = index_add(cx, range_first(start), whole);
    Rewriter r = {.cx = cx, .after = cancel_start, .state = start};
    if (is_integer_constant(range_step(start), 1)) {
        map_put(cx, &r.done, start, position);
        if (within) map_put(cx, &r.done, within, ir_index(cx, 0));
    } else if (within && range_end(within) == ir_span_length(cx, start)) {
        map_put(cx, &r.done, within, index_sub(cx, position, start));
    } else {
        return NULL;
    }
    expression = rewrite(&r, expression);
    return ir_mentions(cx, expression, start) ? NULL : expression;
}

static Node *range_length(Context *cx, const Node *index) {
    return index_sub(cx, range_end(index), range_first(index));
}

static Node *reduce_over_loop(Context *cx, Op combine, Node *step, Node *start) {
    Nodes indices = {0};
    nodes_push(cx, &indices, ir_index_variable(cx, start->text, range_length(cx, start)));
    bool is_same_reduction = step->op == OP_REDUCE && step->value.i == combine;
    if (is_same_reduction && step->count == 2 &&
        range_end(step->args[0]->args[0]) == ir_span_length(cx, start)) {
        Node *term = join_span(cx, ir_last(step), start, step->args[0]->args[0], indices.items[0]);
        return term ? ir_reduce(cx, combine, indices.items, 1, term) : NULL;
    }
    Node *term = join_span(cx, step, start, NULL, indices.items[0]);
    if (term && is_same_reduction) {
        Nodes inner = ir_indices(cx, term);
        nodes_append(cx, &indices, inner.items, inner.count);
        term = ir_last(term);
    }
    if (!term || ir_contains(cx, term, OP_REDUCE)) return NULL;
    return ir_reduce(cx, combine, indices.items, indices.count, term);
}

/* Whether an update changes the same box of `carried` in every iteration, element by element. */
static bool updates_fixed_box(Context *cx, Node *update, Node *carried, Node *start) {
    Node *origin = update->args[1];
    Node *map = update->args[2];
    return update->args[0] == carried && !ir_mentions(cx, origin, carried) &&
           !ir_mentions(cx, origin, start) && !ir_mentions(cx, map->type, start) &&
           reads_only_in_place(cx, carried, origin, map);
}

/* A term that is added only under a condition is one that is 0 otherwise. */
static Node *with_condition_inside(Context *cx, Node *next, Node *previous) {
    if ((next->op != OP_SELECT && next->op != OP_BRANCH) || next->args[2] != previous) return next;
    const Node *sum = next->args[1];
    if (sum->op != OP_ADD || sum->args[0] != previous) return next;
    Node *zero = ir_number(cx, element_of(sum), 0);
    return IR(cx, OP_ADD, previous, IR(cx, next->op, next->args[0], sum->args[1], zero));
}

/* `next` with its operand `previous` as `initial`, and the other reduced over the loop; or null. */
static Node *accumulated(Context *cx, const Node *loop, Node *next, Node *previous) {
    Node *carried = loop->args[0]->args[0];
    next = with_condition_inside(cx, next, previous);
    /* Of the float reductions only sums may be reordered, but min and max do not mind it. */
    Op combine = next->op == OP_SUB && next->args[0] == previous ? OP_ADD : next->op;
    bool is_associative = combine == OP_ADD || combine == OP_MIN || combine == OP_MAX;
    if (!is_associative || (next->args[0] != previous && next->args[1] != previous)) return NULL;
    Node *step = next->args[next->args[0] == previous];
    if (ir_mentions(cx, step, carried)) return NULL;
    Node *total = reduce_over_loop(cx, combine, step, loop->args[1]->args[0]);
    return total
               ? IR(cx, next->op, ir_replace(cx, previous, carried, loop->args[0]->args[1]), total)
               : NULL;
}

Node *loop_as_reduction(Context *cx, Node *loop) {
    Node *formula = loop->op == OP_FOR ? yielded_formula(cx, loop) : NULL;
    if (!formula) return NULL;
    Node *carried = loop->args[0]->args[0];
    Node *start = loop->args[1]->args[0];
    if (!is_tensor(formula)) return accumulated(cx, loop, formula, carried);
    if (formula->op == OP_MAP)
        formula = IR(cx, OP_UPDATE, carried, ir_origin(cx, NULL, rank_of(carried)), formula);
    if (formula->op != OP_UPDATE || !updates_fixed_box(cx, formula, carried, start)) return NULL;
    Node *map = formula->args[2];
    Nodes reads = accesses_of(cx, map, carried);
    if (reads.count != 1 || ir_mentions(cx, reads.items[0], start)) return NULL;
    Node *last = accumulated(cx, loop, ir_last(map), reads.items[0]);
    return last ? IR(cx, OP_UPDATE, loop->args[0]->args[1], formula->args[1],
                     ir_with_body(cx, map, last))
                : NULL;
}

/* The one axis of the region that a loop index moves along, a span at a time; or -1. */
static int moved_axis(Context *cx, Nodes origin, Nodes indices, Node *start) {
    int moved = -1;
    for (size_t axis = 0; axis < origin.count; axis++) {
        Node *stride = index_stride(cx, origin.items[axis], start);
        Node *size = range_end(indices.items[axis]);
        if (stride && is_integer_constant(stride, 0) && !ir_mentions(cx, size, start)) continue;
        if (moved >= 0 || !stride || !is_integer_constant(stride, 1) ||
            size != ir_span_length(cx, start))
            return -1;
        moved = (int)axis;
    }
    return moved;
}

Node *loop_as_update(Context *cx, Node *loop) {
    Node *formula = yielded_formula(cx, loop);
    if (!formula || formula->op != OP_UPDATE) return NULL;
    Node *carried = loop->args[0]->args[0];
    Node *initial = loop->args[0]->args[1];
    formula = predicate_ranges(cx, formula, ir_indices(cx, loop));
    Node *map = formula->args[2];
    if (formula->args[0] != carried || ir_mentions(cx, formula->args[1], carried) ||
        !reads_only_in_place(cx, carried, formula->args[1], map))
        return NULL;
    Nodes origin = {0};
    nodes_append(cx, &origin, formula->args[1]->args, rank_of(map));
    Nodes indices = ir_indices(cx, map);
    Node *element = ir_replace(cx, ir_last(map), carried, initial);
    Nodes starts = ir_indices(cx, loop);
    for (size_t i = starts.count; i-- > 0;) {
        Node *start = starts.items[i];
        int axis = moved_axis(cx, origin, indices, start);
        if (axis < 0) return NULL;
        Node *whole = ir_index_variable(cx, start->text,
                                        index_max(cx, range_length(cx, start), ir_index(cx, 0)));
        element = join_span(cx, element, start, indices.items[axis], whole);
        if (!element) return NULL;
        indices.items[axis] = whole;
        origin.items[axis] = ir_replace(cx, origin.items[axis], start, range_first(start));
    }
    Node *corner = ir_origin(cx, origin.items, origin.count);
    return IR(cx, OP_UPDATE, initial, corner, ir_map(cx, indices.items, indices.count, element));
}

Node *loop_carrying_only(Context *cx, Node *loop, size_t carry) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    const Node *body = ir_last(loop);
    Node **kept = (Node **)arena_array(&cx->arena, body->count, sizeof(Node *));
    size_t first = body->count;
    kept[--first] = IR(cx, OP_YIELD, ir_last(body)->args[carry]);
    for (size_t i = body->count - 1; i-- > 0;) {
        Node *let = body->args[i];
        if (let->op != OP_LET) return NULL;
        size_t user = first;
        while (user < body->count && !ir_mentions(cx, kept[user], let->args[0])) user++;
        if (user < body->count) kept[--first] = let;
    }
    Node *block = ir_block(cx, (Nodes){.items = kept + first, .count = body->count - first});
    for (size_t i = 0; i < carries; i++)
        if (i != carry && ir_mentions(cx, block, loop->args[i]->args[0])) return NULL;
    Nodes operands = {0};
    nodes_push(cx, &operands, loop->args[carry]);
    nodes_append(cx, &operands, loop->args + carries, loop->count - carries - 1);
    nodes_push(cx, &operands, block);
    return ir_remake(cx, loop, operands.items, operands.count);
}
