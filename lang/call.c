/* call.c: a call is checked by inlining: the callee's body is evaluated on the arguments. */
#include "compiler/ir/kernel.h"
#include "lang/flow.h"
#include "lang/host.h"
#include "lang/kernel.h"

#include <string.h>

typedef struct {
    Node *parameter;
    Value value;
    Loc loc;
    Place place; /* for ref */
    Binding *binding;
    bool is_given;
} Argument;

static size_t position_of_name(Checker *c, const Node *call, const char *name,
                               const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!strcmp(names[i], name)) return i;
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < count; i++) suggestion_consider(&suggestion, names[i]);
    reject(c, "'%s' has no parameter '%s'%s", call->text, name,
           suggestion.best ? suggestion_advice(c, &suggestion)
                           : signature_advice(c, call->text, names, count));
}

Node **match_arguments(Checker *c, Node *call, const char *const *names, size_t count) {
    Node **matched = arena_array(&c->cx->arena, count, sizeof *matched);
    bool has_named = false;
    for (size_t i = 0; i < call->count; i++) {
        Node *argument = call->args[i];
        Loc outer = enter_syntax(c, argument);
        size_t position = i;
        if (argument->op == OP_NAMED) {
            position = position_of_name(c, call, argument->text, names, count);
            argument = argument->args[0];
            has_named = true;
        } else if (has_named) {
            reject(c, "arguments by position come before those by name");
        } else if (i >= count) {
            reject(c, "too many arguments: '%s' takes %zu%s", call->text, count,
                   signature_advice(c, call->text, names, count));
        }
        if (matched[position]) reject(c, "'%s' is given twice", names[position]);
        matched[position] = argument;
        leave_syntax(c, outer);
    }
    return matched;
}

static void evaluate_argument(Checker *c, Argument *all, size_t count, size_t i, Node *syntax) {
    Argument *argument = &all[i];
    Loc outer = enter_syntax(c, syntax);
    argument->loc = c->place;
    argument->is_given = true;
    if (argument->parameter->op == OP_BY_VALUE) {
        argument->value = value_of(c, syntax);
    } else {
        argument->place = evaluate_place(c, syntax, "pass as ref");
        argument->value = value_at(c, argument->place);
        for (size_t k = 0; k < count; k++)
            if (k != i && all[k].place.binding)
                require_apart(c, all[k].place, argument->place, all[k].loc);
    }
    leave_syntax(c, outer);
}

/* In the order in which they are written. */
static Argument *evaluate_arguments(Checker *c, Node *call, const Node *parameters) {
    size_t count = parameters->count;
    const char **names = arena_array(&c->cx->arena, count, sizeof *names);
    Argument *arguments = arena_array(&c->cx->arena, count, sizeof *arguments);
    for (size_t i = 0; i < count; i++) {
        names[i] = parameters->args[i]->text;
        arguments[i] = (Argument){.parameter = parameters->args[i], .loc = c->place};
    }
    Node **matched = match_arguments(c, call, names, count);
    for (size_t i = 0; i < count; i++)
        if (!matched[i] && parameters->args[i]->count < 2)
            reject_with_note(c, parameters->args[i]->loc,
                             FORMAT(c, "'%s' is declared here", names[i]),
                             "'%s' needs an argument for '%s'", call->text, names[i]);
    for (size_t k = 0; k < call->count; k++) {
        Node *given = call->args[k];
        size_t i = given->op == OP_NAMED ? position_of_name(c, call, given->text, names, count) : k;
        evaluate_argument(c, arguments, count, i, matched[i]);
    }
    return arguments;
}

