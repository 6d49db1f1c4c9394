/* build.c: types and the common forms, in terms of ir_make. */
#include "compiler/ir/algebra.h"
#include "runtime/format.h"

#include <stdlib.h>
#include <string.h>

Node *ir_list(Context *cx, Op op, Nodes operands) {
    return ir_make(cx, (Head){.op = op}, operands.items, operands.count);
}

Node *ir_with_body(Context *cx, Node *node, Node *body) {
    Nodes operands = {0};
    nodes_append(cx, &operands, node->args, node->count - 1);
    nodes_push(cx, &operands, body);
    return ir_remake(cx, node, operands.items, operands.count);
}

size_t ir_run_length(const Node *node, size_t first, Op op) {
    size_t end = first;
    while (end < node->count && node->args[end]->op == op) end++;
    return end - first;
}

bool call_carries(const Node *call, const Node *variable) {
    for (size_t i = 0; i < call->count && call->args[i]->op == OP_CARRY; i++)
        if (call->args[i]->args[0] == variable) return true;
    return false;
}

bool call_passes(const Node *call, const Node *variable) {
    for (size_t i = 0; i < call->count; i++)
        if (call->args[i] == variable) return true;
    return false;
}

Node *call_returned(const Node *call) {
    for (size_t i = 0; i < call->count && call->args[i]->op == OP_CARRY; i++)
        if (!call_passes(call, call->args[i]->args[0])) return call->args[i]->args[0];
    return NULL;
}

Node *type_scalar(Context *cx, Element element) {
    if (!cx->scalar_types[element])
        cx->scalar_types[element] =
            ir_make(cx, (Head){.op = OP_SCALAR, .integer = element}, NULL, 0);
    return cx->scalar_types[element];
}

static Node *make_prefixed(Context *cx, Op op, Node *first, Node *const *rest, size_t count) {
    Nodes operands = {0};
    nodes_push(cx, &operands, first);
    nodes_append(cx, &operands, rest, count);
    return ir_list(cx, op, operands);
}

Node *type_tensor(Context *cx, Element element, Node *const *sizes, size_t rank) {
    return make_prefixed(cx, OP_TENSOR, type_scalar(cx, element), sizes, rank);
}

Node *type_vector(Context *cx, Element element, int64_t lanes) {
    return ir_make(cx, (Head){.op = OP_VECTOR, .integer = lanes},
                   IR_ARGS(type_scalar(cx, element)));
}

Node *type_with_element(Context *cx, Node *type, Element element) {
    if (type->op == OP_TENSOR) return type_tensor(cx, element, type->args + 1, rank_of(type));
    if (type->op == OP_VECTOR) return type_vector(cx, element, lanes_of(type));
    return type_scalar(cx, element);
}

size_t rank_of(const Node *node) { return is_tensor(node) ? ir_type_of(node)->count - 1 : 0; }

int64_t lanes_of(const Node *node) {
    return ir_type_of(node)->op == OP_VECTOR ? ir_type_of(node)->value.i : 0;
}

Node *size_of(const Node *tensor, size_t axis) { return ir_type_of(tensor)->args[axis + 1]; }

bool is_index(const Node *value) {
    return value->type && value->type->op == OP_SCALAR && element_of(value) == TYPE_I64;
}

Node *ir_index(Context *cx, int64_t value) {
    return ir_constant(cx, TYPE_I64, (Scalar){.i = value});
}

Node *ir_number(Context *cx, Element element, double value) {
    if (element == TYPE_STRING) return ir_text(cx, "");
    return ir_constant(cx, element, scalar_cast(element, TYPE_F64, (Scalar){.f = value}));
}

Node *ir_text(Context *cx, const char *text) {
    Node *constant = names_get(&cx->texts, text);
    if (constant) return constant;
    text = arena_copy(&cx->arena, text, strlen(text));
    constant = ir_constant(cx, TYPE_STRING, (Scalar){.i = (intptr_t)text});
    names_put(&cx->arena, &cx->texts, text, constant);
    return constant;
}

const char *scalar_text(Scalar value) {
    return (const char *)value.i; /* NOLINT(performance-no-int-to-ptr) */
}

const char *constant_text(Context *cx, const Node *constant) {
    uint64_t stored = 0;
    scalar_store(element_of(constant), &stored, 0, constant->value);
    char *made =
        tl_format(&(tl_tensor){.data = &stored, .dtype = element_dtype(element_of(constant))});
    if (!made) internal_error("out of memory");
    const char *text = arena_copy(&cx->arena, made, strlen(made));
    free(made);
    return text;
}

