#include "compiler/passes/analysis.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/kernel.h"
#include "compiler/ir/rewrite.h"

#include <math.h>

typedef struct {
    Context *cx;
    const Node *tensor;
    Nodes found;
} AccessSearch;

static bool find_accesses(void *state, Node *node) {
    AccessSearch *search = state;
    if (node->op == OP_AT && (!search->tensor || node->args[0] == search->tensor))
        nodes_push(search->cx, &search->found, node);
    return !search->tensor || (node->variables & search->tensor->variables);
}

Nodes accesses_of(Context *cx, Node *root, const Node *tensor) {
    AccessSearch search = {.cx = cx, .tensor = tensor};
    ir_walk(cx, root, find_accesses, &search);
    return search.found;
}

Nodes written_position(Context *cx, const Node *origin, const Node *map) {
    Nodes position = ir_indices(cx, map);
    for (size_t axis = 0; axis < position.count; axis++)
        position.items[axis] = index_add(cx, origin->args[axis], position.items[axis]);
    return position;
}

bool reads_only_in_place(Context *cx, Node *tensor, const Node *origin, Node *map) {
    Nodes reads = accesses_of(cx, map, tensor);
    Nodes position = written_position(cx, origin, map);
    for (size_t i = 0; i < reads.count; i++) {
        for (size_t axis = 0; axis < position.count; axis++) {
            Node *read = reads.items[i]->args[axis + 1];
            Node *written = position.items[axis];
            if (read != written &&
                !(index_proves_le(cx, read, written) && index_proves_le(cx, written, read)))
                return false;
        }
    }
    return true;
}

bool mentioned_from(Context *cx, const Node *block, size_t first, const Node *variable) {
    for (size_t i = first; i < block->count; i++)
        if (ir_mentions(cx, block->args[i], variable)) return true;
    return false;
}

bool overwrites_input(Context *cx, const Node *statement, Node *reader) {
    if (statement->op == OP_POP) return ir_mentions(cx, reader, statement->args[0]);
    if (statement->op == OP_LET)
        return statement->args[1]->op == OP_UPDATE &&
               ir_mentions(cx, reader, statement->args[1]->args[0]);
    for (size_t i = 0; i < statement->count && statement->args[i]->op == OP_CARRY; i++)
        if (is_tensor(statement->args[i]->args[1]) &&
            ir_mentions(cx, reader, statement->args[i]->args[1]))
            return true;
    return false;
}

bool is_made_of_sizes(Context *cx, Node *node) {
    Nodes variables = ir_free_variables(cx, node);
    for (size_t i = 0; i < variables.count; i++)
        if (!is_size_variable(variables.items[i]) && !is_loop_variable(variables.items[i]))
            return false;
    return true;
}

Node *identity_of(Context *cx, const Node *reduction) {
    Element element = element_of(reduction);
    return ir_constant(cx, element, scalar_identity((Op)reduction->value.i, element));
}

bool has_spans(Context *cx, const Node *loop) {
    Nodes indices = ir_indices(cx, loop);
    for (size_t i = 0; i < indices.count; i++)
        if (!is_integer_constant(range_step(indices.items[i]), 1)) return true;
    return false;
}

static bool add_cost(void *state, Node *node) {
    enum { DIVISION = 3, LIBRARY_FUNCTION = 8 };
    int64_t *cost = state;
    if (node->op == OP_AT || node->op == OP_OVER) return false;
    if (op_info(node->op)->kind != KIND_ELEMENTWISE || node->op == OP_CAST ||
        node->op == OP_BITCAST)
        return true;
    if (node->op == OP_DIV || node->op == OP_MOD || node->op == OP_SQRT)
        *cost += DIVISION;
    else
        *cost +=
            node->op == OP_POW || (node->op >= OP_EXP && node->op <= OP_ERF) ? LIBRARY_FUNCTION : 1;
    return true;
}

int64_t arithmetic_cost(Context *cx, Node *expression) {
    int64_t cost = 0;
    ir_walk(cx, expression, add_cost, &cost);
    return cost;
}

typedef struct {
    Context *cx;
    Nodes indices;
    int64_t cost;
} VaryingCost;

static bool add_varying_cost(void *state, Node *node) {
    VaryingCost *varying = state;
    return ir_mentions_any(varying->cx, node, varying->indices) && add_cost(&varying->cost, node);
}

int64_t cost_per_element(Context *cx, Node *map) {
    enum { LARGEST_UNIFORM = 24 };
    Node *element = ir_last(map);
    if (element->weight > LARGEST_UNIFORM) return arithmetic_cost(cx, element);
    VaryingCost varying = {cx, ir_indices(cx, map), 0};
    ir_walk(cx, element, add_varying_cost, &varying);
    return varying.cost;
}

bool reduces_under_branch(Context *cx, Node *element) {
    Nodes branches = ir_collect(cx, element, OP_BRANCH);
    for (size_t i = 0; i < branches.count; i++)
        if (ir_contains(cx, branches.items[i], OP_REDUCE)) return true;
    return false;
}

bool has_effects(Context *cx, Node *statement) {
    return ir_contains(cx, statement, OP_CHECK) || ir_contains(cx, statement, OP_CALL_HOST) ||
           has_kernel_effects(statement);
}

bool is_zero(const Node *value) {
    return value->op == OP_CONSTANT &&
           (element_is_float(element_of(value)) ? value->value.f == 0 : value->value.i == 0);
}

bool is_minus_infinity(const Node *value) {
    return value->op == OP_CONSTANT && element_is_float(element_of(value)) &&
           value->value.f == -INFINITY;
}

Node *copy_of(Context *cx, Node *tensor) {
    Nodes indices = ir_indices_for(cx, tensor);
    return ir_map(cx, indices.items, indices.count, ir_at(cx, tensor, indices.items));
}

Node *is_less(Context *cx, Node *a, Node *b) {
    bool always = index_proves_lt(cx, a, b);
    return always || index_proves_le(cx, b, a) ? ir_number(cx, TYPE_BOOL, always)
                                               : IR(cx, OP_LT, a, b);
}

Node *ir_if_less(Context *cx, Node *a, Node *b, Node *block) {
    Node *condition = is_less(cx, a, b);
    Node *nothing = ir_block(cx, (Nodes){0});
    if (condition->op == OP_CONSTANT) return condition->value.i ? block : nothing;
    return IR(cx, OP_IF, condition, block, nothing);
}

Node *map_blocks(Context *cx, Node *statement, Node *(*change)(void *state, Node *block),
                 void *state) {
    Nodes operands = {0};
    for (size_t i = 0; i < statement->count; i++) {
        Node *operand = statement->args[i];
        nodes_push(cx, &operands, operand->op == OP_BLOCK ? change(state, operand) : operand);
    }
    return ir_remake(cx, statement, operands.items, operands.count);
}
