/* normalize.c: spell every tensor as a map or an update, bound to a variable.
 *   before: (return (add (matmul x w) (broadcast (tensor f32 M N) b)))
 *   after:  (let product (map (over i) (over j) (reduce add (over k) (mul (at x i k) (at w k j)))))
 *           (let spread (map (over i) (over j) (at b j)))
 *           (let result (map (over i) (over j) (add (at product i j) (at spread i j))))
 *           (return result)
 * A reduction that would be computed again for some index around it gets a map of its own. */
#include "compiler/ir/algebra.h"
#include "compiler/ir/kernel.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/speculate.h"

typedef struct {
    Context *cx;
    Nodes statements; /* of the block being built */
    NodeMap bound;    /* tensor expressions of this block, to their variables */
} Normalizer;

static Node *as_form(Normalizer *n, Node *value);

/* --explain and --emit tl show these to the user. */
static const char *name_for(const Node *value, const char *otherwise) {
    const Node *element = value->op == OP_MAP ? ir_last(value) : value;
    if (element->op == OP_MATMUL) return "product";
    if (element->op != OP_REDUCE) return otherwise;
    if (element->value.i == OP_MAX) return "top";
    return element->value.i == OP_MIN ? "least" : "total";
}

static Node *as_variable(Normalizer *n, Node *value, const char *name) {
    Node *variable = value->op == OP_VAR ? value : map_get(&n->bound, value);
    if (!variable) {
        Loc outer = n->cx->here;
        n->cx->here = value->loc;
        variable = ir_let(n->cx, &n->statements, name, as_form(n, value));
        map_put(n->cx, &n->bound, value, variable);
        n->cx->here = outer;
    }
    return variable;
}

static Node *product_element(Normalizer *n, const Node *matmul, Nodes indices) {
    Context *cx = n->cx;
    Node *a = as_variable(n, matmul->args[0], "left");
    Node *b = as_variable(n, matmul->args[1], "right");
    Node *k = ir_index_variable(cx, "k", size_of(a, rank_of(a) - 1));
    Nodes in_a = {0};
    nodes_append(cx, &in_a, indices.items, rank_of(a) - 1);
    nodes_push(cx, &in_a, k);
    Nodes in_b = {0};
    nodes_append(cx, &in_b, indices.items, rank_of(b) > 1 ? rank_of(b) - 2 : 0);
    nodes_push(cx, &in_b, k);
    if (rank_of(b) > 1) nodes_append(cx, &in_b, indices.items + indices.count - 1, 1);
    Node *left = ir_at(cx, a, in_a.items);
    return ir_reduce(cx, OP_ADD, &k, 1, IR(cx, OP_MUL, left, ir_at(cx, b, in_b.items)));
}

typedef struct {
    Normalizer *normalizer;
    Nodes indices;
} Elements;

/* Turns an elementwise expression of tensors into that of their elements. */
static Node *take_element(Rewriter *r, Node *node) {
    Elements *elements = r->state;
    Normalizer *n = elements->normalizer;
    if (node->op == OP_MATMUL && !is_tensor(node)) return product_element(n, node, (Nodes){0});
    if (node->op == OP_AT) return rewrite_operands(r, node);
    if (node->op == OP_VAR && (!is_tensor(node) || !elements->indices.count)) return node;
    if (!node->type || !is_tensor(node) || op_info(node->op)->kind == KIND_ELEMENTWISE) return NULL;
    Node *variable = as_variable(n, node, name_for(node, "part"));
    return ir_at(r->cx, variable, elements->indices.items);
}

static Node *as_scalar(Normalizer *n, Node *value, Nodes indices) {
    Elements elements = {n, indices};
    return rewrite(&(Rewriter){.cx = n->cx, .before = take_element, .state = &elements}, value);
}

static Node *broadcast_element(Normalizer *n, Node *value, Nodes indices) {
    if (!is_tensor(value)) return as_scalar(n, value, (Nodes){0});
    Node *inner[TL_MAX_RANK];
    for (size_t axis = 0; axis < rank_of(value); axis++) {
        bool is_spread = is_integer_constant(size_of(value, axis), 1);
        inner[axis] =
            is_spread ? ir_index(n->cx, 0) : indices.items[indices.count - rank_of(value) + axis];
    }
    return ir_at(n->cx, as_variable(n, value, name_for(value, "part")), inner);
}

static Node *lift_reductions(Normalizer *n, Node *expression, Nodes around, bool in_reduction);

