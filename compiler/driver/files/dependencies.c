#include "compiler/driver/files/dependencies.h"

#include "compiler/driver/files/outputs.h"
#include "compiler/driver/files/paths.h"

#include <string.h>

#define WILDCARDS "*?["

typedef struct {
    Driver *d;
    bool is_for_make; /* else for CMake or Ninja, which have no wildcards or patterns */
    Text text;
} Rules;

/* make undoes this last, and only in a name that has a wildcard. */
static const char *without_wildcards(Arena *arena, const char *path) {
    if (!strpbrk(path, WILDCARDS)) return path;
    Text text = {.arena = arena};
    for (const char *c = path; *c; c++)
        text_format(&text, "%s%c", strchr(WILDCARDS "\\", *c) ? "\\" : "", *c);
    return text_string(&text);
}

/* Expanding a wildcard would leave a target's % bare, and so make a pattern of it. */
static bool can_name(const Rules *r, const char *path, bool is_target) {
    if (strchr(path, '\n') || has_suffix(path, "\\")) return false;
    return !r->is_for_make ||
           !(strpbrk(path, ";=|") || (is_target && strchr(path, '%') && strpbrk(path, WILDCARDS)));
}

static bool add_name(Rules *r, const char *path, bool is_target) {
    if (!can_name(r, path, is_target))
        return FAIL_USAGE(r->d, "-MD: make cannot name the file '%s' in a rule", path);
    const char *special = r->is_for_make && is_target ? " \t#:%" : " \t#:";
    size_t backslashes = 0;
    text_add(&r->text, is_target ? "" : " ");
    for (const char *c = r->is_for_make ? without_wildcards(r->d->arena, path) : path; *c; c++) {
        if (*c == '$') text_add(&r->text, "$");
        if (strchr(special, *c))
            for (size_t i = 0; i <= backslashes; i++) text_add(&r->text, "\\");
        backslashes = *c == '\\' ? backslashes + 1 : 0;
        text_append(&r->text, c, 1);
    }
    text_add(&r->text, is_target ? ":" : "");
    return true;
}

bool write_dependencies(Driver *d) {
    const Options *o = &d->options;
    const char *product = o->target == TARGET_TENSIX && !o->emit
                              ? path_join(d, o->output, "program.json")
                              : o->output;
    Rules r = {d, !o->plain_dependencies, {.arena = d->arena}};
    Strings inputs = build_inputs(d);
    /* CMake would look for them in its build folder. */
    for (size_t i = 0; !r.is_for_make && i < inputs.count; i++)
        if (*inputs.items[i] != '/') inputs.items[i] = real_path_of(d->arena, inputs.items[i]);
    bool is_named = add_name(&r, product, true);
    for (size_t i = 0; is_named && i < inputs.count; i++)
        is_named = add_name(&r, inputs.items[i], false);
    text_add(&r.text, "\n");
    for (size_t i = 1; is_named && o->phony_dependencies && i < inputs.count; i++) {
        is_named = add_name(&r, inputs.items[i], true);
        text_add(&r.text, "\n");
    }
    const char *path = o->dependency_file ? o->dependency_file : path_with_suffix(d, product, ".d");
    return is_named && outputs_add(d, path, FILE_RULES, r.text);
}
