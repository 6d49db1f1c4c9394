/* hints.c: hints steer speed and never meaning. They are checked here, and then dropped. */
#include "lang/hints.h"

#include <string.h>

static void check_count(Checker *c, Node *syntax, const char *hint) {
    Node *count = index_value_of(c, syntax, FORMAT(c, "a value of '%s'", hint));
    if (count->op == OP_CONSTANT && count->value.i < 1)
        reject(c, "the values of '%s' must be at least 1", hint);
}

static void check_counts(Checker *c, Node *syntax, const char *hint) {
    bool is_grid = !strcmp(hint, "cores");
    if (syntax->op != OP_LIST || (is_grid ? syntax->count != 2 : !syntax->count))
        reject(c, "'%s' takes a list, such as [8, 8]", hint);
    for (size_t i = 0; i < syntax->count; i++) check_count(c, syntax->args[i], hint);
}

static void check_names(Checker *c, Node *syntax, const char *hint) {
    if (syntax->op != OP_LIST || ir_run_length(syntax, 0, OP_NAME) != syntax->count)
        reject(c, "'%s' takes a list of index names, such as [i, j]", hint);
}

static void check_table(Checker *c, Node *syntax, const char *hint) {
    if (syntax->op != OP_TABLE) reject(c, "'%s' takes a table, such as {x: shared_mem}", hint);
}

static const struct {
    const char *name;
    void (*check)(Checker *c, Node *syntax, const char *hint);
} known[] = {{"tile", check_counts},  {"cores", check_counts},   {"stages", check_count},
             {"memory", check_table}, {"parallel", check_names}, {"fidelity", NULL}};

static void check_hint(Checker *c, Node *hint) {
    Suggestion suggestion = {.word = hint->text};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        suggestion_consider(&suggestion, known[i].name);
        if (strcmp(known[i].name, hint->text) != 0) continue;
        if (!known[i].check) unsupported(c, FORMAT(c, "the hint '%s'", hint->text));
        known[i].check(c, hint->args[0], hint->text);
        return;
    }
    reject(c, "unknown hint '%s'%s", hint->text, suggestion_advice(c, &suggestion));
}

void check_hints(Checker *c, Node *hints) {
    for (size_t i = 0; i < hints->count; i++) {
        Loc outer = enter_syntax(c, hints->args[i]);
        for (size_t k = 0; k < i; k++)
            if (!strcmp(hints->args[k]->text, hints->args[i]->text))
                reject(c, "the hint '%s' is given twice", hints->args[i]->text);
        check_hint(c, hints->args[i]);
        leave_syntax(c, outer);
    }
}

static Node *find_hint(const Node *hints, const char *name) {
    for (size_t i = 0; i < hints->count; i++)
        if (!strcmp(hints->args[i]->text, name)) return hints->args[i]->args[0];
    return NULL;
}

static bool is_left_to_compiler(const Node *range) {
    return range->op == OP_IN_BY && syntax_is_name(range->args[2], "_");
}

/* `tile` has a size for each range, or else for each `by _` in turn. */
Node *hinted_step(const Node *loop, const Node *range) {
    size_t ranges = loop->count - 2;
    const Node *tile = find_hint(loop->args[ranges], "tile");
    if (!is_left_to_compiler(range) || !tile || tile->op != OP_LIST) return range->args[2];
    size_t position = 0;
    for (size_t i = 0; loop->args[i] != range; i++)
        position += tile->count == ranges || is_left_to_compiler(loop->args[i]);
    return position < tile->count ? tile->args[position] : range->args[2];
}
