#include "compiler/ir/fold.h"

static Node *fold_constants(Context *cx, const Node *node) {
    Scalar operands[3] = {{0}};
    for (size_t i = 0; i < node->count; i++) {
        if (node->args[i]->op != OP_CONSTANT) return NULL;
        operands[i] = node->args[i]->value;
    }
    Scalar value = scalar_apply(node->op, element_of(node->args[0]), operands);
    return ir_constant(cx, element_of(node), value);
}

static bool holds_every_value(Element wide, Element narrow) {
    if (element_is_block_float(wide)) return false;
    if (element_is_block_float(narrow)) return wide == TYPE_F32 || wide == TYPE_F64;
    return element_bytes(wide) > element_bytes(narrow) &&
           element_is_float(wide) == element_is_float(narrow) && narrow != TYPE_BOOL;
}

static Node *fold_cast(Context *cx, const Node *node) {
    Node *operand = node->args[1];
    Element to = element_of(node);
    Element from = element_of(operand);
    if (to == from) return operand;
    if (operand->op == OP_CONSTANT)
        return ir_constant(
            cx, to, (node->op == OP_CAST ? scalar_cast : scalar_bitcast)(to, from, operand->value));
    bool is_round_trip = operand->op == node->op && element_of(operand->args[1]) == to;
    if (is_round_trip && (node->op == OP_BITCAST || holds_every_value(from, to)))
        return operand->args[1];
    return NULL;
}

/* `a op b` for integers or bools, where the constant b may leave a as it is or decide alone. */
static Node *fold_identity(Op op, Node *a, Node *b) {
    bool is_bool = element_of(a) == TYPE_BOOL;
    if (is_integer_constant(b, 0)) {
        if (op == OP_ADD || op == OP_OR || op == OP_XOR) return a;
        return op == OP_MUL || op == OP_AND ? b : NULL;
    }
    if (!is_integer_constant(b, 1)) return NULL;
    if (op == OP_MUL || (is_bool && op == OP_AND)) return a;
    return is_bool && op == OP_OR ? b : NULL;
}

Node *ir_fold(Context *cx, const Node *node) {
    if (node->op == OP_LANE && node->args[0]->op == OP_SPLAT) return node->args[0]->args[0];
    if (op_info(node->op)->kind != KIND_ELEMENTWISE) return NULL;
    if (node->op == OP_CAST || node->op == OP_BITCAST) return fold_cast(cx, node);
    if (node->op == OP_SELECT || node->op == OP_BRANCH) {
        if (node->args[0]->op == OP_CONSTANT) return node->args[node->args[0]->value.i ? 1 : 2];
        return node->args[1] == node->args[2] ? node->args[1] : NULL;
    }
    Node *folded = fold_constants(cx, node);
    if (folded || node->count != 2) return folded;
    size_t constant = node->args[1]->op == OP_CONSTANT;
    return fold_identity(node->op, node->args[!constant], node->args[constant]);
}
