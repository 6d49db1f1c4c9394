/* unknown.c: the names of a function that may never be called.
 *
 * Without arguments it has no types to check. But a name that nothing in it or around it declares
 * is wrong for every call. */
#include "compiler/base/names.h"
#include "lang/kernel.h"
#include "lang/report.h"

#include <string.h>

typedef struct {
    Checker *c;
    NameMap settled; /* declared somewhere in the function, or reported */
    Strings declared;
} Names;

static void declare(Names *names, const char *name) {
    if (names_get(&names->settled, name)) return;
    names_put(&names->c->cx->arena, &names->settled, name, names);
    LIST_PUSH(&names->c->cx->arena, &names->declared, name);
}

static void declare_all(Names *names, const Node *syntax) {
    if (syntax->op == OP_NAME) declare(names, syntax->text);
    for (size_t i = 0; i < syntax->count; i++) declare_all(names, syntax->args[i]);
}

/* A subscript on the left may open an index. */
static void declare_subscripts(Names *names, const Node *target) {
    for (; target->op == OP_SUBSCRIPT || target->op == OP_FIELD; target = target->args[0])
        for (size_t i = 1; i < target->count; i++) declare_all(names, target->args[i]);
}

static void gather(Names *names, const Node *syntax) {
    Op op = syntax->op;
    if (op == OP_BY_VALUE || op == OP_BY_REF || op == OP_DECLARE_CONST || op == OP_DECLARE_VAR ||
        op == OP_IN || op == OP_IN_BY)
        declare(names, syntax->text);
    if (op == OP_TENSOR_TYPE) declare_all(names, syntax->args[1]);
    if (op >= OP_ASSIGN && op <= OP_ASSIGN_DIV) declare_subscripts(names, syntax->args[0]);
    for (size_t i = 0; i < syntax->count; i++) {
        bool is_listed = (op == OP_NAMES || op == OP_INDICES) && syntax->args[i]->op == OP_NAME;
        if (is_listed || (op == OP_WITH_BLOCKS && syntax->args[i]->op == OP_NAMED))
            declare(names, syntax->args[i]->text);
        gather(names, syntax->args[i]);
    }
}

static bool is_known(Names *names, const Node *syntax) {
    Checker *c = names->c;
    const char *name = syntax->text;
    if (names_get(&names->settled, name) || names_value(c, name) || find_declaration(c, name))
        return true;
    if (is_kernel_word(name, syntax->op == OP_CALL)) return true;
    return syntax->op == OP_NAME ? !strcmp(name, "new") : is_builtin(name);
}

typedef struct {
    Names *names;
    const Node *syntax;
} Unknown;

static void report_unknown(Checker *c, void *subject) {
    const Unknown *unknown = subject;
    locate(c, unknown->syntax->loc);
    /* In scope, they can be suggested. */
    for (size_t i = 0; i < unknown->names->declared.count; i++) {
        c->block = c->scope;
        declare_name(c, unknown->names->declared.items[i], ROLE_CONST, (Value){0});
    }
    reject_unknown(c, unknown->syntax->text, unknown->syntax->op == OP_CALL);
}

/* An `if` on constants and types leaves a side that is only parsed. */
static bool may_be_resolved(Context *cx, const Node *syntax) {
    return syntax->op == OP_CONDITIONAL && !ir_contains(cx, syntax->args[0], OP_SUBSCRIPT);
}

static void search(Names *names, const Node *syntax) {
    Context *cx = names->c->cx;
    if (syntax->op == OP_HINTS) return;
    if ((syntax->op == OP_NAME || syntax->op == OP_CALL) && !is_known(names, syntax)) {
        attempt(names->c, report_unknown, &(Unknown){names, syntax});
        names_put(&cx->arena, &names->settled, syntax->text, names);
    }
    for (size_t i = 0; i < (may_be_resolved(cx, syntax) ? 1 : syntax->count); i++) {
        Node *part = syntax->args[i];
        search(names, part);
        /* If it returns, the rest of the body is its other side. */
        if (part->op == OP_EVALUATE && may_be_resolved(cx, part->args[0]) &&
            ir_contains(cx, part, OP_LEAVE))
            break;
    }
}

static bool has_error(const Checker *c, const Node *function) {
    const Diagnostics *diagnostics = &c->cx->diagnostics;
    for (size_t i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *found = &diagnostics->list.items[i];
        if (found->severity == SEVERITY_ERROR && found->loc.source == function->loc.source &&
            found->loc.line >= function->loc.line && found->loc.line <= ir_last(function)->loc.line)
            return true;
    }
    return false;
}

/* A type's name brings the sizes of its definition. */
static void gather_through_types(Names *names, const Node *syntax, NameMap *followed) {
    Checker *c = names->c;
    for (size_t i = 0; i < syntax->count; i++)
        gather_through_types(names, syntax->args[i], followed);
    if (syntax->op != OP_NAME || names_get(followed, syntax->text)) return;
    names_put(&c->cx->arena, followed, syntax->text, names);
    const Declaration *type = module_find(c, c->frame->declaration->module, syntax->text);
    if (!type || (type->syntax->op != OP_ALIAS && type->syntax->op != OP_STRUCT)) return;
    gather(names, type->syntax);
    gather_through_types(names, type->syntax, followed);
}

void check_names(Checker *c, Declaration *function) {
    if (function->syntax->op != OP_FN || has_error(c, function->syntax)) return;
    Frame frame;
    enter_frame(c, &frame, function);
    Names names = {.c = c};
    gather(&names, function->syntax);
    gather_through_types(&names, function->syntax, &(NameMap){0});
    search(&names, function->syntax);
    leave_frame(c);
}
