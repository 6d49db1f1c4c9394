/*   before: (if (carry y y0) c (block (let y1 (update y O MAP)) (yield y1)) (block (yield y)))
 *   after:  (let y1 (update y0 O (map ... (select c ELEMENT (at y0 ...)))))
 * A tensor that both sides only update is changed in place. Any other is selected at the end. */
#include "backends/tensix/launches/both_sides.h"

#include "backends/tensix/reads.h"
#include "compiler/passes/analysis.h"

/* Whether `value`, at the end of the block, is `root` after some updates. */
static bool derives(const Node *block, const Node *value, const Node *root) {
    while (value->op == OP_UPDATE) value = value->args[0];
    for (size_t i = block->count; i-- > 0 && value != root;) {
        const Node *statement = block->args[i];
        if (statement->op == OP_LET && statement->args[0] == value)
            for (value = statement->args[1]; value->op == OP_UPDATE;) value = value->args[0];
        for (size_t k = 0; k < ir_run_length(statement, 0, OP_CARRY); k++) {
            if (statement->args[k]->args[0] != value) continue;
            for (size_t b = k; statement->op != OP_KERNEL_CALL && b < statement->count; b++) {
                const Node *inner = statement->args[b];
                if (inner->op == OP_BLOCK && !derives(inner, ir_last(inner)->args[k], value))
                    return false;
            }
            value = statement->args[k]->args[1];
            break;
        }
    }
    return value == root;
}

/* The furthest that the update may start along this axis, or null if it is sure to stay within. */
static Node *limit_of_corner(Context *cx, const Node *update, size_t axis) {
    Node *most = index_sub(cx, size_of(update->args[0], axis), size_of(update->args[2], axis));
    return index_is_within(cx, update->args[1]->args[axis], index_offset(cx, most, 1)) ? NULL
                                                                                       : most;
}

static Node *update_if(Context *cx, Node *update, Node *taken) {
    Node *base = update->args[0];
    Node *map = update->args[2];
    Nodes corner = operands_of(cx, update->args[1]);
    for (size_t axis = 0; axis < corner.count; axis++) {
        Node *most = limit_of_corner(cx, update, axis);
        if (most) corner.items[axis] = clamped_index(cx, corner.items[axis], most);
    }
    Node *origin = ir_origin(cx, corner.items, corner.count);
    Node *old = ir_at(cx, base, written_position(cx, origin, map).items);
    map = ir_with_body(cx, map, IR(cx, OP_SELECT, taken, ir_last(map), old));
    return IR(cx, OP_UPDATE, base, origin, map);
}

static Node *unguarded(Rewriter *r, Node *block) {
    Rewriter plain = {.cx = r->cx, .done = r->done};
    block = rewrite(&plain, block);
    r->done = plain.done;
    return block;
}

/* A hand-written thread is skipped whole. */
static Node *thread_if(Rewriter *r, Node *thread) {
    Context *cx = r->cx;
    Node *body = unguarded(r, thread->args[0]);
    Node *otherwise = ir_block(cx, (Nodes){0});
    return ir_with_body(cx, thread, IR(cx, OP_BLOCK, IR(cx, OP_IF, r->state, body, otherwise)));
}

/* On the side that is not taken, such iterations could land on one element, and race. */
static bool may_collide(Context *cx, Node *loop) {
    Nodes updates = ir_collect(cx, loop, OP_UPDATE);
    for (size_t i = 0; i < updates.count; i++)
        for (size_t axis = 0; axis < rank_of(updates.items[i]); axis++)
            if (limit_of_corner(cx, updates.items[i], axis) ||
                reads_data(cx, updates.items[i]->args[1]))
                return true;
    return false;
}

