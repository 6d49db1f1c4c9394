/* pieces.c: cut a formula that reads more tensors than a reader has room for.
 *   before: (let y (map i (add (add ... (at x38 i)) (at x39 i))))
 *   after:  (let piece (map i (add ... (at x38 i))))  (let y (map i (add (at piece i) (at x39 i))))
 */
#include "backends/tensix/launches/nests.h"

/* For what the conditions round a piece read, and for the record of failed checks. */
enum { SPARE_TENSORS = 8 };

typedef struct Path {
    Node *node;
    size_t operand;
    const struct Path *outer;
} Path;

typedef struct {
    Context *cx;
    Nodes indices, *out;
    size_t most;
} Cutter;

static size_t tensors_read(Context *cx, Node *expression) {
    Nodes variables = ir_free_variables(cx, expression);
    size_t count = 0;
    for (size_t i = 0; i < variables.count; i++) count += is_tensor(variables.items[i]);
    return count;
}

/* A side of a branch may read out of range where it is not taken. */
static Node *store_piece(const Cutter *c, Node *whole, const Path *path) {
    Context *cx = c->cx;
    Node *piece = whole;
    Node *zero = ir_number(cx, element_of(piece), 0);
    for (; path; path = path->outer)
        if (path->node->op == OP_BRANCH && path->operand)
            piece = IR(cx, OP_BRANCH, path->node->args[0], path->operand == 1 ? piece : zero,
                       path->operand == 1 ? zero : piece);
    Nodes indices = used_among(cx, piece, c->indices);
    bool is_box = indices.count <= TL_MAX_RANK;
    for (size_t i = 0; i < indices.count; i++)
        is_box &= range_end(indices.items[i])->op == OP_CONSTANT;
    if (!is_box) return whole;
    Node *map = ir_fresh_copy(cx, ir_map(cx, indices.items, indices.count, piece));
    return ir_at(cx, ir_let(cx, c->out, "piece", map), indices.items);
}

/* The expression with its heaviest part that fits stored first; or itself. */
static Node *cut_once(const Cutter *c, Node *node, const Path *path) {
    Context *cx = c->cx;
    size_t count = tensors_read(cx, node);
    if (count <= c->most)
        return count > 1 && element_of(node) != TYPE_BOOL ? store_piece(c, node, path) : node;
    if (node->op == OP_REDUCE) {
        Cutter within = *c;
        Nodes own = ir_indices(cx, node);
        within.indices = (Nodes){0};
        nodes_append(cx, &within.indices, c->indices.items, c->indices.count);
        nodes_append(cx, &within.indices, own.items, own.count);
        return ir_with_body(cx, node, cut_once(&within, ir_last(node), path));
    }
    if (op_info(node->op)->kind != KIND_ELEMENTWISE && node->op != OP_BRANCH) return node;
    Path inner = {node, node->count - 1, path};
    for (size_t i = 0; i + 1 < node->count; i++)
        if (tensors_read(cx, node->args[i]) > tensors_read(cx, node->args[inner.operand]))
            inner.operand = i;
    Nodes operands = operands_of(cx, node);
    operands.items[inner.operand] = cut_once(c, node->args[inner.operand], &inner);
    return ir_remake(cx, node, operands.items, operands.count);
}

Node *cut_into_pieces(Context *cx, const TensixMachine *machine, Node *let, Nodes *out) {
    Node *value = let->args[1];
    Node *map = value->op == OP_UPDATE ? value->args[2] : value;
    if (map->op != OP_MAP) return let;
    Cutter cutter = {cx, ir_indices(cx, map), out, (size_t)machine->chip->tensors - SPARE_TENSORS};
    Node *element = ir_last(map);
    for (size_t count = tensors_read(cx, element); count > (size_t)machine->chip->tensors;) {
        element = cut_once(&cutter, element, NULL);
        size_t left = tensors_read(cx, element);
        if (left >= count) break;
        count = left;
    }
    return ir_with_body(cx, let, ir_replace(cx, value, map, ir_with_body(cx, map, element)));
}
