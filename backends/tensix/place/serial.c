/* serial.c: what the compute engines cannot do, a mover's RISC-V does an element at a time.
 *   before: (write y (origin m) (map (over i 0 32) (reduce add (over k 0 K) (at a (add m i) k))))
 *   after:  (for (over i 0 32) (block (for (carry total 0) (over k 0 K) (block (yield ...)))
 *                                     (write y (origin (add m i)) (map (over one 0 1) total)))) */
#include "backends/tensix/place/plan.h"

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
    Node *element = ir_last(map);
    Nodes ones = {0};
    for (size_t axis = 0; axis < indices.count; axis++) {
        nodes_push(cx, &ones, ir_index_variable(cx, "one", ir_index(cx, 1)));
        if (!is_unit(indices.items[axis])) continue;
        position.items[axis] = write->args[1]->args[axis];
        element = ir_replace(cx, element, indices.items[axis], ir_index(cx, 0));
    }
    Nodes body = {0};
    Node *origin = without_reductions(cx, ir_origin(cx, position.items, position.count), &body);
    element = without_reductions(cx, element, &body);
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

/* Scratch tensors of one type lie end to end in one block, a tile wide, so that none is padded. */
typedef struct {
    Node *block;
    int64_t elements;
} Pool;

typedef struct {
    Pool pools[TYPE_COUNT];
    NodeMap offsets;
} Scratch;

static Scratch scratch_of(Context *cx, const Region *region) {
    Scratch scratch = {0};
    for (size_t i = 0; i < region->scratch.count; i++) {
        Node *memory = region->scratch.items[i];
        Pool *pool = &scratch.pools[element_of(memory)];
        map_put(cx, &scratch.offsets, memory, ir_index(cx, pool->elements));
        int64_t elements = 1;
        for (size_t axis = 0; axis < rank_of(memory) && elements < UNBOUNDED; axis++)
            elements *= size_of(memory, axis)->value.i;
        pool->elements += elements < 1 ? 1 : elements < UNBOUNDED ? elements : UNBOUNDED;
    }
    return scratch;
}

int64_t scratch_bytes(Context *cx, const Region *region) {
    Scratch scratch = scratch_of(cx, region);
    int64_t bytes = 0;
    for (Element element = 0; element < TYPE_COUNT; element++)
        bytes += tiles_along(tiles_along(scratch.pools[element].elements)) * tile_bytes(element);
    return bytes;
}

static Node *in_pool(Rewriter *r, Node *access) {
    Context *cx = r->cx;
    const Scratch *scratch = r->state;
    if (access->op != OP_AT && access->op != OP_WRITE) return access;
    const Node *memory = access->args[0];
    Node *offset = map_get(&scratch->offsets, memory);
    if (!offset) return access;
    Node *const *subscripts = access->op == OP_AT ? access->args + 1 : access->args[1]->args;
    Node *flat = ir_index(cx, 0);
    for (size_t axis = 0; axis < rank_of(memory); axis++)
        flat = index_add(cx, index_mul(cx, flat, size_of(memory, axis)), subscripts[axis]);
    flat = index_add(cx, flat, offset);
    Node *side = ir_index(cx, TILE_SIDE);
    Node *position[] = {index_div(cx, flat, side), index_mod(cx, flat, side)};
    Node *block = scratch->pools[element_of(memory)].block;
    if (access->op == OP_AT) return ir_at(cx, block, position);
    Node *ones[] = {ir_index_variable(cx, "one", ir_index(cx, 1)),
                    ir_index_variable(cx, "one", ir_index(cx, 1))};
    Node *map = ir_map(cx, ones, COUNT_OF(ones), ir_last(access->args[2]));
    return IR(cx, OP_WRITE, block, ir_origin(cx, position, COUNT_OF(position)), map);
}

/* The mover holds each pool's block all along, and then takes it back. */
static Node *with_pools(Context *cx, const Region *region, Node *work, Nodes *queues) {
    Scratch scratch = scratch_of(cx, region);
    Nodes out = {0};
    for (Element element = 0; element < TYPE_COUNT; element++) {
        Pool *pool = &scratch.pools[element];
        if (!pool->elements) continue;
        Node *rows = ir_index(cx, tiles_along(pool->elements));
        Node *type = type_tensor(cx, element, IR_ARGS(rows, ir_index(cx, TILE_SIDE)));
        const char *name = arena_format(&cx->arena, "%s_locals", element_name(element));
        Node *queue = ir_let(cx, queues, name, IR(cx, OP_QUEUE, type, ir_index(cx, 1)));
        pool->block = ir_let(cx, &out, "locals", IR(cx, OP_RESERVE_BLOCK, queue));
    }
    size_t pools = out.count;
    nodes_push(cx, &out, rewrite(&(Rewriter){.cx = cx, .after = in_pool, .state = &scratch}, work));
    while (pools--) {
        const Node *let = out.items[pools];
        nodes_push(cx, &out, IR(cx, OP_PUSH, let->args[0]));
        Node *used = ir_let(cx, &out, "used", IR(cx, OP_WAIT, let->args[1]->args[0]));
        nodes_push(cx, &out, IR(cx, OP_POP, used));
    }
    return ir_block(cx, out);
}

Node *serial_work(Context *cx, const Region *region, Nodes *queues) {
    Node *work = serial_block(cx, ir_block(cx, region->statements));
    Nodes operands = {0};
    for (size_t i = 0; i < region->indices.count; i++)
        nodes_push(cx, &operands, IR(cx, OP_OVER, region->indices.items[i]));
    nodes_push(cx, &operands, work);
    if (region->indices.count) work = ir_list(cx, OP_PARALLEL, operands);
    return with_pools(cx, region, work, queues);
}