/* So each of them gets an `if` of its own. */
static Node *iterations_if(Rewriter *r, Node *loop) {
    Context *cx = r->cx;
    Nodes operands = {0};
    for (size_t i = 0; i + 1 < loop->count; i++)
        nodes_push(cx, &operands, rewrite(r, loop->args[i]));
    Nodes outer = {0};
    Nodes inner = {0};
    Nodes branch = {0};
    for (size_t i = 0; i < operands.count && operands.items[i]->op == OP_CARRY; i++) {
        nodes_push(cx, &outer, operands.items[i]->args[0]);
        nodes_push(cx, &inner, ir_data_variable(cx, outer.items[i]->text, outer.items[i]->type));
        nodes_push(cx, &branch, IR(cx, OP_CARRY, inner.items[i], outer.items[i]));
    }
    Node *body =
        ir_substitute(cx, unguarded(r, ir_last(loop)), outer.items, inner.items, outer.count);
    Node *yield = ir_list(cx, OP_YIELD, inner);
    nodes_append(cx, &branch, IR_ARGS(r->state, body, IR(cx, OP_BLOCK, yield)));
    nodes_push(cx, &operands, IR(cx, OP_BLOCK, ir_list(cx, OP_IF, branch), yield));
    return ir_remake(cx, loop, operands.items, operands.count);
}

static Node *make_harmless(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    Node *taken = r->state;
    if (node->op == OP_UPDATE) return update_if(cx, node, taken);
    if (node->op != OP_CHECK && node->op != OP_STOP) return node;
    Nodes operands = operands_of(cx, node);
    operands.items[0] = IR(cx, OP_OR, IR(cx, OP_NOT, taken), node->args[0]);
    return ir_remake(cx, node, operands.items, operands.count);
}

static Node *guard_statement(Rewriter *r, Node *node) {
    if (node->op == OP_THREAD) return thread_if(r, node);
    if (node->op == OP_PARALLEL && node->args[0]->op == OP_CARRY && may_collide(r->cx, node))
        return iterations_if(r, node);
    return node->op == OP_AT ? guard_reads(r->cx, rewrite_operands(r, node)) : NULL;
}

static Nodes add_side(Context *cx, Node *branch, bool side, Nodes first, Nodes *out) {
    Node *taken = side ? if_condition(branch) : IR(cx, OP_NOT, if_condition(branch));
    Rewriter r = {.cx = cx, .before = guard_statement, .after = make_harmless, .state = taken};
    for (size_t i = 0; i < first.count; i++)
        map_put(cx, &r.done, branch->args[i]->args[0], first.items[i]);
    const Node *block = rewrite(&r, if_side(branch, side));
    bool yields = block->count && ir_last(block)->op == OP_YIELD;
    nodes_append(cx, out, block->args, block->count - yields);
    Nodes values = yields ? operands_of(cx, ir_last(block)) : (Nodes){0};
    for (size_t i = 0; i < values.count; i++)
        if (values.items[i]->op == OP_UPDATE)
            values.items[i] = ir_let(cx, out, branch->args[i]->args[0]->text, values.items[i]);
    return values;
}

static bool is_only_updated(const Node *branch, size_t carry) {
    const Node *variable = branch->args[carry]->args[0];
    for (int side = 0; side < 2; side++) {
        const Node *block = if_side(branch, side);
        if (!is_tensor(variable) || !derives(block, ir_last(block)->args[carry], variable))
            return false;
    }
    return true;
}

Nodes add_both_sides(Context *cx, Node *branch, Nodes *out) {
    Nodes first = {0};
    for (size_t i = 0; branch->args[i]->op == OP_CARRY; i++)
        nodes_push(cx, &first, branch->args[i]->args[1]);
    Nodes taken = add_side(cx, branch, true, first, out);
    for (size_t i = 0; i < first.count; i++)
        if (is_only_updated(branch, i)) first.items[i] = taken.items[i];
    Nodes values = add_side(cx, branch, false, first, out);
    for (size_t i = 0; i < first.count; i++) {
        if (is_only_updated(branch, i)) continue;
        Node *sides[] = {taken.items[i], values.items[i]};
        Nodes indices = ir_indices_for(cx, sides[0]);
        for (size_t k = 0; is_tensor(first.items[i]) && k < COUNT_OF(sides); k++)
            sides[k] = ir_at(cx, sides[k], indices.items);
        Node *value = IR(cx, OP_SELECT, if_condition(branch), sides[0], sides[1]);
        if (is_tensor(first.items[i])) value = ir_map(cx, indices.items, indices.count, value);
        values.items[i] = ir_let(cx, out, branch->args[i]->args[0]->text, value);
    }
    return values;
}
