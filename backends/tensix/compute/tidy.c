/* tidy.c: keeps values in DST that would otherwise pass through L1. A map that one later
 * map reads in place is fused into it, and so is the last step of a loop that sums.
 *   before: (for (carry s s0) (over k 0 8) WAIT (yield (map (add s P))) POP) (fill r F(s))
 *   after:  (for (carry s s0) (over k 0 7) ...) WAIT (fill r F((add s P))) POP */
#include "backends/tensix/compute/compute.h"
#include "compiler/passes/analysis.h"

static bool reads_in_place(Context *cx, const Node *read, const Node *tensor, const Node *map) {
    if (map->op != OP_MAP) return read == tensor;
    if (read->op != OP_AT || read->args[0] != tensor ||
        tensor->type != type_with_element(cx, map->type, element_of(tensor)))
        return false;
    for (size_t axis = 0; axis + 1 < map->count; axis++)
        if (read->args[axis + 1] != map->args[axis]->args[0] &&
            !is_integer_constant(size_of(tensor, axis), 1))
            return false;
    return true;
}

Node *addend_of(Context *cx, Node *map, const Node *sum) {
    Node *element = map->op == OP_MAP ? ir_last(map) : map;
    if (element->op != OP_ADD || map->type != sum->type || element_of(sum) != TYPE_F32) return NULL;
    for (size_t i = 0; i < element->count; i++)
        if (reads_in_place(cx, element->args[i], sum, map) &&
            !ir_mentions(cx, element->args[!i], sum))
            return element->args[!i];
    return NULL;
}

/* The statement with its one read of `tensor` replaced by the map's element; or null. */
static Node *fused_into(Context *cx, Node *statement, Node *tensor, Node *map) {
    bool is_map =
        (statement->op == OP_LET || statement->op == OP_FILL) && statement->args[1]->op == OP_MAP;
    Nodes reads = is_map ? accesses_of(cx, statement, tensor) : (Nodes){0};
    if (reads.count != 1 || !reads_in_place(cx, reads.items[0], tensor, statement->args[1]))
        return NULL;
    Node *element = ir_map_element(cx, map, ir_indices(cx, statement->args[1]).items);
    return ir_replace(cx, statement, reads.items[0], element);
}

static bool is_mentioned_from(Context *cx, Nodes statements, size_t first, const Node *variable) {
    for (size_t i = first; i < statements.count; i++)
        if (ir_mentions(cx, statements.items[i], variable)) return true;
    return false;
}

/* Whether the statement has gone into a later one, or was not needed. */
static bool fuse_forward(Context *cx, Nodes statements, size_t position) {
    Node *let = statements.items[position];
    Node *map = let_of(let, OP_MAP);
    if ((map || let_of(let, OP_REDUCE)) &&
        !is_mentioned_from(cx, statements, position + 1, let->args[0]))
        return true;
    if (!map || element_is_block_float(element_of(map))) return false;
    Node *tensor = let->args[0];
    for (size_t i = position + 1; i < statements.count; i++) {
        Node *statement = statements.items[i];
        if (statement->op == OP_POP && ir_mentions(cx, map, statement->args[0])) return false;
        if (!ir_mentions(cx, statement, tensor)) continue;
        Node *fused = is_mentioned_from(cx, statements, i + 1, tensor)
                          ? NULL
                          : fused_into(cx, statement, tensor, map);
        if (fused) statements.items[i] = fused;
        return fused != NULL;
    }
    return false;
}

/* In a body of waits, one sum and pops, the position of the sum; else 0. */
static size_t summing_step(Context *cx, const Node *loop) {
    if (loop->op != OP_FOR || ir_run_length(loop, 0, OP_CARRY) != 1) return 0;
    const Node *body = ir_last(loop);
    size_t step = 0;
    while (let_of(body->args[step], OP_WAIT)) step++;
    Node *map = let_of(body->args[step], OP_MAP);
    if (!map || ir_last(body)->args[0] != body->args[step]->args[0] ||
        step + 1 + ir_run_length(body, step + 1, OP_POP) + 1 != body->count)
        return 0;
    Node *addend = addend_of(cx, map, loop->args[0]->args[0]);
    return addend && addend->op == OP_REDUCE ? step : 0;
}

