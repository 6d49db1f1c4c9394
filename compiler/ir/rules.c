/* rules.c: the type rules of the operators in ops.def. */
#include "compiler/ir/rules.h"

#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"

#include <string.h>

static bool is_scalar(const Node *value) { return value->type->op == OP_SCALAR; }
static bool is_condition(const Node *value) {
    return is_scalar(value) && element_of(value) == TYPE_BOOL;
}

static bool is_computable(const Node *value) {
    return !element_is_narrow(element_of(value)) && element_of(value) != TYPE_STRING;
}

static const char *typed(Node *node, Node *type) {
    node->type = type;
    return NULL;
}

const char *rule_none(Context *cx, Node *node) {
    (void)cx;
    (void)node;
    return NULL;
}

const char *rule_given(Context *cx, Node *node) {
    (void)cx;
    return typed(node, node->args[0]);
}

const char *rule_index(Context *cx, Node *node) { return typed(node, type_scalar(cx, TYPE_I64)); }

const char *rule_tensor_type(Context *cx, Node *node) {
    (void)cx;
    if (rank_of(node) && element_of(node) == TYPE_STRING) return "a tensor holds no strings";
    return rank_of(node) > TL_MAX_RANK ? "a tensor has at most 8 axes" : NULL;
}

static const char *check_lanes(int64_t lanes) {
    bool fits = lanes >= 2 && lanes <= 64 && (lanes & (lanes - 1)) == 0;
    return fits ? NULL : "a vector has 2 to 64 lanes, a power of two";
}

const char *rule_vector_type(Context *cx, Node *node) {
    (void)cx;
    return element_of(node) == TYPE_STRING ? "a vector holds no strings"
                                           : check_lanes(node->value.i);
}

static const Node *terminator(const Node *block) {
    const Node *last = block->count ? ir_last(block) : NULL;
    return last && (last->op == OP_YIELD || last->op == OP_RETURN) ? last : NULL;
}

static const char *check_stops(const Node *node, const Node *block) {
    for (size_t i = 0; node->op != OP_FOR && i < block->count; i++)
        if (block->args[i]->op == OP_STOP) return "a stop stands directly in the block of a for";
    return NULL;
}

static const char *check_returned(const FunctionParts *parts, const Node *returned) {
    size_t next = 0;
    for (; next < parts->outputs.count && next < returned->count; next++) {
        const Node *output = parts->outputs.items[next];
        if (element_of(returned->args[next]) != element_of(output->args[0]) ||
            (int64_t)rank_of(returned->args[next]) != output->value.i)
            return "a returned value differs from its output";
    }
    size_t expected = parts->outputs.count;
    for (size_t i = 0; i < parts->parameters.count; i++) {
        const Node *parameter = parts->parameters.items[i];
        if (parameter->op != OP_REF) continue;
        if (expected < returned->count &&
            returned->args[expected]->type != parameter->args[0]->type)
            return "a ref parameter's last value has another type";
        expected++;
    }
    return expected == returned->count ? NULL : "return needs each result, then each ref's value";
}

const char *rule_function(Context *cx, Node *node) {
    FunctionParts parts = function_parts(cx, node);
    for (size_t i = 0; i < parts.sizes.count; i++) {
        size_t parameter = 0;
        size_t axis = 0;
        if (!function_size_source(node, parts.sizes.items[i], &parameter, &axis))
            return "a size is not the whole of any parameter's axis";
    }
    const Node *last = terminator(parts.body);
    if (last && last->op == OP_YIELD) return "a function cannot yield";
    const char *problem = check_stops(node, parts.body);
    return last && !problem ? check_returned(&parts, last) : problem;
}

const char *rule_parameter(Context *cx, Node *node) {
    (void)cx;
    const Node *variable = node->args[0];
    if (node->count > 1 && node->args[1]->type != variable->type)
        return "the default has another type than its parameter";
    return is_scalar(variable) || rank_of(variable) || node->op == OP_REF
               ? NULL
               : "a parameter is a scalar, or has an axis";
}

const char *rule_output(Context *cx, Node *node) {
    (void)cx;
    return node->value.i < 0 || node->value.i > TL_MAX_RANK ? "a rank is 0 to 8" : NULL;
}

