/* strings.c: operators on strings, and the functions that turn values into text. What is known at
 * compile time is worked out here, and the rest by libtl. */
#include "lang/flow.h"
#include "lang/host.h"

#include <string.h>

bool is_string(Value value) {
    return value.kind == VALUE_STRING ||
           (value.kind == VALUE_DATA && element_of(value.node) == TYPE_STRING);
}

void reject_string(Checker *c, Value value) {
    if (is_string(value)) reject(c, "expected a number or a tensor, not a string");
}

Node *to_string(Checker *c, Value value, Element element) {
    if (element != TYPE_STRING)
        reject(c, "a string cannot be converted to %s", element_name(element));
    if (!is_string(value))
        reject(c, "expected a string, not %s; convert it with str(...)", describe_value(c, value));
    return to_data(c, value);
}

/* Null for a string that is made at run time. */
static const char *known_text(const Node *string) {
    return string->op == OP_CONSTANT ? scalar_text(string->value) : NULL;
}

static Node *join(Checker *c, Node *a, Node *b) {
    enum { LONGEST_FOLDED = 4000 }; /* doubling a constant a few times must not fill the memory */
    const char *first = known_text(a);
    const char *second = known_text(b);
    if (first && !*first) return b;
    if (second && !*second) return a;
    if (first && second && strlen(first) + strlen(second) <= LONGEST_FOLDED)
        return ir_text(c->cx, FORMAT(c, "%s%s", first, second));
    return host_get(c, TYPE_STRING, "tl_string_join", IR_ARGS(a, b));
}

Value apply_to_strings(Checker *c, Op op, Value a, Value b) {
    if (op != OP_ADD && op != OP_EQ && op != OP_NE) reject(c, "strings have only +, == and !=");
    Node *left = to_string(c, a, TYPE_STRING);
    Node *right = to_string(c, b, TYPE_STRING);
    if (op == OP_ADD) return data_value(join(c, left, right));
    Node *equal = known_text(left) && known_text(right)
                      ? ir_number(c->cx, TYPE_BOOL, left == right)
                      : host_get(c, TYPE_BOOL, "tl_string_equals", IR_ARGS(left, right));
    return data_value(op == OP_EQ ? equal : IR(c->cx, OP_NOT, equal));
}

static Node *data_text(Checker *c, Node *value) {
    Context *cx = c->cx;
    Element element = element_of(value);
    if (element == TYPE_STRING) return value;
    if (value->op == OP_CONSTANT) return ir_text(cx, constant_text(cx, value));
    begin_effect(c);
    if (is_tensor(value))
        return host_get(c, TYPE_STRING, "tl_string_of_tensor",
                        IR_ARGS(to_variable(c, value, "shown")));
    if (element == TYPE_BOOL) {
        Node *yes = ir_text(cx, "true");
        return IR(cx, OP_SELECT, value, yes, ir_text(cx, "false"));
    }
    if (element_is_float(element)) {
        Node *wide = ir_cast(cx, TYPE_F64, value);
        return host_get(c, TYPE_STRING, "tl_string_of_float",
                        IR_ARGS(wide, ir_text(cx, element_name(element))));
    }
    if (element == TYPE_U64) return host_get(c, TYPE_STRING, "tl_string_of_unsigned", &value, 1);
    return host_get(c, TYPE_STRING, "tl_string_of_integer", IR_ARGS(ir_cast(cx, TYPE_I64, value)));
}

static Node *text_of(Checker *c, Value value);

/* Appends a separator, then a value's text. */
static Node *join_value(Checker *c, Node *text, const char *separator, Value value) {
    Node *start = join(c, text, ir_text(c->cx, separator));
    return join(c, start, text_of(c, value));
}

static Node *text_of(Checker *c, Value value) {
    Context *cx = c->cx;
    if (value.kind == VALUE_TYPE) return ir_text(cx, ir_describe(cx, value.node));
    if (value.kind == VALUE_SPAN) {
        Node *end = index_add(cx, value.node, to_size(c, value));
        return join_value(c, data_text(c, value.node), "..", data_value(end));
    }
    bool is_struct = value.kind == VALUE_STRUCT;
    if (value.kind != VALUE_TUPLE && !is_struct) return data_text(c, to_data(c, value));
    Node *text = ir_text(cx, FORMAT(c, "%s(", is_struct ? value.node->text : ""));
    for (size_t i = 0; i < value.items.count; i++) {
        const char *label = is_struct ? FORMAT(c, "%s=", value.node->args[i]->text) : "";
        text = join_value(c, text, FORMAT(c, "%s%s", i ? ", " : "", label), value.items.items[i]);
    }
    return join(c, text, ir_text(cx, ")"));
}

