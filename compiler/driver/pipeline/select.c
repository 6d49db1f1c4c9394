#include "compiler/driver/pipeline/select.h"

#include "compiler/driver/call/values.h"
#include "compiler/ir/function.h"

#include <string.h>

static Node *find_function(const Node *module, const char *name, Suggestion *suggestion) {
    for (size_t i = 0; i < module->count; i++) {
        if (!strcmp(module->args[i]->text, name)) return module->args[i];
        suggestion_consider(suggestion, module->args[i]->text);
    }
    return NULL;
}

bool select_entries(Driver *d, const char *path, Node **module, Strings *names) {
    const Options *options = &d->options;
    bool wants_one = makes_a_call(options) || options->target == TARGET_TENSIX ||
                     options->arguments.count || options->in;
    if (!(*module)->count && (wants_one || options->command != COMMAND_CHECK))
        return FAIL(d, file_loc(d, path),
                    "there is no entry point: no function has a type on every parameter");
    if (options->entry || wants_one) {
        Suggestion suggestion = {.word = options->entry ? options->entry : "main"};
        Node *function = find_function(*module, suggestion.word, &suggestion);
        if (!function && options->entry)
            return FAIL(d, file_loc(d, path), "there is no entry point '%s'%s", options->entry,
                        did_you_mean(d->cx, &suggestion, ""));
        *module = IR(d->cx, OP_MODULE, function ? function : ir_last(*module));
    }
    for (size_t i = 0; i < (*module)->count; i++) {
        Nodes sizes = function_parts(d->cx, (*module)->args[i]).sizes;
        for (size_t j = 0; j < sizes.count; j++) LIST_PUSH(d->arena, names, sizes.items[j]->text);
    }
    return true;
}

static bool fix_size(Driver *d, Node **function, Define *define) {
    Nodes sizes = function_parts(d->cx, *function).sizes;
    for (size_t i = 0; i < sizes.count; i++) {
        if (strcmp(sizes.items[i]->text, define->name) != 0) continue;
        Scalar value;
        if (!value_parse(define->value, TYPE_I64, &value) || value.i < 0)
            return FAIL(d, sizes.items[i]->loc, "-D %s=%s: a size is a whole number, 0 or more",
                        define->name, define->value);
        *function = function_fix_size(d->cx, *function, sizes.items[i], value.i);
        define->used = true;
        break;
    }
    return true;
}

bool select_sizes(Driver *d, Node **module) {
    Nodes functions = {0};
    nodes_append(d->cx, &functions, (*module)->args, (*module)->count);
    for (size_t i = 0; i < functions.count; i++)
        for (size_t j = 0; j < d->options.defines.count; j++)
            if (!fix_size(d, &functions.items[i], &d->options.defines.items[j])) return false;
    *module = ir_list(d->cx, OP_MODULE, functions);
    return true;
}

void select_note_declarations(Driver *d, const Node *parsed, Strings *names) {
    for (size_t i = 0; i < parsed->count; i++) {
        const Node *declaration = parsed->args[i];
        if (declaration->op == OP_ALIAS || declaration->op == OP_DECLARE_CONST)
            LIST_PUSH(d->arena, names, declaration->text);
        if (declaration->op == OP_IMPORT && declaration->count == 2)
            select_note_declarations(d, declaration->args[1], names);
    }
}

bool select_used_all_defines(Driver *d, Strings names) {
    bool all = true;
    for (size_t i = 0; i < d->options.defines.count; i++) {
        const Define *define = &d->options.defines.items[i];
        if (define->used) continue;
        Suggestion suggestion = {.word = define->name};
        for (size_t j = 0; j < names.count; j++) suggestion_consider(&suggestion, names.items[j]);
        Loc loc = d->options.files.count == 1 ? file_loc(d, d->options.files.items[0]) : (Loc){0};
        all = FAIL(d, loc, "-D %s=%s: no size, constant or type is called '%s'%s", define->name,
                   define->value, define->name, did_you_mean(d->cx, &suggestion, ""));
    }
    return all;
}
