/* exit.c: `return`, `break` and `continue`, as assignments to the flags of the frame. */
#include "lang/flow.h"

static bool is_exit(const Node *syntax) {
    return syntax->op == OP_LEAVE || syntax->op == OP_BREAK_LOOP || syntax->op == OP_CONTINUE_LOOP;
}

bool always_leaves(const Node *body) {
    const Node *last = body->count ? ir_last(body) : body;
    if (last->op != OP_EVALUATE) return is_exit(last);
    last = last->args[0];
    return last->op == OP_CONDITIONAL && last->count == 3 && always_leaves(last->args[1]) &&
           always_leaves(last->args[2]);
}

static bool holds_exit(const Node *syntax) {
    for (size_t i = 0; i < syntax->count; i++)
        if (holds_exit(syntax->args[i])) return true;
    return is_exit(syntax);
}

static Node *with_last(Checker *c, const Node *syntax, Node *last) {
    Node *copy =
        ir_syntax(c->cx, (Head){.op = syntax->op}, syntax->loc, syntax->args, syntax->count);
    copy->args[copy->count - 1] = last;
    return copy;
}

Node *distribute_over_sides(Checker *c, Node *statement) {
    bool assigns = statement->op >= OP_ASSIGN && statement->op <= OP_ASSIGN_DIV;
    if (!assigns && (statement->op != OP_LEAVE || !statement->count)) return NULL;
    const Node *choice = ir_last(statement);
    if (choice->op != OP_CONDITIONAL || choice->count < 3 || !holds_exit(choice)) return NULL;
    Node *parts[] = {choice->args[0], choice->args[1], choice->args[2]};
    for (size_t i = 1; i < 3; i++) {
        if (always_leaves(parts[i])) continue;
        if (!parts[i]->count || ir_last(parts[i])->op != OP_EVALUATE) return NULL;
        parts[i] = with_last(c, parts[i], with_last(c, statement, ir_last(parts[i])->args[0]));
    }
    Node *conditional = ir_syntax(c->cx, (Head){.op = OP_CONDITIONAL}, choice->loc, parts, 3);
    return ir_syntax(c->cx, (Head){.op = OP_EVALUATE}, choice->loc, &conditional, 1);
}

static void raise_flag(Checker *c, Binding *flag) {
    set_binding(c, flag, data_value(truth(c, true)));
}

static _Noreturn void reject_in_expression(Checker *c, const char *keyword) {
    reject(c,
           "'%s' cannot leave from the middle of an expression; give this 'if' a statement of "
           "its own, as in const x = if ...",
           keyword);
}

static _Noreturn void reject_in_parallel(Checker *c, const char *keyword) {
    reject_with_note(c, c->frame->parallel->loc, "the parallel for is here",
                     "'%s' cannot leave a parallel for, whose iterations have no order", keyword);
}

void check_loop_exit(Checker *c, Node *syntax) {
    Frame *frame = c->frame;
    bool is_break = syntax->op == OP_BREAK_LOOP;
    const char *keyword = is_break ? "break" : "continue";
    if (!frame->nest && frame->is_in_expression) reject_in_expression(c, keyword);
    if (!frame->nest) reject(c, "'%s' belongs in a loop", keyword);
    if (is_break && frame->nest->is_parallel) reject_in_parallel(c, keyword);
    if (is_break) raise_flag(c, frame->nest->stop);
    frame->nest->has_break |= is_break;
    raise_flag(c, frame->has_left);
}

static Value conform_results(Checker *c, Value value, const Node *types) {
    const char *name = c->frame->declaration->name;
    size_t count = value.kind == VALUE_TUPLE ? value.items.count : value.kind != VALUE_NOTHING;
    if (count != types->count)
        reject_with_note(c, types->loc, "the results are declared here",
                         "'%s' has %zu result%s, but this returns %zu", name, types->count,
                         plural(types->count), count);
    if (value.kind != VALUE_TUPLE)
        return conform_value(c, value, types->args[0], FIT_PASS, "the result");
    Value results = {.kind = VALUE_TUPLE};
    for (size_t i = 0; i < count; i++) {
        const char *what = FORMAT(c, "result %zu", i);
        LIST_PUSH(&c->cx->arena, &results.items,
                  conform_value(c, value.items.items[i], types->args[i], FIT_PASS, what));
    }
    return results;
}

/* A result's type sees the signature's names first, and then the body's. */
static Value as_declared(Checker *c, Value value, const Node *types) {
    Binding *scope = c->scope;
    Binding *fallback = c->fallback;
    c->fallback = scope;
    c->scope = c->frame->signature;
    value = conform_results(c, value, types);
    c->scope = scope;
    c->fallback = fallback;
    return value;
}

void check_return(Checker *c, Node *syntax) {
    Frame *frame = c->frame;
    if (frame->is_in_expression) reject_in_expression(c, "return");
    if (frame->parallel) reject_in_parallel(c, "return");
    Value value = syntax->count ? value_of(c, syntax->args[0]) : (Value){0};
    const Node *types = frame->declaration->syntax->args[FUNCTION_RESULTS];
    if (types->count) value = as_declared(c, value, types);
    bool gives_value = value.kind != VALUE_NOTHING;
    if (frame->returned_at.source && frame->returns_value != gives_value)
        reject_with_note(c, frame->returned_at, "the other 'return' is here",
                         "one 'return' of '%s' gives a value, and another gives none",
                         frame->declaration->name);
    frame->returns_value = gives_value;
    frame->returned_at = c->place;
    set_binding(c, frame->result, value);
    raise_flag(c, frame->has_left);
    if (!frame->nest) return;
    raise_flag(c, frame->has_returned);
    raise_flag(c, frame->nest->stop);
}
