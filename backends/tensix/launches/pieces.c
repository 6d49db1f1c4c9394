/* pieces.c: cut a formula that is more than a core holds: in tensors, buffers or code.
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
    size_t (*measure)(Context *cx, Node *expression);
    size_t most;         /* in a piece, by that measure */
    Node *stored, *read; /* the last piece, unless it is under a condition; and its replacement */
} Cutter;

static size_t tensors_read(Context *cx, Node *expression) {
    Nodes variables = ir_free_variables(cx, expression);
    size_t count = 0;
    for (size_t i = 0; i < variables.count; i++) count += is_tensor(variables.items[i]);
    return count;
}

static bool count_operation(void *count, Node *node) {
    *(size_t *)count += node->op == OP_REDUCE || (op_info(node->op)->kind == KIND_ELEMENTWISE &&
                                                  element_is_float(element_of(node)));
    return node->op != OP_AT;
}

static size_t float_operations(Context *cx, Node *expression) {
    size_t count = 0;
    ir_walk(cx, expression, count_operation, &count);
    return count;
}

/* A side of a branch may read out of range where it is not taken. */
static Node *store_piece(Cutter *c, Node *whole, const Path *path) {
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
    Node *map =
        indices.count ? ir_map(cx, indices.items, indices.count, piece) : map_of_one(cx, piece);
    if (!indices.count) nodes_push(cx, &indices, ir_index(cx, 0));
    c->stored = piece == whole ? whole : NULL;
    c->read = ir_at(cx, ir_let(cx, c->out, "piece", ir_fresh_copy(cx, map)), indices.items);
    return c->read;
}

/* The expression with its heaviest part that fits stored first; or itself. */
static Node *cut_once(Cutter *c, Node *node, const Path *path) {
    Context *cx = c->cx;
    size_t count = c->measure(cx, node);
    if (count <= c->most)
        return count > 1 && element_of(node) != TYPE_BOOL ? store_piece(c, node, path) : node;
    if (node->op == OP_REDUCE) {
        Nodes own = ir_indices(cx, node);
        nodes_append(cx, &c->indices, own.items, own.count);
        return ir_with_body(cx, node, cut_once(c, ir_last(node), path));
    }
    if (op_info(node->op)->kind != KIND_ELEMENTWISE && node->op != OP_BRANCH) return node;
    Path inner = {node, node->count - 1, path};
    for (size_t i = 0; i + 1 < node->count; i++)
        if (c->measure(cx, node->args[i]) > c->measure(cx, node->args[inner.operand]))
            inner.operand = i;
    Nodes operands = operands_of(cx, node);
    operands.items[inner.operand] = cut_once(c, node->args[inner.operand], &inner);
    return ir_remake(cx, node, operands.items, operands.count);
}

/* Cuts until no more than `goal` is left, or until a cut takes nothing away. */
static Node *cut_down(Cutter cutter, Node *let, size_t goal) {
    Context *cx = cutter.cx;
    Node *map = ir_written(let->args[1]);
    Node *element = ir_last(map);
    for (size_t count = cutter.measure(cx, element); count > goal;) {
        size_t pieces = cutter.out->count;
        cutter.indices = ir_indices(cx, map);
        cutter.stored = NULL;
        Node *rest = cut_once(&cutter, element, NULL);
        if (cutter.stored) rest = ir_replace(cx, rest, cutter.stored, cutter.read);
        size_t left = cutter.measure(cx, rest);
        if (left >= count) {
            cutter.out->count = pieces;
            break;
        }
        element = rest;
        count = left;
    }
    return ir_with_body(cx, let, ir_replace(cx, let->args[1], map, ir_with_body(cx, map, element)));
}

static size_t operations_of(Context *cx, const Node *let) {
    return float_operations(cx, ir_last(ir_written(let->args[1])));
}

/* Only a trial tells what an operation takes, so a formula is cut until its parts fit. */
static void add_fitted(Context *cx, const TensixMachine *machine, Node *let, Nodes *out) {
    size_t count = operations_of(cx, let);
    if (count <= 2 || !overfills_core(cx, machine, trial_let(cx, let->args[1]))) {
        nodes_push(cx, out, let);
        return;
    }
    Nodes parts = {0};
    Cutter cutter = {.cx = cx, .out = &parts, .measure = float_operations, .most = count / 2};
    nodes_push(cx, &parts, cut_down(cutter, let, count - count / 4));
    for (size_t i = 0; i < parts.count; i++)
        if (operations_of(cx, parts.items[i]) < count)
            add_fitted(cx, machine, parts.items[i], out);
        else
            nodes_push(cx, out, parts.items[i]);
}

void add_pieces(Context *cx, const TensixMachine *machine, Node *let, Nodes *out) {
    if (ir_written(let->args[1])->op != OP_MAP) {
        nodes_push(cx, out, let);
        return;
    }
    size_t room = (size_t)machine->chip->tensors;
    Nodes parts = {0};
    Cutter cutter = {
        .cx = cx, .out = &parts, .measure = tensors_read, .most = room - SPARE_TENSORS};
    nodes_push(cx, &parts, cut_down(cutter, let, room));
    for (size_t i = 0; i < parts.count; i++) add_fitted(cx, machine, parts.items[i], out);
}
