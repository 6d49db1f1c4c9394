/* handles.c: string subscripts on a safetensors handle, which load a tensor or keep one. */
#include "lang/host.h"

/* A name or a field: looking at one has no effect, so it can be evaluated again. */
static bool is_handle(Checker *c, Node *syntax) {
    const Node *root = syntax;
    while (root->op == OP_FIELD) root = root->args[0];
    if (root->op != OP_NAME || !find_binding(c, root->text)) return false;
    Value value = value_of(c, syntax);
    return value.kind == VALUE_DATA && is_index(value.node);
}

/* Null unless this is a string subscript on a handle. */
static Node *key_of(Checker *c, Node *syntax) {
    if (syntax->op != OP_SUBSCRIPT || syntax->count != 2 || syntax->args[1]->op == OP_SLICE ||
        syntax->args[1]->op == OP_IN || !is_handle(c, syntax->args[0]))
        return NULL;
    Value key = value_of(c, syntax->args[1]);
    return is_string(key) ? to_data(c, key) : NULL;
}

Value value_of_initialiser(Checker *c, Node *declaration) {
    Node *initialiser = declaration->args[1];
    Node *name = key_of(c, initialiser);
    if (!name) return value_of(c, initialiser);
    locate(c, initialiser->loc);
    Node *type = expand_type(c, declaration->args[0]);
    if (type->op != OP_TENSOR_TYPE)
        reject(c,
               "loading by name needs a declared type, as in const w: Tensor<f16, [O, I]> = ...");
    Node *handle = value_of(c, initialiser->args[0]).node;
    Node *element = ir_text(c->cx, element_name(evaluate_element(c, type->args[0])));
    Node *pending = new_pending(c);
    host_do(c, "tl_weights_load", IR_ARGS(handle, name, element, pending));
    return data_value(receive_pending(c, pending, type, "the loaded tensor"));
}

bool assign_to_handle(Checker *c, Node *assignment) {
    Node *name = key_of(c, assignment->args[0]);
    if (!name) return false;
    Value value = value_of(c, assignment->args[1]);
    locate(c, assignment->loc);
    bool is_data = value.kind == VALUE_DATA || value.kind == VALUE_LIST;
    if (assignment->op != OP_ASSIGN || !is_data || !is_tensor(to_data(c, value)))
        reject(c, "a handle only takes a whole tensor, as in file[\"name\"] = w");
    Node *handle = value_of(c, assignment->args[0]->args[0]).node;
    Node *tensor = to_variable(c, to_data(c, value), "kept");
    host_do(c, "tl_weights_put", IR_ARGS(handle, name, tensor));
    return true;
}