static Value call_str(Checker *c, Node *call) {
    Node **matched = match_arguments(c, call, (const char *[]){"x"}, 1);
    if (!matched[0]) reject(c, "'str' needs an argument for 'x'");
    return data_value(text_of(c, value_of(c, matched[0])));
}

static Value unnamed_argument(Checker *c, const Node *call, size_t position) {
    if (call->args[position]->op == OP_NAMED)
        reject(c, "'%s' has no parameter '%s'", call->text, call->args[position]->text);
    return value_of(c, call->args[position]);
}

static Value call_print(Checker *c, const Node *call) {
    Node *line = ir_text(c->cx, "");
    for (size_t i = 0; i < call->count; i++)
        line = join_value(c, line, i ? " " : "", unnamed_argument(c, call, i));
    host_do(c, "tl_print", &line, 1);
    return (Value){0};
}

/* The arguments after assert's message take the places of its {}s. */
static Node *fill_holes(Checker *c, const Node *call, Node *message) {
    enum { FIRST_VALUE = 2 };
    if (call->count <= FIRST_VALUE) return message;
    const char *rest = known_text(message);
    Node *text = ir_text(c->cx, "");
    size_t next = FIRST_VALUE;
    for (; next < call->count && rest && strstr(rest, "{}"); next++) {
        size_t length = (size_t)(strstr(rest, "{}") - rest);
        text = join_value(c, text, arena_copy(&c->cx->arena, rest, length),
                          unnamed_argument(c, call, next));
        rest += length + 2;
    }
    if (!rest || next < call->count || strstr(rest, "{}"))
        reject(c, "the message of 'assert' must be a literal with one {} for each value after it");
    return join(c, text, ir_text(c->cx, rest));
}

static Node *assertion_message(Checker *c, const Node *call, Node *syntax) {
    if (!syntax) return ir_text(c->cx, "assertion failed");
    Value written = value_of(c, syntax);
    if (!is_string(written))
        reject(c, "the message of 'assert' must be a string, not %s", describe_value(c, written));
    Node *filled = fill_holes(c, call, to_data(c, written));
    return join(c, ir_text(c->cx, "assertion failed: "), filled);
}

/* A message that is left out, a literal, or the name of a constant string. */
static bool is_fixed_text(Checker *c, Node *syntax) {
    if (!syntax || syntax->op == OP_STRING) return true;
    if (syntax->op != OP_NAME) return false;
    Value value = value_of(c, syntax);
    return is_string(value) && known_text(to_data(c, value));
}

/* Any other message is made only if the condition fails. */
static Value call_assert(Checker *c, Node *call) {
    Node *const *given =
        call->count > 2 ? call->args
                        : match_arguments(c, call, (const char *[]){"condition", "message"}, 2);
    if (!given[0]) reject(c, "'assert' needs an argument for 'condition'");
    if (given[0]->op == OP_NAMED || (given[1] && given[1]->op == OP_NAMED))
        reject(c, "arguments by position come before those by name");
    Node *condition = to_bool(c, value_of(c, given[0]), "the condition of 'assert'");
    if (is_tensor(condition)) reject(c, "'assert' needs one bool; use all(...) on a tensor");
    if (call->count <= 2 && is_fixed_text(c, given[1])) {
        require_true(c, condition, known_text(assertion_message(c, call, given[1])));
        return (Value){0};
    }
    begin_effect(c);
    Fork fork;
    begin_fork(c, &fork, condition);
    begin_side(c, &fork, true);
    end_side(c, (Value){0});
    begin_side(c, &fork, false);
    Node *message = assertion_message(c, call, given[1]);
    host_do(c, "tl_raise", &message, 1);
    end_side(c, (Value){0});
    return join_sides(c, &fork);
}

bool evaluate_host_builtin(Checker *c, Node *call, Value *result) {
    if (!strcmp(call->text, "print"))
        *result = call_print(c, call);
    else if (!strcmp(call->text, "str"))
        *result = call_str(c, call);
    else if (!strcmp(call->text, "assert"))
        *result = call_assert(c, call);
    else
        return false;
    return true;
}

void suggest_host_builtins(Suggestion *suggestion) {
    suggestion_consider(suggestion, "print");
    suggestion_consider(suggestion, "str");
    suggestion_consider(suggestion, "assert");
}
