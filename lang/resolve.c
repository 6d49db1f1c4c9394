/* resolve.c: the scopes of tl(7), from syntax alone. */
#include "lang/checker.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ALIAS_STEPS = 8 };

typedef struct {
    Context *cx;
    Resolution found;
    LIST(const Node *) files; /* by the numbers of their imports */
    NameMap visible;          /* the top-level symbols that the present file sees */
    const Node *owner;
    Symbol *scope, *fallback;
    Loc last; /* of the innermost block or statement that can hold a name */
} Resolver;

static void visit(Resolver *r, const Node *syntax);

static Loc last_place(const Node *syntax) {
    Loc last = syntax->loc;
    last.column += last.length;
    for (size_t i = 0; i < syntax->count && syntax->op != OP_BODY; i++) {
        Loc inner = syntax->args[i]->op == OP_OMITTED ? last : last_place(syntax->args[i]);
        if (inner.line > last.line || (inner.line == last.line && inner.column > last.column))
            last = inner;
    }
    return last;
}

static Symbol *new_symbol(Resolver *r, SymbolKind kind, const Node *syntax, const Node *owner) {
    Symbol *symbol = arena_alloc(&r->cx->arena, sizeof *symbol);
    *symbol = (Symbol){.kind = kind, .syntax = syntax, .owner = owner};
    return symbol;
}

static void mention(Resolver *r, const Node *syntax, const Symbol *symbol) {
    LIST_PUSH(&r->cx->arena, &r->found.mentions, (Mention){syntax, symbol});
}

/* A bare name is mentioned when it is visited. */
static void declare(Resolver *r, SymbolKind kind, const Node *syntax) {
    Symbol *symbol = new_symbol(r, kind, syntax, r->owner);
    symbol->first = syntax->loc;
    symbol->last = r->last;
    symbol->outer = r->scope;
    r->scope = symbol;
    LIST_PUSH(&r->cx->arena, &r->found.symbols, symbol);
    if (syntax->op != OP_NAME) mention(r, syntax, symbol);
}

static const Symbol *search(const Symbol *scope, const char *name) {
    for (size_t steps = 0; scope && steps < MAX_NAMES; scope = scope->outer, steps++)
        if (!strcmp(scope->syntax->text, name)) return scope;
    return NULL;
}

static const Symbol *find_value(const Resolver *r, const char *name) {
    const Symbol *symbol = search(r->scope, name);
    if (!symbol) symbol = names_get(&r->visible, name);
    if (symbol && symbol->kind != SYMBOL_FUNCTION) return symbol;
    return search(r->fallback, name);
}

static bool is_new_name(const Resolver *r, const Node *syntax) {
    return syntax->op == OP_NAME && !find_value(r, syntax->text) && !syntax_is_name(syntax, "_");
}

static void declare_sizes(Resolver *r, const Node *type) {
    for (int steps = 0; type->op == OP_NAME && steps < MAX_ALIAS_STEPS; steps++) {
        const Symbol *alias = names_get(&r->visible, type->text);
        if (alias && alias->kind == SYMBOL_TYPE) type = alias->syntax->args[0];
    }
    for (size_t i = 0; type->op == OP_TENSOR_TYPE && i < type->args[1]->count; i++)
        if (is_new_name(r, type->args[1]->args[i])) declare(r, SYMBOL_SIZE, type->args[1]->args[i]);
}

/* In the subscripts on the left of an assignment. */
static void declare_indices(Resolver *r, const Node *syntax) {
    if (is_new_name(r, syntax) && !syntax_is_name(syntax, "new")) declare(r, SYMBOL_INDEX, syntax);
    if (syntax->op == OP_AS || syntax->op == OP_REDUCTION) return;
    for (size_t i = syntax->op == OP_SUBSCRIPT || syntax->op == OP_FIELD; i < syntax->count; i++)
        declare_indices(r, syntax->args[i]);
}