static void bind_parameter(Checker *c, Argument *argument) {
    const Declaration *function = c->frame->declaration;
    Node *parameter = argument->parameter;
    Node *type = parameter->args[0];
    bool is_ref = parameter->op == OP_BY_REF;
    bool is_library = function->module->is_library;
    locate(c, argument->loc);
    Value value = argument->is_given ? argument->value : value_of(c, parameter->args[1]);
    if (type->op != OP_OMITTED) {
        bind_sizes(c, type, value);
        const char *what = FORMAT(c, "'%s' of '%s'", parameter->text, function->name);
        value = conform_value(c, value, type, is_ref ? FIT_EXACTLY : FIT_PASS, what);
    } else if (value.kind == VALUE_NOTHING) {
        reject(c, "expected a value, not %s", describe_value(c, value));
    } else if (!is_library) {
        /* The library keeps a literal open, so that its functions promote like operators. */
        value = without_context(c, value);
    }
    sight_value(c, parameter->loc, value);
    /* An extern needs its tensors whole, so it gets a copy, which is stored back. */
    if (is_ref && function->syntax->op != OP_EXTERN) {
        argument->binding = declare_alias(c, parameter->text, argument->place, value);
        return;
    }
    const char *name =
        is_library ? FORMAT(c, "%s_%s", function->name, parameter->text) : parameter->text;
    argument->value = named_value(c, value, name);
    argument->binding =
        declare_name(c, parameter->text, is_ref ? ROLE_REF : ROLE_PARAMETER, argument->value);
}