bool is_integer_constant(const Node *node, int64_t value) {
    return node->op == OP_CONSTANT && !element_is_float(element_of(node)) && node->value.i == value;
}

Node *ir_index_variable(Context *cx, const char *name, Node *end) {
    Node *zero = ir_index(cx, 0);
    return ir_loop_variable(cx, name, zero, end, ir_index(cx, 1));
}

Node *ir_cast(Context *cx, Element element, Node *value) {
    return element_of(value) == element ? value : IR(cx, OP_CAST, type_scalar(cx, element), value);
}

Node *ir_at(Context *cx, Node *tensor, Node *const *indices) {
    return make_prefixed(cx, OP_AT, tensor, indices, rank_of(tensor));
}

static Node *make_binder(Context *cx, Head head, Node *const *indices, size_t count, Node *body) {
    Nodes operands = {0};
    for (size_t i = 0; i < count; i++) nodes_push(cx, &operands, IR(cx, OP_OVER, indices[i]));
    nodes_push(cx, &operands, body);
    return ir_make(cx, head, operands.items, operands.count);
}

Node *ir_map(Context *cx, Node *const *indices, size_t rank, Node *element) {
    return make_binder(cx, (Head){.op = OP_MAP}, indices, rank, element);
}

Node *ir_reduce(Context *cx, Op combine, Node *const *indices, size_t count, Node *term) {
    return make_binder(cx, (Head){.op = OP_REDUCE, .integer = combine}, indices, count, term);
}

Node *ir_origin(Context *cx, Node *const *indices, size_t rank) {
    Nodes operands = {0};
    for (size_t i = 0; i < rank; i++)
        nodes_push(cx, &operands, indices ? indices[i] : ir_index(cx, 0));
    return ir_list(cx, OP_ORIGIN, operands);
}

Node *ir_block(Context *cx, Nodes statements) { return ir_list(cx, OP_BLOCK, statements); }

Node *ir_for(Context *cx, Node *index, Nodes body) {
    return make_binder(cx, (Head){.op = OP_FOR}, &index, 1, ir_block(cx, body));
}

Node *ir_let(Context *cx, Nodes *statements, const char *name, Node *value) {
    Node *variable = ir_let_variable(cx, name, value);
    nodes_push(cx, statements, IR(cx, OP_LET, variable, value));
    return variable;
}

Node *ir_name(Context *cx, Nodes *statements, const char *name, Node *value) {
    return value->op == OP_CONSTANT || value->op == OP_VAR ? value
                                                           : ir_let(cx, statements, name, value);
}

Node *ir_check(Context *cx, Node *condition, const char *message, Node *const *values,
               size_t count) {
    Nodes operands = {0};
    nodes_push(cx, &operands, condition);
    nodes_append(cx, &operands, values, count);
    return ir_make(cx, (Head){.op = OP_CHECK, .text = message}, operands.items, operands.count);
}

Nodes defined_by(Context *cx, const Node *statement) {
    Nodes defined = {0};
    if (statement->op == OP_LET) nodes_push(cx, &defined, statement->args[0]);
    for (size_t i = 0; i < statement->count && statement->args[i]->op == OP_CARRY; i++)
        nodes_push(cx, &defined, statement->args[i]->args[0]);
    return defined;
}

Nodes ir_indices(Context *cx, const Node *binder) {
    Nodes indices = {0};
    for (size_t i = 0; i < binder->count; i++)
        if (binder->args[i]->op == OP_OVER) nodes_push(cx, &indices, binder->args[i]->args[0]);
    return indices;
}

Nodes ir_indices_for(Context *cx, const Node *tensor) {
    static const char *const names[TL_MAX_RANK] = {"b5", "b4", "b3", "b2", "b1", "b", "i", "j"};
    size_t rank = rank_of(tensor);
    Nodes indices = {0};
    for (size_t axis = 0; axis < rank; axis++) {
        const char *name = rank == 1 ? "i" : names[TL_MAX_RANK - rank + axis];
        nodes_push(cx, &indices, ir_index_variable(cx, name, size_of(tensor, axis)));
    }
    return indices;
}

Node *ir_span_length(Context *cx, Node *index) {
    return index_min(cx, range_step(index), index_sub(cx, range_end(index), index));
}