static void visit_operands(Resolver *r, const Node *syntax) {
    for (size_t i = 0; i < syntax->count; i++) visit(r, syntax->args[i]);
}

static void declare_each(Resolver *r, SymbolKind kind, const Node *list) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->args[i]->op == OP_NAME) declare(r, kind, list->args[i]);
        visit(r, list->args[i]);
    }
}

/* Parameters or fields, whose types may use one another. */
static void declare_members(Resolver *r, SymbolKind kind, const Node *list) {
    for (size_t i = 0; i < list->count; i++) declare(r, kind, list->args[i]);
    for (size_t i = 0; i < list->count; i++) declare_sizes(r, list->args[i]->args[0]);
    for (size_t i = 0; i < list->count; i++) visit_operands(r, list->args[i]);
}

static void visit_call(Resolver *r, const Node *call) {
    const Symbol *callee = names_get(&r->visible, call->text);
    mention(r, call, callee);
    bool is_struct = callee && callee->kind == SYMBOL_STRUCT;
    const Node *members = is_struct                                   ? callee->syntax
                          : callee && callee->kind == SYMBOL_FUNCTION ? callee->syntax->args[0]
                                                                      : NULL;
    for (size_t i = 0; members && i < call->count; i++)
        for (size_t k = 0; call->args[i]->op == OP_NAMED && k < members->count; k++)
            if (!strcmp(members->args[k]->text, call->args[i]->text))
                mention(r, call->args[i],
                        new_symbol(r, is_struct ? SYMBOL_FIELD : SYMBOL_PARAMETER, members->args[k],
                                   callee->syntax));
    visit_operands(r, call);
}

/* What it declares ends with it. */
static void visit_scope(Resolver *r, const Node *syntax) {
    Resolver outer = *r;
    r->last = last_place(syntax);
    bool is_assignment = syntax->op >= OP_ASSIGN && syntax->op <= OP_ASSIGN_DIV;
    for (const Node *target = is_assignment ? syntax->args[0] : syntax;
         target->op == OP_SUBSCRIPT || target->op == OP_FIELD; target = target->args[0])
        declare_indices(r, target);
    for (size_t i = 0; i < syntax->count; i++) {
        visit(r, syntax->args[i]);
        if (syntax->op == OP_WITH_BLOCKS && syntax->args[i]->op == OP_NAMED)
            declare(r, SYMBOL_VARIABLE, syntax->args[i]);
    }
    r->scope = outer.scope;
    r->last = outer.last;
}

static void visit(Resolver *r, const Node *syntax) {
    Op op = syntax->op;
    bool is_constant = op == OP_DECLARE_CONST || op == OP_UNPACK_CONST;
    SymbolKind kind = is_constant ? SYMBOL_CONSTANT : SYMBOL_VARIABLE;
    switch (op) {
    case OP_NAME: mention(r, syntax, find_value(r, syntax->text)); break;
    case OP_CALL: visit_call(r, syntax); break;
    case OP_FIELD:
        visit_operands(r, syntax);
        mention(r, syntax, NULL);
        break;
    case OP_DECLARE_CONST:
    case OP_DECLARE_VAR:
        if (syntax->count > 1) {
            visit(r, syntax->args[1]);
            declare_sizes(r, syntax->args[0]);
        }
        visit(r, syntax->args[0]);
        declare(r, kind, syntax);
        break;
    case OP_UNPACK_CONST:
    case OP_UNPACK_VAR:
    case OP_DECLARE_BUFFER:
    case OP_DECLARE_SEMAPHORE:
        for (size_t i = 1; i < syntax->count; i++) visit(r, syntax->args[i]);
        declare_each(r, kind, syntax->args[0]);
        break;
    case OP_INDICES: declare_each(r, SYMBOL_INDEX, syntax); break;
    case OP_IN:
    case OP_IN_BY:
        visit_operands(r, syntax);
        declare(r, SYMBOL_INDEX, syntax);
        break;
    case OP_BODY:
    case OP_LOOP:
    case OP_PARALLEL_LOOP:
    case OP_WITH_BLOCKS:
    case OP_REDUCTION:
    case OP_ASSIGN:
    case OP_ASSIGN_ADD:
    case OP_ASSIGN_SUB:
    case OP_ASSIGN_MUL:
    case OP_ASSIGN_DIV: visit_scope(r, syntax); break;
    default: visit_operands(r, syntax);
    }
}

