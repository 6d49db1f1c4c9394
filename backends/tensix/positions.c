/* positions.c: the front end packs a value's rank and its position into one integer.
 *   before: (and (reduce min j (or (shl RANK-OF-X 32) j)) 4294967295)
 *   after:  (reduce min j (select (ge X (reduce max k X)) j COUNT)), with NaN ahead of all */
#include "backends/tensix/positions.h"

#include "backends/tensix/passes.h"
#include "backends/tensix/range.h"

enum { POSITION_BITS = 32 };

/* The value that a rank orders, and which end of that order wins. */
static Node *ranked_value(Node *rank, Op *winner) {
    if (rank->op == OP_CAST && element_of(rank->args[1]) == TYPE_I32) rank = rank->args[1];
    *winner = rank->op == OP_NOT ? OP_MAX : OP_MIN;
    if (rank->op == OP_NOT) return rank->args[0];
    if (rank->op != OP_SELECT || !is_integer_constant(rank->args[1], INT32_MIN) ||
        rank->args[0]->op != OP_NE || rank->args[2]->op != OP_SELECT)
        return rank;
    Node *value = rank->args[0]->args[0];
    const Node *is_behind = rank->args[2]->args[0];
    if (value != rank->args[0]->args[1] || !is_behind->count ||
        is_behind->args[0]->op != OP_BITCAST || is_behind->args[0]->args[1] != value)
        return rank;
    if (is_behind->op == OP_LT) *winner = OP_MAX;
    return value;
}

static Node *first_extreme(Context *cx, Node *reduction, Node *rank, Node *position) {
    Op winner = OP_MIN;
    Node *value = ranked_value(rank, &winner);
    Nodes indices = ir_indices(cx, reduction);
    Nodes fresh = {0};
    Node *count = ir_index(cx, 1);
    for (size_t i = 0; i < indices.count; i++) {
        Node *end = range_end(indices.items[i]);
        nodes_push(cx, &fresh, ir_index_variable(cx, indices.items[i]->text, end));
        count = index_mul(cx, count, end);
    }
    /* The program may have packed something else in the same way. */
    if (!index_is_within(cx, position, count) || !range_is_within(cx, rank, INT32_MIN, INT32_MAX))
        return NULL;
    Node *again = ir_substitute(cx, value, indices.items, fresh.items, fresh.count);
    Node *extreme = ir_reduce(cx, winner, fresh.items, fresh.count, again);
    if (!element_is_float(element_of(value)))
        return ir_with_body(cx, reduction,
                            IR(cx, OP_SELECT, IR(cx, OP_EQ, value, extreme), position, count));

    /* The last bits of a tiny extreme are flushed, and some value must still win. */
    Node *slack = ir_number(cx, TYPE_F32, winner == OP_MAX ? -0x1p-124 : 0x1p-124);
    Node *wins = IR(cx, winner == OP_MAX ? OP_GE : OP_LE, value, IR(cx, OP_ADD, extreme, slack));
    Node *key = IR(cx, OP_SELECT, wins, position, count);
    key = IR(cx, OP_SELECT, IR(cx, OP_NE, value, value), index_sub(cx, position, count), key);
    Node *least = ir_with_body(cx, reduction, key);
    return IR(cx, OP_SELECT, IR(cx, OP_LT, least, ir_index(cx, 0)), IR(cx, OP_ADD, least, count),
              least);
}

/* Null unless the value is the least of such keys. */
static Node *position_in(Context *cx, Node *value) {
    if (value->op != OP_REDUCE || value->value.i != OP_MIN) return NULL;
    const Node *key = ir_last(value);
    if (key->op != OP_OR || key->args[0]->op != OP_SHL ||
        !is_integer_constant(key->args[0]->args[1], POSITION_BITS))
        return NULL;
    return first_extreme(cx, value, key->args[0]->args[0], key->args[1]);
}

/* A map of keys gets a map of positions beside it, and stays for any reader of the ranks. */
static Node *unpack(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    NodeMap *positions = r->state;
    Node *map = let_of(node, OP_MAP);
    Node *position =
        node->op == OP_LET ? position_in(cx, map ? ir_last(map) : node->args[1]) : NULL;
    if (position && map) position = ir_with_body(cx, map, position);
    if (position) {
        Nodes both = {0};
        nodes_push(cx, &both, node);
        map_put(cx, positions, node->args[0], ir_let(cx, &both, "position", position));
        return ir_block(cx, both);
    }
    if (node->op != OP_AND || !is_integer_constant(node->args[1], UINT32_MAX)) return node;
    Node *key = node->args[0];
    if (key->op == OP_AT && map_get(positions, key->args[0]))
        return ir_at(cx, map_get(positions, key->args[0]), key->args + 1);
    position = key->op == OP_VAR ? map_get(positions, key) : position_in(cx, key);
    return position ? position : node;
}

Node *unpack_positions(Context *cx, Node *root) {
    NodeMap positions = {0};
    return rewrite(&(Rewriter){.cx = cx, .after = unpack, .state = &positions}, root);
}
