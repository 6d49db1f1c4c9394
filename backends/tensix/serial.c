/* serial.c: what the compute engines cannot do, a mover's RISC-V does an element at a time.
 *   before: (write y (origin m) (map (over i 0 32) (reduce add (over k 0 K) (at a (add m i) k))))
 *   after:  (for (over i 0 32) (block (for (carry total 0) (over k 0 K) (block (yield ...)))
 *                                     (write y (origin (add m i)) (map (over one 0 1) total)))) */
#include "backends/tensix/plan.h"

#include "compiler/passes/analysis.h"

static Node *without_reductions(Context *cx, Node *value, Nodes *out);

/* The block that yields `total` combined with the terms along the indices from `first` on. */
static Node *add_total(Context *cx, Node *reduction, size_t first, Node *so_far, Nodes *out) {
    if (first + 1 == reduction->count)
        return IR(cx, (Op)reduction->value.i, so_far,
                  without_reductions(cx, ir_last(reduction), out));
    Node *total = ir_data_variable(cx, "total", reduction->type);
    Nodes body = {0};
    Node *next = add_total(cx, reduction, first + 1, total, &body);
    nodes_push(cx, &body, IR(cx, OP_YIELD, next));
    Node *carry = IR(cx, OP_CARRY, total, so_far);
    nodes_push(cx, out, IR(cx, OP_FOR, carry, reduction->args[first], ir_block(cx, body)));
    return total;
}

static Node *yielding(Context *cx, Node *value) {
    Nodes body = {0};
    value = without_reductions(cx, value, &body);
    nodes_push(cx, &body, IR(cx, OP_YIELD, value));
    return ir_block(cx, body);
}

static Node *take_reduction(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    if (node->op == OP_REDUCE) return add_total(cx, node, 0, identity_of(cx, node), r->state);
    if (node->op != OP_BRANCH || !ir_contains(cx, node, OP_REDUCE)) return NULL;
    Node *condition = rewrite(r, node->args[0]);
    Node *chosen = ir_data_variable(cx, "chosen", node->type);
    Node *carry = IR(cx, OP_CARRY, chosen, ir_number(cx, element_of(node), 0));
    Node *taken = yielding(cx, node->args[1]);
    nodes_push(cx, r->state, IR(cx, OP_IF, carry, condition, taken, yielding(cx, node->args[2])));
    return chosen;
}

static Node *without_reductions(Context *cx, Node *value, Nodes *out) {
    if (!ir_contains(cx, value, OP_REDUCE)) return value;
    return rewrite(&(Rewriter){.cx = cx, .before = take_reduction, .state = out}, value);
}

static void add_elements(Context *cx, Node *write, Nodes *out) {
    Node *map = write->args[2];
    Nodes indices = ir_indices(cx, map);
    Nodes position = written_position(cx, write->args[1], map);
    Nodes ones = {0};
    for (size_t axis = 0; axis < indices.count; axis++) {
        nodes_push(cx, &ones, ir_index_variable(cx, "one", ir_index(cx, 1)));
        if (is_unit(indices.items[axis])) position.items[axis] = write->args[1]->args[axis];
    }
    Nodes body = {0};
    Node *origin = without_reductions(cx, ir_origin(cx, position.items, position.count), &body);
    Node *element = without_reductions(cx, ir_last(map), &body);
    nodes_push(
        cx, &body,
        IR(cx, OP_WRITE, write->args[0], origin, ir_map(cx, ones.items, ones.count, element)));
    for (size_t axis = indices.count; axis--;) {
        if (is_unit(indices.items[axis])) continue;
        Node *loop = ir_for(cx, indices.items[axis], body);
        body = (Nodes){0};
        nodes_push(cx, &body, loop);
    }
    nodes_append(cx, out, body.items, body.count);
}

static Node *serial_block(void *context, Node *block) {
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) add_serially(context, block->args[i], &out);
    return ir_block(context, out);
}

void add_serially(Context *cx, Node *statement, Nodes *out) {
    if (statement->loc.source) cx->here = statement->loc;
    if (statement->op == OP_WRITE) {
        add_elements(cx, statement, out);
        return;
    }
    Nodes operands = operands_of(cx, statement);
    for (size_t i = 0; i < operands.count; i++)
        operands.items[i] = operands.items[i]->op == OP_BLOCK
                                ? serial_block(cx, operands.items[i])
                                : without_reductions(cx, operands.items[i], out);
    nodes_push(cx, out, ir_remake(cx, statement, operands.items, operands.count));
}

Node *serial_work(Context *cx, const Region *region) {
    Node *block = ir_block(cx, region->statements);
    Nodes writes = ir_collect(cx, block, OP_WRITE);
    for (size_t i = 0; i < writes.count; i++) {
        Node *write = writes.items[i];
        Nodes indices = ir_indices(cx, write->args[2]);
        Nodes position = written_position(cx, write->args[1], write->args[2]);
        for (size_t axis = 0; axis < indices.count; axis++)
            if (is_unit(indices.items[axis])) position.items[axis] = write->args[1]->args[axis];
        Node *own = ir_at(cx, write->args[0], position.items);
        Nodes reads = accesses_of(cx, write, write->args[0]);
        for (size_t k = 0; k < reads.count && moving_indices(cx, write->args[2]).count; k++)
            if (reads.items[k] != own) return NULL;
    }
    block = serial_block(cx, block);
    if (!region->indices.count) return block;
    Nodes operands = {0};
    for (size_t i = 0; i < region->indices.count; i++)
        nodes_push(cx, &operands, IR(cx, OP_OVER, region->indices.items[i]));
    nodes_push(cx, &operands, block);
    return ir_list(cx, OP_PARALLEL, operands);
}
