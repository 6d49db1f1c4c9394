/* rules_kernel.c: the type rules of ops_kernel.def. */
#include "compiler/ir/rules.h"

const char *rule_kernel(Context *cx, Node *node) {
    (void)cx;
    size_t carries = ir_run_length(node, 0, OP_CARRY);
    for (size_t i = 0; i < carries; i++)
        if (!is_tensor(node->args[i]->args[0])) return "a kernel carries tensors";
    for (size_t i = carries; i < carries + 2; i++) {
        const Node *index = node->args[i]->args[0];
        if (!is_integer_constant(range_first(index), 0) ||
            !is_integer_constant(range_step(index), 1))
            return "a core's coordinates start at 0 and step by 1";
    }
    return NULL;
}

const char *rule_queue(Context *cx, Node *node) {
    return rank_of(node->args[0]) ? rule_given(cx, node) : "a block has an axis";
}

const char *rule_semaphore(Context *cx, Node *node) {
    node->type = type_scalar(cx, TYPE_U32);
    return NULL;
}

const char *rule_fill(Context *cx, Node *node) {
    (void)cx;
    const Node *block = node->args[0];
    const Node *map = node->args[1];
    return rank_of(block) == rank_of(map) && element_of(block) == element_of(map)
               ? NULL
               : "the block and the map differ in rank or in element";
}

const char *rule_counter(Context *cx, Node *node) {
    return node->args[0]->type == type_scalar(cx, TYPE_U32) ? NULL : "this needs a semaphore";
}

const char *rule_print(Context *cx, Node *node) {
    (void)cx;
    for (size_t i = 0; i < node->count; i++) {
        const Node *value = node->args[i];
        if (value->type->op != OP_SCALAR ||
            (element_of(value) == TYPE_STRING && value->op != OP_CONSTANT))
            return "a kernel prints numbers and constant strings";
    }
    return NULL;
}
