/* kernel_calls.c: what a mover calls: send, receive, signal, wait and print. */
#include "lang/kernel.h"

#include <string.h>

static Node **match_both(Checker *c, Node *call, const char *first, const char *second) {
    const char *const names[] = {first, second};
    Node **matched = match_arguments(c, call, names, 2);
    for (size_t i = 0; i < 2; i++)
        if (!matched[i])
            reject(c, "'%s' needs an argument for '%s'%s", call->text, names[i],
                   signature_advice(c, call->text, names, 2));
    return matched;
}

static const Held *block_argument(Checker *c, const Node *call, Node *syntax) {
    Loc outer = enter_syntax(c, syntax);
    Value value = value_of(c, syntax);
    const Held *held = value.kind == VALUE_DATA ? find_held(c, value.node) : NULL;
    if (!held)
        reject(c, "'%s' takes a whole block that a 'with' holds, not %s", call->text,
               describe_value(c, value));
    leave_syntax(c, outer);
    return held;
}

static Node *semaphore_argument(Checker *c, const Node *call, Node *syntax) {
    Loc outer = enter_syntax(c, syntax);
    Value value = value_of(c, syntax);
    if (value.kind != VALUE_SEMAPHORE)
        reject(c, "'%s' takes a semaphore, not %s", call->text, describe_value(c, value));
    leave_syntax(c, outer);
    return value.node;
}

/* The first and the end of a coordinate, or of a range of them, on each axis. */
static void evaluate_cores(Checker *c, Node *syntax, bool allows_ranges, Node **bounds) {
    Context *cx = c->cx;
    Loc outer = enter_syntax(c, syntax);
    Values given = {0}; /* of a list that has a name */
    if (syntax->op != OP_LIST) {
        Value list = value_of(c, syntax);
        given = list.kind == VALUE_LIST ? list.items : (Values){0};
    }
    if ((syntax->op == OP_LIST ? syntax->count : given.count) != 2)
        reject(c, "a core is named by a list of two coordinates, [x, y]");
    for (size_t axis = 0; axis < 2; axis++, bounds += 2) {
        Node *item = given.count ? syntax : syntax->args[axis];
        locate(c, item->loc);
        if (item->op == OP_RANGE) {
            if (!allows_ranges) reject(c, "a block comes from one core, not from a range");
            bounds[0] = index_value_of(c, item->args[0], "a core's coordinate");
            bounds[1] = index_value_of(c, item->args[1], "a core's coordinate");
        } else {
            Value value = given.count ? given.items[axis] : value_of(c, item);
            bounds[0] = to_index(c, value, "a core's coordinate");
            bounds[1] = index_offset(cx, bounds[0], 1);
        }
    }
    leave_syntax(c, outer);
}

/* Where it is not decided here, the run that precedes every compilation checks it. */
static void refuse_outside_grid(Checker *c, Node *const *bounds) {
    Context *cx = c->cx;
    if (c->may_be_skipped || !index_proves_lt(cx, bounds[0], bounds[1]) ||
        !index_proves_lt(cx, bounds[2], bounds[3]))
        return;
    for (size_t axis = 0; axis < 2; axis++, bounds += 2) {
        Node *side = range_end(c->kernel->kernel->core[axis]);
        bool is_low = index_proves_lt(cx, bounds[0], ir_index(cx, 0));
        if (is_low || index_proves_lt(cx, side, bounds[1]))
            reject(c, "there is no core at %s = %s: the kernel's grid is %s %s", axis ? "y" : "x",
                   ir_describe(cx, is_low ? bounds[0] : index_offset(cx, bounds[1], -1)),
                   ir_describe(cx, side), axis ? "high" : "wide");
    }
}

static Node *to_cores(Checker *c, Op op, Node *subject, Node *syntax) {
    Node *operands[5] = {subject};
    evaluate_cores(c, syntax, op != OP_RECEIVE, operands + 1);
    refuse_outside_grid(c, operands + 1);
    if (op == OP_RECEIVE) return IR(c->cx, op, subject, operands[1], operands[3]);
    return ir_make(c->cx, (Head){.op = op}, operands, COUNT_OF(operands));
}

static Node *call_send(Checker *c, Node *call) {
    Node **given = match_both(c, call, "block", "to");
    return to_cores(c, OP_SEND, block_argument(c, call, given[0])->variable, given[1]);
}

static Node *call_receive(Checker *c, Node *call) {
    Node **given = match_both(c, call, "block", "from");
    const Held *held = block_argument(c, call, given[0]);
    if (held->taken->op == OP_WAIT)
        reject_with_note(c, held->loc, "it is taken here",
                         "'receive' needs a reserved block; '%s' is awaited, so is read-only",
                         held->variable->text);
    require_no_views(c, held->binding);
    return to_cores(c, OP_RECEIVE, held->variable, given[1]);
}