const char *rule_binding(Context *cx, Node *node) {
    (void)cx;
    return node->args[0]->type == node->args[1]->type
               ? NULL
               : "the variable has another type than its value";
}

const char *rule_block(Context *cx, Node *node) {
    (void)cx;
    for (size_t i = 0; i < node->count; i++) {
        Op op = node->args[i]->op;
        if (op == OP_MODULE || op == OP_FUNCTION) return "functions do not nest";
        if ((op == OP_YIELD || op == OP_RETURN) && i + 1 < node->count)
            return "yield and return end a block";
    }
    return NULL;
}

const char *rule_condition(Context *cx, Node *node) {
    (void)cx;
    size_t holes = 0;
    for (const char *hole = strstr(node->text, "{}"); hole; hole = strstr(hole + 2, "{}")) holes++;
    if (node->count > 1 && holes != node->count - 1)
        return "a check needs one index for each {} in its message";
    return is_condition(node->args[0]) ? NULL : "a condition is one bool";
}

const char *rule_stop(Context *cx, Node *node) {
    (void)cx;
    return is_condition(node->args[0]) ? NULL : "a condition is one bool";
}

static const char *check_yield(const Node *node, const Node *block) {
    size_t carried = ir_run_length(node, 0, OP_CARRY);
    const Node *last = terminator(block);
    if (last && last->op == OP_RETURN) return "a loop or a branch cannot return";
    if ((last ? last->count : 0) != carried)
        return "a block yields one value for each that is carried";
    for (size_t i = 0; i < carried; i++)
        if (last->args[i]->type != node->args[i]->args[0]->type)
            return "a yielded value has another type than the carried one";
    return check_stops(node, block);
}

const char *rule_loop(Context *cx, Node *node) {
    (void)cx;
    return check_yield(node, ir_last(node));
}

const char *rule_branch(Context *cx, Node *node) {
    (void)cx;
    if (!is_condition(if_condition(node))) return "a condition is one bool";
    const char *problem = check_yield(node, if_side(node, true));
    return problem ? problem : check_yield(node, if_side(node, false));
}

const char *rule_call(Context *cx, Node *node) {
    (void)cx;
    size_t carried = ir_run_length(node, 0, OP_CARRY);
    for (size_t i = 0; i < node->count; i++) {
        const Node *value = i < carried ? node->args[i]->args[0] : node->args[i];
        bool is_returned = i < carried && !call_passes(node, value);
        if (is_returned && (!is_scalar(value) || value != call_returned(node)))
            return "a C function returns one scalar at most";
        if (lanes_of(value)) return "a call takes no vectors";
        bool is_by_value = is_returned || (is_scalar(value) && !call_carries(node, value));
        if (is_by_value && element_is_narrow_float(element_of(value)))
            return "C takes no narrow float by value";
    }
    return NULL;
}

static const char *check_counting(const Node *node) {
    for (size_t i = 0; i < node->count; i++) {
        const Node *index = node->args[i]->op == OP_OVER ? node->args[i]->args[0] : NULL;
        if (index && !(is_integer_constant(range_first(index), 0) &&
                       is_integer_constant(range_step(index), 1)))
            return "these indices start at 0 and step by 1";
    }
    return NULL;
}

const char *rule_tasks(Context *cx, Node *node) {
    const char *problem = check_counting(node);
    return problem ? problem : rule_loop(cx, node);
}

const char *rule_extent(Context *cx, Node *node) {
    if (node->value.i < 0 || node->value.i >= (int64_t)rank_of(node->args[0]))
        return "the tensor has no such axis";
    return rule_index(cx, node);
}

static const char *uniform(Node *node, bool element_fits, const char *otherwise) {
    for (size_t i = 1; i < node->count; i++)
        if (node->args[i]->type != node->args[0]->type) return "the operands differ in type";
    return element_fits ? typed(node, node->args[0]->type) : otherwise;
}

const char *rule_arithmetic(Context *cx, Node *node) {
    (void)cx;
    return uniform(node, is_computable(node->args[0]), "arithmetic needs 32 bits or more");
}

const char *rule_floating(Context *cx, Node *node) {
    (void)cx;
    Element element = element_of(node->args[0]);
    return uniform(node, element == TYPE_F32 || element == TYPE_F64, "this needs f32 or f64");
}

