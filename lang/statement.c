/* statement.c: blocks and declarations. */
#include "lang/host.h"
#include "lang/report.h"

Value initial_value(Checker *c, Node *declaration, Value value) {
    Node *type = declaration->args[0];
    if (type->op != OP_OMITTED) {
        bind_sizes(c, type, value);
        const char *what = FORMAT(c, "'%s'", declaration->text);
        return data_value(conform(c, value, type, FIT_INITIALISE, what));
    }
    /* A const may also name a shape, a span, a type or a message. */
    bool is_kept = value.kind == VALUE_LIST || value.kind == VALUE_SPAN ||
                   value.kind == VALUE_TYPE || value.kind == VALUE_STRING;
    return is_kept && declaration->op == OP_DECLARE_CONST ? value : data_value(to_data(c, value));
}

static void declare_value(Checker *c, const char *name, Role role, Value value) {
    if (value.kind == VALUE_DATA) value.node = to_named(c, value.node, name);
    declare_name(c, name, role, value);
}

static Value zero_value(Checker *c, Node *declaration) {
    if (declaration->args[0]->op == OP_OMITTED) reject(c, "a var needs a type or a value");
    Node *type = evaluate_type(c, declaration->args[0]);
    Node *zero = ir_number(c->cx, element_of(type), 0);
    return data_value(rank_of(type) ? IR(c->cx, OP_BROADCAST, type, zero) : zero);
}

static void check_declaration(Checker *c, Node *syntax) {
    Value value = syntax->count < 2 ? zero_value(c, syntax)
                                    : initial_value(c, syntax, value_of_initialiser(c, syntax));
    declare_value(c, syntax->text, syntax->op == OP_DECLARE_VAR ? ROLE_VAR : ROLE_CONST, value);
}

static void check_unpacking(Checker *c, Node *syntax) {
    const Node *names = syntax->args[0];
    Value tuple = value_of(c, syntax->args[1]);
    if (tuple.kind != VALUE_TUPLE || tuple.items.count != names->count)
        reject(c, "cannot unpack %s into %zu name%s", describe_value(c, tuple), names->count,
               plural(names->count));
    Role role = syntax->op == OP_UNPACK_VAR ? ROLE_VAR : ROLE_CONST;
    for (size_t i = 0; i < names->count; i++)
        declare_value(c, names->args[i]->text, role, data_value(to_data(c, tuple.items.items[i])));
}

static void check_effect(Checker *c, Node *syntax) {
    if (syntax->op == OP_CONDITIONAL) {
        evaluate_conditional(c, syntax, false);
        return;
    }
    Value value = value_of(c, syntax);
    if (syntax->op != OP_CALL) reject(c, "this value is not used; assign it or return it");
    if (value.kind != VALUE_NOTHING)
        warn_once(c, FORMAT(c, "the result of '%s' is not used", syntax->text));
}

static void check_statement(Checker *c, Node *syntax) {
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
    case OP_LEAVE: check_return(c, syntax); break;
    case OP_WHILE_LOOP:
    case OP_BREAK_LOOP:
    case OP_CONTINUE_LOOP: unsupported(c, FORMAT(c, "'%s'", op_info(syntax->op)->spelling));
    default:
        reject(c, "'%s' belongs in a kernel",
               syntax->op == OP_THREAD_BODY ? syntax->text : op_info(syntax->op)->spelling);
    }
}

Value check_body(Checker *c, Node *body, bool wants_value) {
    Binding *scope = c->scope;
    Binding *block = c->block;
    c->block = scope;
    if (wants_value && (!body->count || ir_last(body)->op != OP_EVALUATE))
        reject(c, "each side of this 'if' must end in a value");
    c->frame->nesting += wants_value;
    Value value = {0};
    for (size_t i = 0; i < body->count && !c->frame->has_returned; i++) {
        Loc outer = enter_syntax(c, body->args[i]);
        if (wants_value && i + 1 == body->count)
            value = value_of(c, body->args[i]->args[0]);
        else
            attempt_statement(c, body->args[i], check_statement);
        leave_syntax(c, outer);
    }
    c->frame->nesting -= wants_value;
    c->scope = scope;
    c->block = block;
    return value;
}
