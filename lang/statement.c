/* statement.c: blocks, declarations and `if`. */
#include "lang/flow.h"
#include "lang/host.h"
#include "lang/kernel.h"

Value initial_value(Checker *c, Node *declaration, Value value) {
    Node *type = declaration->args[0];
    if (type->op != OP_OMITTED) {
        bind_sizes(c, type, value);
        return conform_value(c, value, type, FIT_INITIALISE, FORMAT(c, "'%s'", declaration->text));
    }
    /* A const may also name a shape, a span, a type or a message. */
    bool is_kept = value.kind == VALUE_LIST || value.kind == VALUE_SPAN ||
                   value.kind == VALUE_TYPE || value.kind == VALUE_STRING ||
                   value.kind == VALUE_BUFFER || value.kind == VALUE_SEMAPHORE;
    if (value.kind == VALUE_STRUCT || (is_kept && declaration->op == OP_DECLARE_CONST))
        return without_context(c, value);
    return data_value(to_data(c, value));
}

static bool has_left(const Checker *c) {
    return is_integer_constant(c->frame->has_left->value.node, 1);
}

/* The value that a statement ends in. If that is an `if`, its sides may leave the statement. */
static Value whole_value(Checker *c, Node *syntax) {
    if (syntax->op != OP_CONDITIONAL) return value_of(c, syntax);
    Loc outer = enter_syntax(c, syntax);
    Value value = evaluate_conditional(c, syntax);
    leave_syntax(c, outer);
    return value;
}

static void declare_value(Checker *c, const char *name, Role role, Value value) {
    if (role == ROLE_VAR) require_holdable(c, value);
    sight_value(c, c->place, value);
    declare_name(c, name, role, named_value(c, value, name));
}

static void check_declaration(Checker *c, Node *syntax) {
    Role role = syntax->op == OP_DECLARE_VAR ? ROLE_VAR : ROLE_CONST;
    if (syntax->count < 2) {
        if (syntax->args[0]->op == OP_OMITTED) reject(c, "a var needs a type or a value");
        declare_value(c, syntax->text, role, zero_of_type(c, syntax->args[0]));
        return;
    }
    Value value = syntax->args[1]->op == OP_CONDITIONAL ? whole_value(c, syntax->args[1])
                                                        : value_of_initialiser(c, syntax);
    if (!has_left(c)) declare_value(c, syntax->text, role, initial_value(c, syntax, value));
}

static void check_unpacking(Checker *c, Node *syntax) {
    const Node *names = syntax->args[0];
    Value tuple = whole_value(c, syntax->args[1]);
    if (has_left(c)) return;
    if (tuple.kind != VALUE_TUPLE || tuple.items.count != names->count)
        reject(c, "cannot unpack %s into %zu name%s", describe_value(c, tuple), names->count,
               plural(names->count));
    Role role = syntax->op == OP_UNPACK_VAR ? ROLE_VAR : ROLE_CONST;
    for (size_t i = 0; i < names->count; i++) {
        Value item = tuple.items.items[i];
        locate(c, names->args[i]->loc);
        declare_value(c, names->args[i]->text, role,
                      item.kind == VALUE_STRUCT ? item : data_value(to_data(c, item)));
    }
}

Node *evaluate_condition(Checker *c, Node *syntax, const char *keyword) {
    Loc outer = enter_syntax(c, syntax);
    Node *condition = to_bool(c, value_of(c, syntax), "a condition");
    if (is_tensor(condition))
        reject(c,
               "'%s' needs one bool, not %s; use any(c) or all(c), or to choose per element "
               "where(c, a, b)",
               keyword, ir_describe(c->cx, condition->type));
    for (size_t i = 0; i < c->fixed_at_one.count; i++)
        condition = ir_replace(c->cx, condition, c->fixed_at_one.items[i], ir_index(c->cx, 1));
    leave_syntax(c, outer);
    return condition;
}

/* The statements of a body from `next` on. */
typedef struct {
    Node *body;
    size_t next;
    bool wants_value;
} Rest;

static Value check_rest(Checker *c, Rest rest);

static Value check_side(Checker *c, Node *conditional, bool taken, bool wants_value) {
    size_t position = taken ? 1 : 2;
    return position < conditional->count ? check_body(c, conditional->args[position], wants_value)
                                         : (Value){0};
}

static Value check_if(Checker *c, Node *syntax, bool wants_value) {
    Node *condition = evaluate_condition(c, syntax->args[0], "if");
    if (condition->op == OP_CONSTANT)
        return check_side(c, syntax, condition->value.i != 0, wants_value);
    Fork fork;
    begin_fork(c, &fork, condition);
    for (int taken = 1; taken >= 0; taken--) {
        begin_side(c, &fork, taken);
        end_side(c, check_side(c, syntax, taken, wants_value));
    }
    return join_sides(c, &fork);
}

Value evaluate_conditional(Checker *c, Node *syntax) {
    if (syntax->count < 3) reject(c, "an 'if' that gives a value needs an 'else'");
    return check_if(c, syntax, true);
}

static void check_effect(Checker *c, Node *syntax) {
    if (syntax->op == OP_CONDITIONAL) {
        check_if(c, syntax, false);
        return;
    }
    Value value = value_of(c, syntax);
    if (syntax->op != OP_CALL) reject(c, "this value is not used; assign it or return it");
    if (value.kind != VALUE_NOTHING)
        warn_once(c, FORMAT(c, "the result of '%s' is not used", syntax->text));
}

