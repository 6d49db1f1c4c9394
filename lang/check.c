/* check.c: the checker's two ways in: a user's file, and one function of the library. */
#include "lang/checker.h"

#include <string.h>

static Checker *checker_new(Context *cx, const CheckOptions *options) {
    Checker *c = arena_alloc(&cx->arena, sizeof *c);
    c->cx = cx;
    c->options = options;
    module_from_library(c, &c->library);
    return c;
}

/* Constants and types are checked, and take their -D, whether or not anything uses them. */
static void check_definition(Checker *c, Declaration *declaration) {
    Nodes unused = {0};
    c->statements = &unused;
    c->steps = 0;
    locate(c, declaration->syntax->loc);
    if (declaration->syntax->op == OP_DECLARE_CONST) evaluate_constant(c, declaration);
    if (declaration->syntax->op == OP_ALIAS) {
        Frame frame;
        enter_frame(c, &frame, declaration);
        const Define *define = take_define(c, declaration->name);
        if (define) define_as_type(c, define);
        Node *type = expand_type(c, declaration->syntax->args[0]);
        evaluate_element(c, type->op == OP_TENSOR_TYPE ? type->args[0] : type);
        leave_frame(c);
    }
    c->statements = NULL;
}

static _Noreturn void reject_entry(Checker *c, const char *name) {
    const Declaration *named = module_find(c, &c->file, name);
    if (named && named->syntax->op == OP_FN) {
        locate(c, named->syntax->loc);
        reject(c, "'%s' is not an entry point, because one of its parameters has no type", name);
    }
    Text entries = {.arena = &c->cx->arena};
    for (size_t i = 0; i < c->file.declarations.count; i++) {
        const Declaration *declaration = &c->file.declarations.items[i];
        if (is_entry_point(declaration))
            text_format(&entries, "%s%s", entries.length ? ", " : "", declaration->name);
    }
    reject(c, "there is no entry point '%s'; this file has %s", name,
           entries.length ? text_string(&entries) : "none");
}

static Node *check_file(Checker *c, Node *file) {
    const char *wanted = c->options->entry;
    Nodes functions = {0};
    module_from_file(c, &c->file, file);
    for (size_t i = 0; i < c->file.declarations.count; i++)
        check_definition(c, &c->file.declarations.items[i]);
    for (size_t i = 0; i < c->file.declarations.count; i++) {
        Declaration *declaration = &c->file.declarations.items[i];
        if (is_entry_point(declaration) && (!wanted || !strcmp(wanted, declaration->name)))
            nodes_push(c->cx, &functions, check_entry(c, declaration));
    }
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
