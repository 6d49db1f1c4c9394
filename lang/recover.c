/* recover.c: going on after an error, without reporting what merely follows from it.
 *
 * A statement that fails is left out. The names that it would have given a value are poisoned, and
 * a statement that uses one is left out in silence. */
#include "lang/report.h"

#include <string.h>

static void deactivate(Module *module) {
    for (size_t i = 0; i < module->declarations.count; i++)
        module->declarations.items[i].is_active = false;
}

bool attempt(Checker *c, void (*check)(Checker *c, void *subject), void *subject) {
    const Checker before = *c;
    const Frame frame = c->frame ? *c->frame : (Frame){0};
    if (!setjmp(c->failure)) {
        check(c, subject);
        memcpy(c->failure, before.failure, sizeof c->failure);
        return true;
    }
    size_t steps = c->steps;
    *c = before;
    c->steps = steps;
    c->cx->here = c->place;
    if (c->frame) *c->frame = frame;
    deactivate(&c->file);
    deactivate(&c->library);
    for (const Frame *open = c->frame; open; open = open->caller)
        open->declaration->is_active = true;
    if (c->recovery->is_hopeless) abandon(c);
    return false;
}

void refuse_poison(Checker *c, const char *name) {
    const Binding *binding = find_binding(c, name);
    for (const Binding *late = c->fallback; late && !binding; late = late->outer)
        if (!strcmp(late->name, name)) binding = late;
    if (binding && binding->is_poisoned) abandon(c);
}

/* The statements of a body are attempted one by one, so it is not searched. */
static void refuse_poison_in(Checker *c, const Node *syntax) {
    if (syntax->op == OP_NAME) refuse_poison(c, syntax->text);
    for (size_t i = 0; i < syntax->count && syntax->op != OP_BODY && syntax->op != OP_NAMES; i++)
        refuse_poison_in(c, syntax->args[i]);
}

static void declare_poisoned(Checker *c, const char *name) {
    Binding *binding = arena_alloc(&c->cx->arena, sizeof *binding);
    *binding = (Binding){.name = name,
                         .role = ROLE_CONST,
                         .value = data_value(ir_index(c->cx, 0)),
                         .loc = c->place,
                         .is_poisoned = true,
                         .outer = c->scope,
                         .count = c->scope ? c->scope->count + 1 : 1};
    c->scope = binding;
}

static void poison_declared(Checker *c, const Node *declaration) {
    const Node *type = declaration->args[0];
    for (size_t i = 0; type->op == OP_TENSOR_TYPE && i < type->args[1]->count; i++) {
        const Node *size = type->args[1]->args[i];
        if (size->op == OP_NAME && !names_value(c, size->text)) declare_poisoned(c, size->text);
    }
    declare_poisoned(c, declaration->text);
}

/* A variable keeps its type. Only an integer's or a bool's stale value could mislead a proof. */
static void poison_assigned(Checker *c, const Node *target) {
    if (target->op != OP_NAME) return;
    Binding *binding = find_binding(c, target->text);
    if (!names_value(c, target->text)) declare_poisoned(c, target->text);
    if (!binding || binding->role != ROLE_VAR || binding->value.kind != VALUE_DATA) return;
    const Node *value = binding->value.node;
    binding->is_poisoned |= !is_tensor(value) && !element_is_float(element_of(value));
}

typedef struct {
    Node *syntax;
    void (*check)(Checker *c, Node *syntax);
} Statement;

static void check_unless_poisoned(Checker *c, void *subject) {
    const Statement *statement = subject;
    if (c->recovery->failures) refuse_poison_in(c, statement->syntax);
    statement->check(c, statement->syntax);
}

void attempt_statement(Checker *c, Node *syntax, void (*check)(Checker *c, Node *syntax)) {
    /* An error in the library is one in the statement that called it. */
    if (c->frame->declaration->module->is_library) {
        check(c, syntax);
        return;
    }
    if (attempt(c, check_unless_poisoned, &(Statement){syntax, check})) return;
    /* Without its result, the call fails too. */
    if (ir_contains(c->cx, syntax, OP_LEAVE)) abandon(c);
    if (syntax->op == OP_DECLARE_CONST || syntax->op == OP_DECLARE_VAR) poison_declared(c, syntax);
    if (syntax->op >= OP_ASSIGN && syntax->op <= OP_ASSIGN_DIV) poison_assigned(c, syntax->args[0]);
    bool lists_names = syntax->count && syntax->args[0]->op == OP_NAMES;
    for (size_t i = 0; lists_names && i < syntax->args[0]->count; i++)
        declare_poisoned(c, syntax->args[0]->args[i]->text);
}