static void dispatch(Checker *c, Node *syntax) {
    Node *conditional = distribute_over_sides(c, syntax);
    if (conditional) syntax = conditional;
    switch (syntax->op) {
    case OP_DECLARE_CONST:
    case OP_DECLARE_VAR: check_declaration(c, syntax); break;
    case OP_UNPACK_CONST:
    case OP_UNPACK_VAR: check_unpacking(c, syntax); break;
    case OP_ASSIGN:
    case OP_ASSIGN_ADD:
    case OP_ASSIGN_SUB:
    case OP_ASSIGN_MUL:
    case OP_ASSIGN_DIV: check_assignment(c, syntax); break;
    case OP_EVALUATE: check_effect(c, syntax->args[0]); break;
    case OP_LOOP:
    case OP_PARALLEL_LOOP: check_loop(c, syntax); break;
    case OP_WHILE_LOOP: check_while(c, syntax); break;
    case OP_LEAVE: check_return(c, syntax); break;
    case OP_BREAK_LOOP:
    case OP_CONTINUE_LOOP: check_loop_exit(c, syntax); break;
    case OP_WITH_BLOCKS: check_with(c, syntax); break;
    default:
        reject(c, "'%s' belongs %s",
               syntax->op == OP_THREAD_BODY ? syntax->text : op_info(syntax->op)->spelling,
               c->kernel ? "at the top of the kernel, outside its threads" : "in a kernel");
    }
}

void check_statement(Checker *c, Node *syntax) {
    size_t first = c->statements->count;
    size_t failures = c->recovery->failures;
    dispatch(c, syntax);
    if (c->kernel && failures == c->recovery->failures) keep_allowed(c, first);
}

/* After a statement that may have left, the rest runs only if it has not. */
static Value check_rest_unless_left(Checker *c, Rest rest) {
    Frame *frame = c->frame;
    Fork fork;
    begin_fork(c, &fork, frame->has_left->value.node);
    begin_side(c, &fork, true);
    set_binding(c, frame->has_left, data_value(truth(c, true)));
    end_side(c, (Value){0});
    begin_side(c, &fork, false);
    set_binding(c, frame->has_left, data_value(truth(c, false)));
    set_binding(c, frame->result, (Value){0});
    end_side(c, check_rest(c, rest));
    return join_sides(c, &fork);
}

/* Of an `if` statement that has one side that always leaves, the other side; else -1. */
static int staying_side(const Node *statement) {
    const Node *syntax = statement->op == OP_EVALUATE ? statement->args[0] : statement;
    if (syntax->op != OP_CONDITIONAL) return -1;
    bool else_leaves = syntax->count > 2 && always_leaves(syntax->args[2]);
    return always_leaves(syntax->args[1]) == else_leaves ? -1 : else_leaves;
}

/* The rest of the body goes into the side that stays, so no flag is needed to skip it. */
static Value check_if_and_rest(Checker *c, Node *syntax, Node *condition, bool stays, Rest rest) {
    Frame *frame = c->frame;
    bool is_followed = frame->is_followed;
    Fork fork;
    begin_fork(c, &fork, condition);
    begin_side(c, &fork, !stays);
    end_side(c, check_side(c, syntax, !stays, false));
    begin_side(c, &fork, stays);
    frame->is_followed = true;
    check_side(c, syntax, stays, false);
    frame->is_followed = is_followed;
    end_side(c, check_rest(c, rest));
    return join_sides(c, &fork);
}

/* Checks one statement, or more, and moves past them. */
static Value check_next(Checker *c, Rest *rest) {
    Frame *frame = c->frame;
    Node *statement = rest->body->args[rest->next];
    Rest after = {rest->body, rest->next + 1, rest->wants_value};
    bool is_last = after.next == after.body->count;
    if (frame->has_left->value.node->op != OP_CONSTANT) {
        Value value = check_rest_unless_left(c, *rest);
        rest->next = rest->body->count;
        return value;
    }
    *rest = after;
    if (is_last && rest->wants_value && statement->op == OP_EVALUATE && !always_leaves(rest->body))
        return whole_value(c, statement->args[0]);
    int stays = is_last ? -1 : staying_side(statement);
    Node *syntax = stays < 0 ? NULL : statement->args[0];
    Node *condition = syntax ? evaluate_condition(c, syntax->args[0], "if") : NULL;
    if (condition && condition->op != OP_CONSTANT) {
        rest->next = rest->body->count;
        return check_if_and_rest(c, syntax, condition, stays, after);
    }
    bool is_followed = frame->is_followed;
    frame->is_followed |= !is_last;
    if (condition)
        check_side(c, syntax, condition->value.i != 0, false);
    else
        attempt_statement(c, statement, check_statement);
    frame->is_followed = is_followed;
    return (Value){0};
}

static Value check_rest(Checker *c, Rest rest) {
    Value value = {0};
    while (rest.next < rest.body->count && !has_left(c)) {
        Loc outer = enter_syntax(c, rest.body->args[rest.next]);
        value = check_next(c, &rest);
        leave_syntax(c, outer);
    }
    if (rest.wants_value && value.kind == VALUE_NOTHING && !has_left(c))
        reject(c, "each side of this 'if' must end in a value");
    return value;
}

Value check_body(Checker *c, Node *body, bool wants_value) {
    Binding *scope = c->scope;
    Binding *block = c->block;
    c->block = scope;
    Value value = check_rest(c, (Rest){body, 0, wants_value});
    c->scope = scope;
    c->block = block;
    return value;
}