static Node *lift_reduction(Normalizer *n, Node *reduction, Nodes around, bool in_reduction) {
    Context *cx = n->cx;
    Nodes inside = {0};
    nodes_append(cx, &inside, around.items, around.count);
    Nodes own = ir_indices(cx, reduction);
    nodes_append(cx, &inside, own.items, own.count);
    reduction = ir_with_body(cx, reduction, lift_reductions(n, ir_last(reduction), inside, true));

    Nodes used = {0};
    Nodes fresh = {0};
    bool is_repeated = false;
    for (size_t i = 0; i < around.count; i++) {
        Node *index = around.items[i];
        if (!ir_mentions(cx, reduction, index)) {
            is_repeated |= !is_single_trip(cx, index);
            continue;
        }
        if (ir_mentions_any(cx, range_end(index), around)) return reduction;
        nodes_push(cx, &used, index);
        Node *size = index_max(cx, range_end(index), ir_index(cx, 0));
        nodes_push(cx, &fresh, ir_index_variable(cx, index->text, size));
    }
    if (!(is_repeated || in_reduction) || used.count > TL_MAX_RANK ||
        !reads_in_range(cx, reduction))
        return reduction;
    if (!used.count) return ir_let(cx, &n->statements, "total", reduction);
    Node *element = ir_substitute(cx, reduction, used.items, fresh.items, used.count);
    Node *totals =
        ir_let(cx, &n->statements, "totals", ir_map(cx, fresh.items, fresh.count, element));
    return ir_at(cx, totals, used.items);
}

static Node *lift_reductions(Normalizer *n, Node *expression, Nodes around, bool in_reduction) {
    Nodes reductions = ir_collect(n->cx, expression, OP_REDUCE);
    Nodes lifted = {0};
    for (size_t i = 0; i < reductions.count; i++)
        nodes_push(n->cx, &lifted, lift_reduction(n, reductions.items[i], around, in_reduction));
    return ir_substitute(n->cx, expression, reductions.items, lifted.items, lifted.count);
}

static Node *as_map(Normalizer *n, Node *value) {
    Nodes indices = value->op == OP_MAP ? ir_indices(n->cx, value) : ir_indices_for(n->cx, value);
    Node *element = NULL;
    if (value->op == OP_MAP)
        element = as_scalar(n, ir_last(value), (Nodes){0});
    else if (value->op == OP_MATMUL)
        element = product_element(n, value, indices);
    else if (value->op == OP_BROADCAST)
        element = broadcast_element(n, value->args[1], indices);
    else
        element = as_scalar(n, value, indices);
    element = speculate_reductions(n->cx, element);
    return ir_map(n->cx, indices.items, indices.count, lift_reductions(n, element, indices, false));
}

static Node *as_form(Normalizer *n, Node *value) {
    if (!is_tensor(value))
        return lift_reductions(n, as_scalar(n, value, (Nodes){0}), (Nodes){0}, false);
    if (value->op == OP_VAR || value->op == OP_EMPTY || value->op == OP_VIEW) return value;
    if (value->op != OP_UPDATE) return as_map(n, value);
    return ir_remake(n->cx, value,
                     IR_ARGS(value->args[0], value->args[1], as_map(n, value->args[2])));
}

static Node *normalize_block(void *context, Node *block);

static Node *normalize_operands(Normalizer *n, Node *node) {
    if (takes_block(node) || (node->op == OP_LET && node->args[1]->op == OP_QUEUE)) return node;
    Nodes operands = {0};
    for (size_t i = 0; i < node->count; i++) {
        Node *operand = node->args[i];
        if (operand->op == OP_BLOCK)
            operand = normalize_block(n->cx, operand);
        else if (operand->op == OP_CARRY)
            operand = normalize_operands(n, operand);
        else if (operand->op == OP_MAP && (node->op == OP_FILL || node->op == OP_WRITE))
            operand = as_map(n, operand);
        else if (operand->type && is_tensor(operand) && node->op != OP_LET)
            operand = as_variable(n, operand, node->op == OP_RETURN ? "result" : "next");
        else if (operand->type)
            operand = as_form(n, operand);
        /* The passes look for reductions in lets. */
        if ((node->op == OP_RETURN || node->op == OP_YIELD) &&
            ir_contains(n->cx, operand, OP_REDUCE))
            operand = ir_let(n->cx, &n->statements, name_for(operand, "result"), operand);
        nodes_push(n->cx, &operands, operand);
    }
    return ir_remake(n->cx, node, operands.items, operands.count);
}

static Node *normalize_block(void *context, Node *block) {
    Normalizer n = {.cx = context};
    for (size_t i = 0; i < block->count; i++) {
        n.cx->here = block->args[i]->loc;
        if (is_fidelity_hint(block->args[i])) n.bound = (NodeMap){0};
        nodes_push(n.cx, &n.statements, normalize_operands(&n, block->args[i]));
    }
    return ir_block(n.cx, n.statements);
}

Node *normalize(Context *cx, Node *function, const void *machine) {
    (void)machine;
    return map_blocks(cx, function, normalize_block, cx);
}