/* A tensor's type may use any scalar that was passed, and any size that an argument binds. */
static void bind_parameters(Checker *c, Argument *arguments, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Node *type = expand_type(c, arguments[i].parameter->args[0]);
        if (type->op != OP_TENSOR_TYPE && arguments[i].is_given) bind_parameter(c, &arguments[i]);
    }
    for (size_t i = 0; i < count; i++) {
        locate(c, arguments[i].loc);
        if (!arguments[i].binding && arguments[i].is_given)
            bind_sizes(c, arguments[i].parameter->args[0], arguments[i].value);
    }
    /* Defaults that are sizes must be known before the tensors that use them. */
    for (size_t i = 0; i < count; i++) {
        bool is_used = false;
        for (size_t k = 0; k < count; k++)
            is_used |=
                syntax_mentions(arguments[k].parameter->args[0], arguments[i].parameter->text);
        if (is_used && !arguments[i].binding) bind_parameter(c, &arguments[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (!arguments[i].binding) bind_parameter(c, &arguments[i]);
}

static Value named_result(Checker *c, Value result) {
    if (!has_items(result)) return named_value(c, result, c->frame->declaration->syntax->text);
    Values items = {0};
    for (size_t i = 0; i < result.items.count; i++)
        LIST_PUSH(&c->cx->arena, &items, named_result(c, result.items.items[i]));
    result.items = items;
    return result;
}

/* A hint holds for the rest of its block, so after a call the caller's must be given again.
 * The result is worked out before that. */
static Value end_fidelity(Checker *c, size_t first, Value result) {
    enum { HIFI4 = 4 };
    Node *passes[] = {ir_index(c->cx, HIFI4), NULL};
    for (size_t i = 0; i < c->statements->count; i++)
        if (is_fidelity_hint(c->statements->items[i]))
            passes[i >= first] = c->statements->items[i]->args[0];
    if (!passes[1] || passes[1] == passes[0]) return result;
    result = named_result(c, result);
    nodes_push(c->cx, c->statements,
               ir_make(c->cx, (Head){.op = OP_HINT, .text = "fidelity"}, passes, 1));
    return result;
}

Value check_function_body(Checker *c) {
    Frame *frame = c->frame;
    Node *function = frame->declaration->syntax;
    frame->signature = c->scope;
    if (function->op == OP_KERNEL) {
        check_kernel(c);
        return (Value){0};
    }
    size_t first = c->statements->count;
    check_hints(c, function->args[FUNCTION_HINTS]);
    check_body(c, function->args[FUNCTION_BODY], false);
    Value result = frame->result->value;
    if (frame->caller) result = end_fidelity(c, first, result);
    bool always_returns = is_integer_constant(frame->has_left->value.node, 1);
    bool has_result = function->args[FUNCTION_RESULTS]->count || result.kind != VALUE_NOTHING;
    locate(c, always_returns ? frame->returned_at : function->args[FUNCTION_BODY]->loc);
    if (!always_returns && has_result)
        reject(c, "'%s' %s without a 'return' of its result", function->text,
               result.kind == VALUE_NOTHING ? "ends" : "can end");
    return result;
}

static bool value_is_open(Checker *c, Value value) {
    for (size_t i = 0; has_items(value) && i < value.items.count; i++)
        if (value_is_open(c, value.items.items[i])) return true;
    bool has_node = value.kind == VALUE_DATA || value.kind == VALUE_TYPE;
    return has_node && depends_on_indices(c, value.node);
}

static bool holds_loop(const Node *syntax) {
    for (size_t i = 0; i < syntax->count; i++)
        if (holds_loop(syntax->args[i])) return true;
    return syntax->op == OP_LOOP || syntax->op == OP_PARALLEL_LOOP || syntax->op == OP_WHILE_LOOP;
}

/* A costly call that no open index reaches is made once, ahead of the statement. */
static bool can_hoist(Checker *c, const Node *function, const Argument *arguments, size_t count) {
    bool has_tensor = false;
    if (!c->open || (c->side && c->side->guard)) return false;
    for (size_t i = 0; i < count; i++) {
        Value value = arguments[i].value;
        if (arguments[i].place.binding || value_is_open(c, value)) return false;
        has_tensor |= value.kind == VALUE_DATA ? is_tensor(value.node) : value.kind == VALUE_STRUCT;
    }
    return has_tensor || holds_loop(function);
}

static Value inline_call(Checker *c, Declaration *function, Node *call) {
    const Node *parameters = function->syntax->args[FUNCTION_PARAMETERS];
    Argument *arguments = evaluate_arguments(c, call, parameters);
    OpenIndex *open = c->open;
    bool is_hoisted = can_hoist(c, function->syntax, arguments, parameters->count);
    if (is_hoisted) settle_requirements(c);
    Requirements pending = c->pending;
    if (is_hoisted) {
        c->open = NULL;
        c->pending = (Requirements){0};
    }
    Frame frame;
    enter_frame(c, &frame, function);
    bind_parameters(c, arguments, parameters->count);
    Value result = function->syntax->op == OP_EXTERN ? call_extern(c) : check_function_body(c);
    leave_frame(c);
    if (is_hoisted) {
        c->open = open;
        c->pending = pending;
    }
    for (size_t i = 0; i < parameters->count; i++) {
        const Argument *argument = &arguments[i];
        if (argument->place.binding && function->syntax->op == OP_EXTERN)
            write_place(c, argument->place, read_binding(c, argument->binding));
    }
    if (!function->module->is_library) result = without_context(c, result);
    return result;
}

Value evaluate_call(Checker *c, Node *syntax) {
    const char *name = syntax->text;
    Declaration *declaration = find_declaration(c, name);
    Op declared = declaration ? declaration->syntax->op : OP_OMITTED;
    if (declaration && declares_function(declaration)) return inline_call(c, declaration, syntax);
    Declaration *structure =
        declared == OP_ALIAS ? named_struct(c, declaration->syntax->args[0]) : NULL;
    if (declared == OP_STRUCT || structure)
        return build_struct(c, structure ? structure : declaration, syntax);
    Value result;
    if (evaluate_kernel_builtin(c, syntax)) return (Value){0};
    if (evaluate_builtin(c, syntax, &result)) return result;
    if (!names_value(c, name)) reject_unknown(c, name, true);
    if (evaluate_name(c, name).kind == VALUE_TYPE)
        reject(c, "'%s' is a type; convert with 'x as %s'", name, name);
    reject(c, "'%s' is not a function", name);
}