const char *rule_dot(Context *cx, Node *node) {
    (void)cx;
    return uniform(node, element_of(node->args[0]) == TYPE_I32, "this needs i32");
}

const char *rule_shift(Context *cx, Node *node) {
    (void)cx;
    Element element = element_of(node->args[0]);
    return uniform(node, element_is_integer(element) && !element_is_narrow(element),
                   "this needs integers of 32 bits or more");
}

const char *rule_bitwise(Context *cx, Node *node) {
    return element_of(node->args[0]) == TYPE_BOOL ? uniform(node, true, NULL)
                                                  : rule_shift(cx, node);
}

const char *rule_comparison(Context *cx, Node *node) {
    bool on_bools =
        element_of(node->args[0]) == TYPE_BOOL && (node->op == OP_EQ || node->op == OP_NE);
    const char *problem = on_bools ? uniform(node, true, NULL) : rule_arithmetic(cx, node);
    return problem ? problem : typed(node, type_with_element(cx, node->type, TYPE_BOOL));
}

const char *rule_select(Context *cx, Node *node) {
    Node *type = node->args[1]->type;
    if (node->args[2]->type != type) return "the choices differ in type";
    if (node->args[0]->type != type_with_element(cx, type, TYPE_BOOL))
        return "the condition is not one bool for each element";
    return typed(node, type);
}

const char *rule_cast(Context *cx, Node *node) {
    if (element_of(node->args[0]) == TYPE_STRING || element_of(node->args[1]) == TYPE_STRING)
        return "strings are not cast";
    return typed(node, type_with_element(cx, node->args[1]->type, element_of(node->args[0])));
}

const char *rule_bitcast(Context *cx, Node *node) {
    Element to = element_of(node->args[0]);
    Element from = element_of(node->args[1]);
    if (element_bytes(to) != element_bytes(from) || to == TYPE_BOOL || from == TYPE_BOOL)
        return "a bitcast is between numbers of one width";
    return rule_cast(cx, node);
}

const char *rule_matmul(Context *cx, Node *node) {
    const Node *a = node->args[0];
    const Node *b = node->args[1];
    size_t a_rank = rank_of(a);
    size_t b_rank = rank_of(b);
    Element element = element_of(a);
    if (!a_rank || !b_rank || element != element_of(b) || element_is_narrow(element))
        return "matmul needs two tensors of one element, of 32 bits or more";
    if (size_of(a, a_rank - 1) != size_of(b, b_rank == 1 ? 0 : b_rank - 2))
        return "the inner sizes differ";
    if (a_rank == 1 && b_rank == 1) return typed(node, type_scalar(cx, element));
    if (a_rank > 1 && b_rank > 1 && a_rank != b_rank) return "the batch axes differ";
    Nodes sizes = {0};
    for (size_t axis = 0; axis + 2 < b_rank; axis++) {
        if (a_rank == 1)
            nodes_push(cx, &sizes, size_of(b, axis));
        else if (size_of(a, axis) != size_of(b, axis))
            return "the batch axes differ";
    }
    nodes_append(cx, &sizes, a->type->args + 1, a_rank - 1);
    if (b_rank > 1) nodes_push(cx, &sizes, size_of(b, b_rank - 1));
    return typed(node, type_tensor(cx, element, sizes.items, sizes.count));
}

const char *rule_broadcast(Context *cx, Node *node) {
    const Node *type = node->args[0];
    const Node *value = node->args[1];
    if (element_of(type) != element_of(value) || rank_of(value) > rank_of(type))
        return "a broadcast keeps the element, and drops no axis";
    for (size_t axis = 0; axis < rank_of(value); axis++) {
        const Node *size = size_of(value, axis);
        if (!is_integer_constant(size, 1) &&
            size != size_of(type, axis + rank_of(type) - rank_of(value)))
            return "only an axis of size 1 is broadcast";
    }
    return rule_given(cx, node);
}

const char *rule_at(Context *cx, Node *node) {
    if (node->count - 1 != rank_of(node->args[0])) return "each axis takes one index";
    return typed(node, type_scalar(cx, element_of(node->args[0])));
}

