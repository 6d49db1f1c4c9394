/* expression.c: from an expression's syntax to its value. */
#include "lang/checker.h"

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
    Value span = value_of(c, syntax->args[0]);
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

/* Evaluates what counts only if `condition` holds. It will be computed either way. */
static Value evaluate_guarded(Checker *c, Node *condition, Node *syntax) {
    Node *outer = c->guard;
    c->guard = outer ? IR(c->cx, OP_AND, outer, condition) : condition;
    c->region++;
    Value value = syntax->op == OP_BODY ? check_body(c, syntax, true) : value_of(c, syntax);
    c->region--;
    c->guard = outer;
    return value;
}

static Value evaluate_logical(Checker *c, Node *syntax) {
    bool is_and = syntax->op == OP_LOGICAL_AND;
    const char *what = is_and ? "an operand of '&&'" : "an operand of '||'";
    Node *left = to_bool(c, value_of(c, syntax->args[0]), what);
    Node *goes_on = is_and ? left : IR(c->cx, OP_NOT, left);
    bool always_goes_on = is_tensor(left) || (goes_on->op == OP_CONSTANT && goes_on->value.i);
    Value right = always_goes_on ? value_of(c, syntax->args[1])
                                 : evaluate_guarded(c, goes_on, syntax->args[1]);
    right = data_value(to_bool(c, right, what));
    if (!always_goes_on && goes_on->op == OP_CONSTANT)
        return data_value(broadcast_shape(c, left, shape_of(right.node), what));
    return apply_binary(c, is_and ? OP_AND : OP_OR, data_value(left), right);
}

Value evaluate_conditional(Checker *c, Node *syntax, bool wants_value) {
    Node *condition = to_bool(c, value_of(c, syntax->args[0]), "a condition");
    if (is_tensor(condition))
        reject(c, "'if' needs one bool, not %s; to choose per element, use where(c, a, b)",
               ir_describe(c->cx, condition->type));
    if (wants_value && syntax->count < 3) reject(c, "an 'if' that gives a value needs an 'else'");
    for (size_t i = 0; i < c->fixed_at_one.count; i++)
        condition = ir_replace(c->cx, condition, c->fixed_at_one.items[i], ir_index(c->cx, 1));
    if (condition->op == OP_CONSTANT) {
        size_t side = condition->value.i ? 1 : 2;
        return side < syntax->count ? check_body(c, syntax->args[side], wants_value) : (Value){0};
    }
    if (!wants_value) unsupported(c, "an 'if' statement whose condition is known only at run time");
    Value a = evaluate_guarded(c, condition, syntax->args[1]);
    Value b = evaluate_guarded(c, IR(c->cx, OP_NOT, condition), syntax->args[2]);
    return apply_select(c, condition, a, b);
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
    case OP_CONDITIONAL: return evaluate_conditional(c, syntax, true);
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
    Value value = dispatch(c, syntax);
    if (value.kind == VALUE_DATA) limit_depth(c, value.node);
    leave_syntax(c, outer);
    return value;
}

Node *index_value_of(Checker *c, Node *syntax, const char *what) {
    Loc outer = enter_syntax(c, syntax);
    Node *index = to_index(c, value_of(c, syntax), what);
    leave_syntax(c, outer);
    return index;
}
