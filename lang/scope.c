/* scope.c: what a name means. Locals come first, then the file, then what is built in. */
#include "lang/flow.h"
#include "lang/host.h"
#include "lang/kernel.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    double value;
} constants[] = {{"inf", INFINITY}, {"nan", NAN}, {"pi", M_PI}};

static Binding *search(Binding *scope, const Binding *end, const char *name) {
    for (; scope != end; scope = scope->outer)
        if (!strcmp(scope->name, name)) return scope;
    return NULL;
}

Binding *find_binding(const Checker *c, const char *name) { return search(c->scope, NULL, name); }

Binding *declare_name(Checker *c, const char *name, Role role, Value value) {
    const Binding *earlier = search(c->scope, c->block, name);
    if (earlier && earlier->role != ROLE_SIZE && strcmp(name, "_") != 0)
        reject_with_note(c, earlier->loc, "the first declaration is here",
                         "'%s' is already declared on line %u", name, earlier->loc.line);
    Binding *binding = new_binding(c, name, role, value);
    binding->outer = c->scope;
    binding->count = c->scope ? c->scope->count + 1 : 1;
    if (binding->count > MAX_NAMES)
        reject(c, "a function has at most %d names in scope", MAX_NAMES);
    c->scope = binding;
    return binding;
}

void enter_frame(Checker *c, Frame *frame, Declaration *declaration) {
    if (declaration->is_active && declares_function(declaration))
        reject(c, "'%s' calls itself; recursion is not allowed", declaration->name);
    if (declaration->is_active) reject(c, "'%s' is defined in terms of itself", declaration->name);
    *frame = (Frame){.declaration = declaration,
                     .caller = c->frame,
                     .call = c->place,
                     .caller_scope = c->scope,
                     .caller_block = c->block};
    if (!c->ledger) c->ledger = arena_alloc(&c->cx->arena, sizeof *c->ledger);
    frame->result = new_binding(c, "result", ROLE_VAR, (Value){0});
    frame->has_returned = new_flag(c, "has_returned");
    frame->has_left = new_flag(c, "has_left");
    declaration->is_active = true;
    c->frame = frame;
    c->scope = c->block = NULL;
}

void leave_frame(Checker *c) {
    Frame *frame = c->frame;
    frame->declaration->is_active = false;
    c->scope = frame->caller_scope;
    c->block = frame->caller_block;
    c->frame = frame->caller;
    if (c->frame) locate(c, frame->call);
}

Value evaluate_constant(Checker *c, Declaration *constant) {
    if (constant->value.kind != VALUE_NOTHING) return constant->value;
    Frame frame;
    enter_frame(c, &frame, constant);
    locate(c, constant->syntax->loc);
    Value value = initial_value(c, constant->syntax, value_of(c, constant->syntax->args[1]));
    const Define *define = take_define(c, constant->name);
    if (define && is_string(value)) {
        value = data_value(ir_text(c->cx, define->value));
        define = NULL;
    }
    if (define && (value.kind != VALUE_DATA || is_tensor(value.node)))
        reject(c, "-D cannot set '%s', which is %s", constant->name, describe_value(c, value));
    if (define)
        value = data_value(to_stored(c, define_as_value(c, define), element_of(value.node),
                                     FORMAT(c, "'%s', set by -D,", constant->name)));
    /* Anything else may rest on statements, which each use needs in its own place. */
    if (value.kind == VALUE_DATA && value.node->op == OP_CONSTANT) constant->value = value;
    leave_frame(c);
    return value;
}

static bool find_builtin_value(Checker *c, const char *name, Value *value) {
    Element element;
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (strcmp(constants[i].name, name) != 0) continue;
        *value = float_literal(constants[i].value);
        return true;
    }
    if (!element_from_name(name, &element)) return find_kernel_value(c, name, value);
    *value = (Value){.kind = VALUE_TYPE, .node = type_scalar(c->cx, element)};
    return true;
}

bool names_value(Checker *c, const char *name) {
    Value value;
    if (find_binding(c, name) || !strcmp(name, "_")) return true;
    const Declaration *declaration = module_find(c, c->frame->declaration->module, name);
    if (declaration && !declares_function(declaration)) return true;
    return find_builtin_value(c, name, &value) || search(c->fallback, NULL, name);
}