static void visit_function(Resolver *r, const Node *function) {
    const Node *results = function->args[FUNCTION_RESULTS];
    declare_members(r, SYMBOL_PARAMETER, function->args[FUNCTION_PARAMETERS]);
    if (function->op != OP_EXTERN) {
        /* A result's type may use the body's names, where the signature has none. */
        Symbol *signature = r->scope;
        visit(r, function->args[FUNCTION_HINTS]);
        visit_operands(r, function->args[FUNCTION_BODY]);
        r->fallback = r->scope;
        r->scope = signature;
    }
    for (size_t i = 0; i < results->count; i++) declare_sizes(r, results->args[i]);
    visit(r, results);
}

static void visit_declaration(Resolver *r, const Symbol *symbol) {
    const Node *syntax = symbol->syntax;
    r->owner = syntax;
    r->scope = r->fallback = NULL;
    r->last = last_place(syntax);
    LIST_PUSH(&r->cx->arena, &r->found.symbols, symbol);
    mention(r, syntax, symbol);
    if (symbol->kind == SYMBOL_TYPE) declare_sizes(r, syntax->args[0]);
    if (symbol->kind == SYMBOL_FUNCTION)
        visit_function(r, syntax);
    else if (symbol->kind == SYMBOL_STRUCT)
        declare_members(r, SYMBOL_FIELD, syntax);
    else
        visit_operands(r, syntax);
}

static Symbol *top_level_symbol(Resolver *r, const Node *syntax) {
    SymbolKind kind = syntax->op == OP_STRUCT          ? SYMBOL_STRUCT
                      : syntax->op == OP_ALIAS         ? SYMBOL_TYPE
                      : syntax->op == OP_DECLARE_CONST ? SYMBOL_CONSTANT
                                                       : SYMBOL_FUNCTION;
    return new_symbol(r, kind, syntax, syntax);
}

static void list_files(Resolver *r, const Node *file) {
    LIST_PUSH(&r->cx->arena, &r->files, file);
    for (size_t i = 0; i < file->count; i++)
        if (file->args[i]->op == OP_IMPORT && file->args[i]->count == 2)
            list_files(r, file->args[i]->args[1]);
}

static void make_visible(Resolver *r, size_t number, bool *is_seen) {
    if (number >= r->files.count || is_seen[number]) return;
    is_seen[number] = true;
    const Node *file = r->files.items[number];
    for (size_t i = 0; i < file->count; i++) {
        const Node *syntax = file->args[i];
        if (syntax->op != OP_IMPORT)
            names_put(&r->cx->arena, &r->visible, syntax->text, top_level_symbol(r, syntax));
        else if (syntax->count)
            make_visible(r, strtoul(syntax->args[0]->text, NULL, 10), is_seen);
    }
}

Resolution lang_resolve(Context *cx, const Node *file) {
    Resolver r = {.cx = cx};
    list_files(&r, file);
    for (size_t number = 0; number < r.files.count; number++) {
        const Node *each = r.files.items[number];
        r.visible = (NameMap){0};
        make_visible(&r, number, arena_array(&cx->arena, r.files.count, sizeof(bool)));
        for (size_t i = 0; i < each->count; i++)
            if (each->args[i]->op != OP_IMPORT)
                visit_declaration(&r, top_level_symbol(&r, each->args[i]));
    }
    return r.found;
}
