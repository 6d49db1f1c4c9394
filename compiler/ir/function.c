#include "compiler/ir/function.h"

#include "compiler/ir/rewrite.h"
#include "compiler/ir/sx.h"

FunctionParts function_parts(Context *cx, const Node *function) {
    FunctionParts parts = {.body = ir_last(function)};
    for (size_t i = 0; i + 1 < function->count; i++) {
        Node *part = function->args[i];
        if (part->op == OP_SIZE)
            nodes_push(cx, &parts.sizes, part->args[0]);
        else
            nodes_push(cx, part->op == OP_OUTPUT ? &parts.outputs : &parts.parameters, part);
    }
    return parts;
}

tl_signature function_signature(Context *cx, const Node *function) {
    FunctionParts parts = function_parts(cx, function);
    size_t count = parts.parameters.count + parts.outputs.count;
    tl_parameter *parameters = arena_array(&cx->arena, count, sizeof *parameters);
    for (size_t i = 0; i < parts.parameters.count; i++) {
        const Node *variable = parts.parameters.items[i]->args[0];
        parameters[i] = (tl_parameter){variable->text, element_dtype(element_of(variable)),
                                       parts.parameters.items[i]->op == OP_REF ? TL_REF : TL_INPUT,
                                       (int16_t)rank_of(variable)};
    }
    for (size_t i = 0; i < parts.outputs.count; i++) {
        const Node *output = parts.outputs.items[i];
        const char *name =
            parts.outputs.count == 1 ? "result" : arena_format(&cx->arena, "result%zu", i);
        parameters[parts.parameters.count + i] = (tl_parameter){
            name, element_dtype(element_of(output->args[0])), TL_RESULT, (int16_t)output->value.i};
    }
    return (tl_signature){.name = function->text,
                          .location = loc_string(&cx->arena, function->loc),
                          .parameters = parameters,
                          .count = (int32_t)count};
}

bool function_size_source(const Node *function, const Node *size, size_t *parameter, size_t *axis) {
    size_t first = ir_run_length(function, 0, OP_SIZE);
    for (size_t i = first; ir_defined(function->args[i]); i++) {
        const Node *variable = function->args[i]->args[0];
        for (*axis = 0; *axis < rank_of(variable); ++*axis) {
            *parameter = i - first;
            if (size_of(variable, *axis) == size) return true;
        }
    }
    return false;
}

static Node *extent(Context *cx, Node *tensor, size_t axis) {
    return ir_make(cx, (Head){.op = OP_EXTENT, .integer = (int64_t)axis}, &tensor, 1);
}

static Node *check_axis(Context *cx, Node *tensor, size_t axis, const char *origin) {
    Node *size = size_of(tensor, axis);
    Node *actual = extent(cx, tensor, axis);
    const char *wanted = size->op == OP_CONSTANT
                             ? "it must be"
                             : arena_format(&cx->arena, "%s is", ir_describe(cx, size));
    const char *message = arena_format(&cx->arena, "axis %zu of '%s' has size {}, but %s {}%s",
                                       axis, tensor->text, wanted, origin);
    return ir_check(cx, IR(cx, OP_EQ, actual, size), message, IR_ARGS(actual, size));
}

Node *function_prologue(Context *cx, Node *function) {
    FunctionParts parts = function_parts(cx, function);
    Loc outer = cx->here;
    Nodes statements = {0};
    Nodes checks = {0};
    for (size_t i = 0; i < parts.parameters.count; i++) {
        Node *tensor = parts.parameters.items[i]->args[0];
        cx->here =
            parts.parameters.items[i]->loc.source ? parts.parameters.items[i]->loc : function->loc;
        for (size_t axis = 0; axis < rank_of(tensor); axis++) {
            Node *size = size_of(tensor, axis);
            size_t source = 0;
            size_t source_axis = 0;
            if (!is_size_variable(size) ||
                !function_size_source(function, size, &source, &source_axis)) {
                nodes_push(cx, &checks, check_axis(cx, tensor, axis, ""));
            } else if (source == i && source_axis == axis) {
                nodes_push(cx, &statements, IR(cx, OP_LET, size, extent(cx, tensor, axis)));
            } else {
                const char *origin =
                    arena_format(&cx->arena, ", from axis %zu of '%s'", source_axis,
                                 parts.parameters.items[source]->args[0]->text);
                nodes_push(cx, &checks, check_axis(cx, tensor, axis, origin));
            }
        }
    }
    nodes_append(cx, &statements, checks.items, checks.count);
    cx->here = outer;
    return ir_block(cx, statements);
}

Node *function_fix_size(Context *cx, Node *function, Node *size, int64_t value) {
    Rewriter r = {.cx = cx};
    map_put(cx, &r.done, size, ir_index(cx, value));
    Nodes operands = {0};
    for (size_t i = 0; i < function->count; i++)
        if (ir_defined(function->args[i]) != size)
            nodes_push(cx, &operands, rewrite(&r, function->args[i]));
    return ir_remake(cx, function, operands.items, operands.count);
}

Nodes module_calls(Context *cx, Node *module) {
    Nodes all = ir_collect(cx, module, OP_CALL_HOST);
    Nodes first = {0};
    NameMap seen = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (!names_get(&seen, all.items[i]->text)) nodes_push(cx, &first, all.items[i]);
        names_put(&cx->arena, &seen, all.items[i]->text, all.items[i]);
    }
    return first;
}