static Node *call_signal(Checker *c, Node *call) {
    Node **given = match_both(c, call, "semaphore", "to");
    return to_cores(c, OP_SIGNAL, semaphore_argument(c, call, given[0]), given[1]);
}

static Node *call_wait(Checker *c, Node *call) {
    Node **given = match_arguments(c, call, (const char *[]){"semaphore", "n"}, 2);
    if (!given[0]) reject(c, "'wait' needs a semaphore");
    Node *semaphore = semaphore_argument(c, call, given[0]);
    Node *count =
        given[1] ? index_value_of(c, given[1], "the count to wait for") : ir_index(c->cx, 1);
    require_le(c, ir_index(c->cx, 0), count,
               (Complaint){"cannot wait for a count of {}", .values = {count}});
    return IR(c->cx, OP_TAKE, semaphore, count);
}

static Node *call_print(Checker *c, Node *call) {
    Nodes values = {0};
    for (size_t i = 0; i < call->count; i++) {
        Loc outer = enter_syntax(c, call->args[i]);
        if (call->args[i]->op == OP_NAMED)
            reject(c, "'print' has no parameter '%s'", call->args[i]->text);
        Node *value = to_data(c, value_of(c, call->args[i]));
        if (is_tensor(value))
            reject(c, "a kernel prints single elements, not %s", ir_describe(c->cx, value->type));
        if (element_of(value) == TYPE_STRING && value->op != OP_CONSTANT)
            reject(c, "a kernel prints only strings that are known when it is compiled");
        nodes_push(c->cx, &values, value);
        leave_syntax(c, outer);
    }
    return ir_list(c->cx, OP_PRINT, values);
}

static const struct {
    const char *name;
    Node *(*call)(Checker *c, Node *call);
} calls[] = {{"send", call_send},
             {"receive", call_receive},
             {"signal", call_signal},
             {"wait", call_wait},
             {"print", call_print}};

bool is_kernel_word(const char *name, bool is_called) {
    if (!is_called) return !strcmp(name, "core") || !strcmp(name, "cores");
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (!strcmp(calls[i].name, name)) return true;
    return !strcmp(name, "reserve");
}

static bool names_buffer(Checker *c, const Node *call) {
    const Binding *binding = call->count ? find_variable(c, call->args[0]) : NULL;
    return binding && binding->value.kind == VALUE_BUFFER;
}

/* A kernel makes no strings, but a check shows integers in the places of its {}s. */
static void assert_with_values(Checker *c, Node *call) {
    enum { FIRST_VALUE = 2 };
    begin_effect(c);
    for (size_t i = 0; i < call->count; i++)
        if (call->args[i]->op == OP_NAMED)
            reject(c, "with values, 'assert' takes its arguments by position");
    Node *condition = evaluate_condition(c, call->args[0], "assert");
    Value message = value_of(c, call->args[1]);
    const char *text = message.kind == VALUE_STRING ? message.node->text : "";
    Nodes values = {0};
    for (size_t i = FIRST_VALUE; i < call->count; i++)
        nodes_push(c->cx, &values,
                   index_value_of(c, call->args[i], "in a kernel, a value that 'assert' shows"));
    size_t holes = 0;
    for (const char *hole = strstr(text, "{}"); hole; hole = strstr(hole + 2, "{}")) holes++;
    if (holes != values.count)
        reject(c, "the message of 'assert' must be a literal with one {} for each value after it");
    nodes_push(c->cx, c->statements,
               ir_check(c->cx, condition, FORMAT(c, "assertion failed: %s", text), values.items,
                        values.count));
}

bool evaluate_kernel_builtin(Checker *c, Node *call) {
    const char *name = call->text;
    if (c->kernel && !strcmp(name, "assert") && call->count > 2) {
        assert_with_values(c, call);
        return true;
    }
    if (!is_kernel_word(name, true) || (!c->kernel && !strcmp(name, "print"))) return false;
    if (!strcmp(name, "reserve") || (!strcmp(name, "wait") && names_buffer(c, call)))
        reject(c, "a block is taken by a 'with' in a kernel's thread: with p = %s(buffer) { ... }",
               name);
    require_mover(c, FORMAT(c, "'%s'", name));
    begin_effect(c);
    size_t which = 0;
    while (strcmp(calls[which].name, name) != 0) which++;
    Node *statement = calls[which].call(c, call);
    nodes_push(c->cx, c->statements, statement);
    return true;
}