/* Nothing stands between the loop and its reader, so the pops that now follow the reader are put
 * off past nothing that could block. */
static bool peel_last_step(Context *cx, Nodes statements, size_t position, Nodes *out) {
    Node *loop = statements.items[position];
    size_t step = summing_step(cx, loop);
    if (!step || position + 1 == statements.count) return false;
    Node *sum = loop->args[0]->args[0];
    Node *index = loop->args[1]->args[0];
    const Node *trips = index_trip_count(cx, index);
    if (trips->op != OP_CONSTANT || trips->value.i < 1 ||
        is_mentioned_from(cx, statements, position + 2, sum))
        return false;
    Node *last =
        index_add(cx, range_first(index), index_scale(cx, range_step(index), trips->value.i - 1));
    const Node *body = ir_replace(cx, ir_last(loop), index, last);
    Node *reader = fused_into(cx, statements.items[position + 1], sum, body->args[step]->args[1]);
    if (!reader) return false;

    cx->here = loop->loc;
    Node *shorter = ir_loop_variable(cx, index->text, range_first(index), last, range_step(index));
    nodes_push(cx, out,
               trips->value.i == 1 ? IR(cx, OP_LET, sum, loop->args[0]->args[1])
                                   : IR(cx, OP_FOR, loop->args[0], IR(cx, OP_OVER, shorter),
                                        ir_replace(cx, ir_last(loop), index, shorter)));
    for (size_t i = 0; i + 1 < body->count; i++)
        nodes_push(cx, out, i == step ? reader : body->args[i]);
    return true;
}

static Node *tidy_block(Context *cx, const Node *block) {
    Nodes statements = operands_of(cx, block);
    Nodes fused = {0};
    for (size_t i = 0; i < statements.count; i++)
        if (!fuse_forward(cx, statements, i)) nodes_push(cx, &fused, statements.items[i]);
    Nodes peeled = {0};
    for (size_t i = 0; i < fused.count; i++) {
        if (peel_last_step(cx, fused, i, &peeled))
            i++;
        else
            nodes_push(cx, &peeled, fused.items[i]);
    }
    return ir_block(cx, peeled);
}

static Node *tidy_blocks(Rewriter *r, Node *node) {
    return node->op == OP_BLOCK ? tidy_block(r->cx, node) : node;
}

/* The scalar unit has no floats, and a map that reads nothing costs less to repeat than to hold. */
static Node *inline_cheap_values(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    NodeMap *maps = r->state;
    if (node->op == OP_AT && map_get(maps, node->args[0])) {
        node = rewrite_operands(r, node);
        return ir_map_element(cx, map_get(maps, node->args[0]), node->args + 1);
    }
    if (node->op != OP_LET) return NULL;
    Node *value = rewrite(r, node->args[1]);
    if (value->op == OP_MAP && ir_last(value)->op == OP_CONSTANT)
        map_put(cx, maps, node->args[0], value);
    if (is_tensor(value) || !element_is_float(element_of(value)) || ir_contains(cx, value, OP_AT) ||
        ir_contains(cx, value, OP_REDUCE))
        return NULL;
    map_put(cx, &r->done, node->args[0], value);
    return ir_block(cx, (Nodes){0});
}

Node *tidy_thread(Context *cx, Node *thread) {
    NodeMap maps = {0};
    thread = rewrite(&(Rewriter){.cx = cx, .before = inline_cheap_values, .state = &maps}, thread);
    return rewrite(&(Rewriter){.cx = cx, .after = tidy_blocks}, thread);
}
