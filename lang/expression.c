/* expression.c: from an expression's syntax to its value. */
#include "lang/flow.h"
#include "lang/kernel.h"

#include <string.h>

static Value evaluate_number(Checker *c, const Node *syntax) {
    Literal literal;
    if (!literal_parse(syntax->text, &literal))
        reject(c, "no type can hold the number %.40s", syntax->text);
    return literal_value(literal);
}

static Value evaluate_items(Checker *c, Node *syntax, ValueKind kind) {
    Value value = {.kind = kind};
    for (size_t i = 0; i < syntax->count; i++) {
        Value item = value_of(c, syntax->args[i]);
        if (item.kind == VALUE_TUPLE) to_data(c, item); /* refuses it */
        LIST_PUSH(&c->cx->arena, &value.items, item);
    }
    return value;
}

static Value evaluate_field(Checker *c, Node *syntax) {
    const char *field = syntax->text;
    Binding *variable = find_variable(c, syntax);
    if (variable) return read_binding(c, variable);
    Value span = value_of(c, syntax->args[0]);
    if (span.kind == VALUE_STRUCT) return span.items.items[field_position(c, span.node, field)];
    if (span.kind != VALUE_SPAN) {
        const char *advice = !strcmp(field, "T")       ? "; use transpose(x)"
                             : !strcmp(field, "shape") ? "; use dim(x, axis)"
                                                       : "";
        reject(c, "%s has no field '%s'%s", describe_value(c, span), field, advice);
    }
    Node *length = ir_span_length(c->cx, span.node);
    if (!strcmp(field, "start")) return data_value(span.node);
    if (!strcmp(field, "end")) return data_value(index_add(c->cx, span.node, length));
    if (!strcmp(field, "len")) return data_value(length);
    reject(c, "a span has .start, .end and .len, but no '%s'", field);
}

static void note_meaning(Checker *c, Node *variable, Op op, Node *left, const Side *right) {
    map_put(c->cx, &c->ledger->meanings, variable, IR(c->cx, op, left, right->value.node));
    for (size_t i = 0; i < right->statements.count; i++) {
        Nodes defined = defined_by(c->cx, right->statements.items[i]);
        for (size_t k = 0; k < defined.count; k++)
            map_add(c->cx, &c->ledger->departed, defined.items[k], 1);
    }
}

static Value evaluate_logical(Checker *c, Node *syntax) {
    bool is_and = syntax->op == OP_LOGICAL_AND;
    const char *what = is_and ? "an operand of '&&'" : "an operand of '||'";
    Node *left = to_bool(c, value_of(c, syntax->args[0]), what);
    if (is_tensor(left) || is_integer_constant(left, is_and)) {
        Node *right = to_bool(c, value_of(c, syntax->args[1]), what);
        return apply_binary(c, is_and ? OP_AND : OP_OR, data_value(left), data_value(right));
    }
    Fork fork;
    begin_fork(c, &fork, left);
    for (int taken = 1; taken >= 0; taken--) {
        begin_side(c, &fork, taken);
        Node *value =
            taken == is_and ? to_bool(c, value_of(c, syntax->args[1]), what) : truth(c, !is_and);
        end_side(c, data_value(value));
    }
    Node *result = join_sides(c, &fork).node;
    if (result->op == OP_VAR && !is_tensor(result) && !map_get(&c->ledger->meanings, result))
        note_meaning(c, result, is_and ? OP_AND : OP_OR, left, &fork.sides[is_and]);
    return data_value(result);
}

static Value evaluate_choice(Checker *c, Node *syntax) {
    Frame *frame = c->frame;
    Frame outer = *frame;
    frame->is_in_expression = true;
    frame->nest = NULL;
    Value value = evaluate_conditional(c, syntax);
    frame->is_in_expression = outer.is_in_expression;
    frame->nest = outer.nest;
    return value;
}

static Value evaluate_operator(Checker *c, Node *syntax) {
    Value a = value_of(c, syntax->args[0]);
    if (syntax->count == 1) return apply_unary(c, syntax->op, a);
    Value b = value_of(c, syntax->args[1]);
    return apply_binary(c, syntax->op, a, b);
}

static Value evaluate_cast(Checker *c, Node *syntax) {
    Value value = value_of(c, syntax->args[0]);
    return data_value(cast_explicitly(c, value, evaluate_element(c, syntax->args[1])));
}

static Value dispatch(Checker *c, Node *syntax) {
    switch (syntax->op) {
    case OP_NAME: return evaluate_name(c, syntax->text);
    case OP_NUMBER: return evaluate_number(c, syntax);
    case OP_STRING: return (Value){.kind = VALUE_STRING, .node = syntax};
    case OP_TRUTH: return data_value(ir_number(c->cx, TYPE_BOOL, syntax->value.i != 0));
    case OP_LIST: return evaluate_items(c, syntax, VALUE_LIST);
    case OP_TUPLE: return evaluate_items(c, syntax, VALUE_TUPLE);
    case OP_TABLE: reject(c, "a table belongs only in a 'memory' hint");
    case OP_RANGE: reject(c, "a range is not a value; iota(n) counts from 0 to n - 1");
    case OP_TENSOR_TYPE: return (Value){.kind = VALUE_TYPE, .node = evaluate_type(c, syntax)};
    case OP_CALL: return evaluate_call(c, syntax);
    case OP_SUBSCRIPT: return evaluate_subscript(c, syntax);
    case OP_FIELD: return evaluate_field(c, syntax);
    case OP_AS: return evaluate_cast(c, syntax);
    case OP_REDUCTION: return evaluate_reduction(c, syntax);
    case OP_CONDITIONAL: return evaluate_choice(c, syntax);
    case OP_LOGICAL_AND:
    case OP_LOGICAL_OR: return evaluate_logical(c, syntax);
    case OP_LOGICAL_NOT:
        return data_value(
            IR(c->cx, OP_NOT, to_bool(c, value_of(c, syntax->args[0]), "the operand of '!'")));
    default: return evaluate_operator(c, syntax); /* one that every level shares */
    }
}

Value value_of(Checker *c, Node *syntax) {
    Loc outer = enter_syntax(c, syntax);
    Value value = pin_read(c, dispatch(c, syntax));
    if (value.kind == VALUE_DATA) limit_depth(c, value.node);
    /* A subscript shares the place of its tensor. */
    if (syntax->op != OP_SUBSCRIPT) sight_value(c, syntax->loc, value);
    leave_syntax(c, outer);
    return value;
}

Node *index_value_of(Checker *c, Node *syntax, const char *what) {
    Loc outer = enter_syntax(c, syntax);
    Node *index = to_index(c, value_of(c, syntax), what);
    leave_syntax(c, outer);
    return index;
}