static Value evaluate_alias(Checker *c, Declaration *alias) {
    Frame frame;
    Node *name = ir_syntax(c->cx, (Head){.op = OP_NAME, .text = alias->name}, c->place, NULL, 0);
    Node *syntax = expand_type(c, name);
    /* A tensor type's sizes are those of the place where it is used. */
    Binding *scope = c->scope;
    enter_frame(c, &frame, alias);
    if (syntax->op == OP_TENSOR_TYPE) c->scope = scope;
    Value value = value_of(c, syntax);
    if (value.kind != VALUE_TYPE) reject(c, "expected a type, not %s", describe_value(c, value));
    leave_frame(c);
    return value;
}

Value evaluate_name(Checker *c, const char *name) {
    if (!strcmp(name, "_")) return (Value){.kind = VALUE_ANY};
    Binding *binding = find_binding(c, name);
    if (binding) return read_binding(c, binding);
    Declaration *declaration = find_declaration(c, name);
    Op declared = declaration ? declaration->syntax->op : OP_OMITTED;
    if (declared == OP_DECLARE_CONST) return evaluate_constant(c, declaration);
    if (declared == OP_ALIAS) return evaluate_alias(c, declaration);
    if (declared == OP_STRUCT)
        reject(c, "'%s' is a struct; build one with %s(field=value, ...)", name, name);
    Value value;
    if (find_builtin_value(c, name, &value)) return value;
    binding = search(c->fallback, NULL, name);
    if (binding) return read_binding(c, binding);
    if (declaration) reject(c, "'%s' is a function; call it with (...)", name);
    reject_unknown(c, name, false);
}

static void suggest_declarations(Suggestion *suggestion, const Module *module, bool is_called) {
    for (size_t i = 0; i < module->declarations.count; i++) {
        const Declaration *declaration = &module->declarations.items[i];
        if (module->is_library && *declaration->name == '_') continue;
        bool is_struct = declaration->syntax && declaration->syntax->op == OP_STRUCT;
        if (is_struct || (!declaration->syntax || declares_function(declaration)) == is_called)
            suggestion_consider(suggestion, declaration->name);
    }
}

void reject_unknown(Checker *c, const char *name, bool is_called) {
    const char *kind = is_called ? "function" : "name";
    const Declaration *unseen = module_find(c, &c->file, name);
    if (unseen) {
        note(c, unseen->syntax->loc, "'%s' is declared here", name);
        reject(c, "unknown %s '%s'; this file does not import the one that declares it", kind,
               name);
    }
    if (!is_called && is_builtin(name)) reject(c, "'%s' is a function; call it with (...)", name);
    const char *habit = habit_advice(name, is_called);
    if (habit) reject(c, "unknown %s '%s'; %s", kind, name, habit);
    Suggestion suggestion = {.word = name};
    for (const Binding *binding = c->scope; binding && !is_called; binding = binding->outer)
        suggestion_consider(&suggestion, binding->name);
    suggest_declarations(&suggestion, c->frame->declaration->module, is_called);
    if (is_called) {
        suggest_declarations(&suggestion, &c->library, true);
        suggest_builtins(&suggestion);
    } else {
        for (Element element = 0; element < TYPE_COUNT; element++)
            suggestion_consider(&suggestion, element_name(element));
    }
    const char *placement = is_called || suggestion.best ? NULL : placement_advice(c, name);
    if (placement) reject(c, "unknown name '%s'; %s", name, placement);
    reject(c, "unknown %s '%s'%s", kind, name, suggestion_advice(c, &suggestion));
}

bool syntax_is_name(const Node *syntax, const char *name) {
    return syntax->op == OP_NAME && !strcmp(syntax->text, name);
}

bool syntax_mentions(const Node *syntax, const char *name) {
    for (size_t i = 0; i < syntax->count; i++)
        if (syntax_mentions(syntax->args[i], name)) return true;
    return syntax_is_name(syntax, name);
}
