/* check.c: the checker's two ways in: a user's file, and one function of the library. */
#include "lang/flow.h"

#include <string.h>

static Checker *checker_new(Context *cx, const CheckOptions *options) {
    Checker *c = arena_alloc(&cx->arena, sizeof *c);
    c->cx = cx;
    c->options = options;
    c->recovery = arena_alloc(&cx->arena, sizeof *c->recovery);
    module_from_library(c, &c->library);
    return c;
}

/* Constants and types are checked, and take their -D, whether or not anything uses them. */
static void check_definition(Checker *c, void *subject) {
    Declaration *declaration = subject;
    Nodes unused = {0};
    c->statements = &unused;
    c->steps = 0;
    locate(c, declaration->syntax->loc);
    if (declaration->syntax->op == OP_DECLARE_CONST) evaluate_constant(c, declaration);
    if (declaration->syntax->op == OP_STRUCT) check_struct(c, declaration);
    if (declaration->syntax->op == OP_ALIAS) {
        Frame frame;
        enter_frame(c, &frame, declaration);
        const Define *define = take_define(c, declaration->name);
        if (define) define_as_type(c, define);
        Node *type = expand_type(c, declaration->syntax->args[0]);
        if (!named_struct(c, type))
            evaluate_element(c, type->op == OP_TENSOR_TYPE ? type->args[0] : type);
        leave_frame(c);
    }
    c->statements = NULL;
}

static bool is_exported(const Checker *c, const Declaration *declaration) {
    return declaration->module == &c->file && is_entry_point(declaration);
}

static _Noreturn void reject_entry(Checker *c, const char *name) {
    const Declaration *named = module_find(c, &c->file, name);
    if (named && named->syntax->op == OP_FN) {
        locate(c, named->syntax->loc);
        reject(c, "'%s' is not an entry point, because %s", name,
               named->module == &c->file ? "one of its parameters has no type" : "it is imported");
    }
    Text entries = {.arena = &c->cx->arena};
    for (size_t i = 0; i < c->file.declarations.count; i++) {
        const Declaration *declaration = &c->file.declarations.items[i];
        if (is_exported(c, declaration))
            text_format(&entries, "%s%s", entries.length ? ", " : "", declaration->name);
    }
    reject(c, "there is no entry point '%s'; this file has %s", name,
           entries.length ? text_string(&entries) : "none");
}

typedef struct {
    Declaration *function;
    Node *checked;
} Entry;

static void check_exported(Checker *c, void *subject) {
    Entry *entry = subject;
    entry->checked = check_entry(c, entry->function);
}

static Node *check_file(Checker *c, Node *file) {
    const char *wanted = c->options->entry;
    Nodes functions = {0};
    module_from_file(c, &c->file, file);
    Declaration *declarations = c->file.declarations.items;
    size_t count = c->file.declarations.count;
    for (size_t i = 0; i < count; i++) attempt(c, check_definition, &declarations[i]);
    for (size_t i = 0; i < count; i++) {
        Entry entry = {.function = &declarations[i]};
        bool is_wanted = !wanted || !strcmp(wanted, entry.function->name);
        if (is_wanted && is_exported(c, entry.function) && attempt(c, check_exported, &entry))
            nodes_push(c->cx, &functions, entry.checked);
    }
    for (size_t i = 0; i < count; i++) check_names(c, &declarations[i]);
    if (c->recovery->failures) return NULL;
    locate(c, (Loc){.source = file->loc.source});
    if (wanted && !functions.count) reject_entry(c, wanted);
    return ir_list(c->cx, OP_MODULE, functions);
}

Node *lang_check(Context *cx, Node *parsed, const CheckOptions *options) {
    Checker *c = checker_new(cx, options);
    if (setjmp(c->failure)) return NULL;
    if (parsed->op != OP_FILE) {
        locate(c, parsed->loc);
        reject(c, "a parsed program is one (file ...)");
    }
    return check_file(c, parsed);
}

static Node *check_library_function(Checker *c, const char *name) {
    Module *module = arena_alloc(&c->cx->arena, sizeof *module);
    module_from_vector_math(c, module);
    Declaration *function = module_find(c, module, name);
    return function && is_entry_point(function) ? check_entry(c, function) : NULL;
}

Node *lang_library_function(Context *cx, const char *name) {
    static const CheckOptions none = {0};
    Checker *c = checker_new(cx, &none);
    if (setjmp(c->failure)) return NULL;
    return check_library_function(c, name);
}