const char *rule_map(Context *cx, Node *node) {
    size_t rank = node->count - 1;
    if (rank > TL_MAX_RANK || !is_scalar(ir_last(node)))
        return "a map gives scalars, over at most 8 axes";
    if (rank && element_of(ir_last(node)) == TYPE_STRING) return "a tensor holds no strings";
    Node *sizes[TL_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++) {
        sizes[axis] = range_end(node->args[axis]->args[0]);
        for (size_t outer = 0; outer < axis; outer++)
            if (ir_mentions(cx, sizes[axis], node->args[outer]->args[0]))
                return "a map's sizes cannot depend on its indices";
    }
    node->type = type_tensor(cx, element_of(ir_last(node)), sizes, rank);
    return check_counting(node);
}

const char *rule_reduce(Context *cx, Node *node) {
    (void)cx;
    int64_t combine = node->value.i;
    if (combine != OP_ADD && combine != OP_MUL && combine != OP_MIN && combine != OP_MAX)
        return "a reduction is by add, mul, min or max";
    if (!is_scalar(ir_last(node)) || !is_computable(ir_last(node)))
        return "a reduction is of scalars of 32 bits or more";
    node->type = ir_last(node)->type;
    return check_counting(node);
}

const char *rule_update(Context *cx, Node *node) {
    (void)cx;
    const Node *tensor = node->args[0];
    const Node *value = node->args[2];
    if (!is_tensor(value) || rank_of(value) != rank_of(tensor) ||
        node->args[1]->count != rank_of(tensor))
        return "the tensor, the origin and the value differ in rank";
    if (element_of(value) != element_of(tensor))
        return "the value has another element than the tensor";
    return typed(node, node->op == OP_UPDATE ? tensor->type : NULL);
}

const char *rule_load(Context *cx, Node *node) {
    if (element_of(node->args[0]) != element_of(node->args[1]))
        return "the tensor has another element";
    if (node->count == 4 && !lanes_of(node->args[0])) return "only a vector has a count of lanes";
    return rule_given(cx, node);
}

const char *rule_store(Context *cx, Node *node) {
    (void)cx;
    if (is_tensor(node->args[2]) || element_of(node->args[0]) != element_of(node->args[2]))
        return "a store takes the tensor's element, or a vector of it";
    return node->count == 4 && !lanes_of(node->args[2]) ? "only a vector has a count of lanes"
                                                        : NULL;
}

static const char *typed_vector(Context *cx, Node *node, int64_t lanes) {
    const char *problem = check_lanes(lanes);
    return problem ? problem : typed(node, type_vector(cx, element_of(node->args[0]), lanes));
}

const char *rule_splat(Context *cx, Node *node) {
    return is_scalar(node->args[0]) ? typed_vector(cx, node, node->value.i) : "a lane is a scalar";
}

const char *rule_lanes(Context *cx, Node *node) {
    const char *problem = uniform(node, is_scalar(node->args[0]), "a lane is a scalar");
    return problem ? problem : typed_vector(cx, node, (int64_t)node->count);
}

const char *rule_lane(Context *cx, Node *node) {
    if (node->value.i < 0 || node->value.i >= lanes_of(node->args[0]))
        return "there is no such lane";
    return typed(node, type_scalar(cx, element_of(node->args[0])));
}

const char *rule_words(Context *cx, Node *node) {
    Element element = element_of(node->args[0]);
    int64_t lanes = lanes_of(node->args[0]) * element_bytes(element) / 4;
    if (!element_is_integer(element) || !element_is_narrow(element) || lanes < 1)
        return "this needs a vector of narrow integers, of 4 bytes or more";
    return typed(node, lanes > 1 ? type_vector(cx, TYPE_I32, lanes) : type_scalar(cx, TYPE_I32));
}

const char *rule_halves(Context *cx, Node *node) {
    if (element_of(node->args[0]) != TYPE_I32 || !lanes_of(node->args[0]))
        return "this needs a vector of i32";
    return typed(node, type_vector(cx, TYPE_U16, 2 * lanes_of(node->args[0])));
}

const char *rule_shuffle(Context *cx, Node *node) {
    if (node->args[0]->type != node->args[1]->type) return "the operands differ in type";
    for (size_t i = 2; i < node->count; i++) {
        const Node *lane = node->args[i];
        if (!is_index(lane) || lane->value.i < 0 || lane->value.i >= 2 * lanes_of(node->args[0]))
            return "there is no such lane";
    }
    return typed_vector(cx, node, (int64_t)node->count - 2);
}
