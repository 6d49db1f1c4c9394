/* hints.c: hints steer speed and never meaning. Each is checked, and then used or explained away.
 * Names in them are not looked up: they may be indices that only a statement inside declares. */
#include "lang/hints.h"

#include "compiler/ir/choices.h"

#include <string.h>

typedef struct {
    const char *name;
    Node *value;
    const Node *loop; /* null on a signature */
} Hint;

/* A function that is called several times explains its hints once. */
static void explain_once(Checker *c, const char *message) {
    const Remarks *remarks = &c->cx->remarks;
    for (size_t i = 0; i < remarks->list.count; i++)
        if (loc_equal(remarks->list.items[i].loc, c->place)) return;
    EXPLAIN(c->cx, c->place, "hint", "%s", message);
}

static void ignore(Checker *c, Hint hint, const char *why) {
    explain_once(c, FORMAT(c, "ignored the hint '%s': %s", hint.name, why));
}

static Node *evaluate_count(Checker *c, Node *syntax, const char *hint) {
    Nodes *statements = c->statements;
    Nodes unused = {0};
    c->statements = &unused;
    Node *count = index_value_of(c, syntax, FORMAT(c, "a value of '%s'", hint));
    c->statements = statements;
    if (count->op == OP_CONSTANT && count->value.i < 1) {
        locate(c, syntax->loc);
        reject(c, "the values of '%s' must be at least 1", hint);
    }
    return count;
}

static Nodes evaluate_counts(Checker *c, Hint hint) {
    if (hint.value->op != OP_LIST || !hint.value->count)
        reject(c, "'%s' takes a list, such as [8, 8]", hint.name);
    Nodes counts = {0};
    for (size_t i = 0; i < hint.value->count; i++)
        nodes_push(c->cx, &counts, evaluate_count(c, hint.value->args[i], hint.name));
    return counts;
}

/* Those of an entry point come before the checks of its parameters. */
static void emit_hint(Checker *c, Hint hint, Node *const *values, size_t count) {
    Nodes *statements = c->statements;
    Node *node = ir_make(c->cx, (Head){.op = OP_HINT, .text = hint.name}, values, count);
    nodes_push(c->cx, statements, node);
    if (hint.loop || c->frame->caller) return;
    memmove(statements->items + 1, statements->items, (statements->count - 1) * sizeof(Node *));
    statements->items[0] = node;
}

bool leaves_step_open(const Node *range) {
    return range->op == OP_IN_BY && syntax_is_name(range->args[2], "_");
}

static Node *find_hint(const Node *hints, const char *name) {
    for (size_t i = 0; i < hints->count; i++)
        if (!strcmp(hints->args[i]->text, name)) return hints->args[i]->args[0];
    return NULL;
}

/* `tile` has a size for each range, or else for each `by _` in turn. */
Node *hinted_step(const Node *loop, const Node *range) {
    const Node *tile = find_hint(loop->args[range_count(loop)], "tile");
    if (!leaves_step_open(range) || !tile || tile->op != OP_LIST) return range->args[2];
    size_t position = 0;
    for (size_t i = 0; loop->args[i] != range; i++)
        position += tile->count == range_count(loop) || leaves_step_open(loop->args[i]);
    return position < tile->count ? tile->args[position] : range->args[2];
}

static void explain_steps(Checker *c, Hint hint, Nodes sizes) {
    Text steps = {.arena = &c->cx->arena};
    for (size_t i = 0; hint.loop->op != OP_WHILE_LOOP && i < range_count(hint.loop); i++) {
        const Node *range = hint.loop->args[i];
        for (size_t k = 0; leaves_step_open(range) && k < sizes.count; k++)
            if (hinted_step(hint.loop, range) == hint.value->args[k])
                text_format(&steps, "%s'%s' by %s", steps.length ? ", " : "", range->text,
                            ir_describe(c->cx, sizes.items[k]));
    }
    if (steps.length)
        explain_once(c, FORMAT(c, "used the hint 'tile': %s", text_string(&steps)));
    else
        ignore(c, hint, "it sets the steps written 'by _', and this loop has none");
}

static void check_tile(Checker *c, Hint hint) {
    Nodes sizes = evaluate_counts(c, hint);
    bool are_known = true;
    for (size_t i = 0; i < sizes.count; i++) are_known &= sizes.items[i]->op == OP_CONSTANT;
    if (hint.loop)
        explain_steps(c, hint, sizes);
    else if (c->frame->caller)
        ignore(c, hint, "where this function is called, it is tiled together with its caller");
    else if (!are_known)
        ignore(c, hint, "its sizes are not known at compile time");
    else
        emit_hint(c, hint, sizes.items, sizes.count);
}

static uint32_t last_line_of(const Node *syntax) {
    uint32_t last = syntax->loc.line;
    for (size_t i = 0; i < syntax->count; i++) {
        uint32_t own = last_line_of(syntax->args[i]);
        if (own > last) last = own;
    }
    return last;
}

/* The outermost parallel loop that holds `loop`, or else `loop`; null if it is not in `syntax`. */
static const Node *outermost_loop(const Node *syntax, const Node *loop) {
    const Node *found = syntax == loop ? loop : NULL;
    for (size_t i = 0; !found && i < syntax->count; i++)
        found = outermost_loop(syntax->args[i], loop);
    return found && syntax->op == OP_PARALLEL_LOOP ? syntax : found;
}

/* A launch takes a whole parallel loop, so a hint anywhere in one covers all of it. */
static void answer_choice(Checker *c, Hint hint, const char *name, const Node *value) {
    const Node *function = c->frame->declaration->syntax;
    const Node *scope = hint.loop ? outermost_loop(function, hint.loop) : function;
    if (value->op != OP_CONSTANT)
        ignore(c, hint, "its value is not known at compile time");
    else
        choices_add_hint(c->cx, (HintedAnswer){hint.name, name, value->value.i, c->place,
                                               scope->loc.line, .last_line = last_line_of(scope)});
}

static void check_cores(Checker *c, Hint hint) {
    Nodes sides = evaluate_counts(c, hint);
    if (sides.count != 2) reject(c, "'cores' takes a width and a height, such as [8, 8]");
    answer_choice(c, hint, "cores-across", sides.items[0]);
    answer_choice(c, hint, "cores-down", sides.items[1]);
}

static void check_stages(Checker *c, Hint hint) {
    answer_choice(c, hint, "stages", evaluate_count(c, hint.value, hint.name));
}

static void check_parallel(Checker *c, Hint hint) {
    if (hint.value->op != OP_LIST || ir_run_length(hint.value, 0, OP_NAME) != hint.value->count)
        reject(c, "'parallel' takes a list of index names, such as [i, j]");
    ignore(c, hint, "what is proved independent runs in parallel anyway, as does a 'parallel for'");
}

static void check_memory(Checker *c, Hint hint) {
    if (hint.value->op != OP_TABLE) reject(c, "'memory' takes a table, such as {x: shared_mem}");
    for (size_t i = 0; i < hint.value->count; i++) {
        const Node *place = hint.value->args[i]->args[0];
        if (place->op == OP_NAME) continue;
        locate(c, place->loc);
        reject(c, "expected the name of a memory, such as shared_mem");
    }
    ignore(c, hint, "the target keeps each tile in the nearest memory that holds it");
}

static void check_fidelity(Checker *c, Hint hint) {
    static const char *const levels[] = {"lofi", "hifi2", "hifi3", "hifi4"};
    Suggestion suggestion = {.word = hint.value->op == OP_NAME ? hint.value->text : ""};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        suggestion_consider(&suggestion, levels[i]);
        if (!syntax_is_name(hint.value, levels[i])) continue;
        emit_hint(c, hint, IR_ARGS(ir_index(c->cx, (int64_t)i + 1)));
        explain_once(c, "kept the hint 'fidelity' for Tensix; the other targets ignore it");
        return;
    }
    reject(c, "'fidelity' is lofi, hifi2, hifi3 or hifi4%s", suggestion_advice(c, &suggestion));
}

static void check_hint(Checker *c, Hint hint) {
    static const struct {
        const char *name;
        void (*check)(Checker *c, Hint hint);
    } known[] = {{"tile", check_tile},     {"parallel", check_parallel},
                 {"memory", check_memory}, {"stages", check_stages},
                 {"cores", check_cores},   {"fidelity", check_fidelity}};
    Suggestion suggestion = {.word = hint.name};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        suggestion_consider(&suggestion, known[i].name);
        if (strcmp(known[i].name, hint.name) != 0) continue;
        known[i].check(c, hint);
        return;
    }
    reject(c, "unknown hint '%s'%s", hint.name,
           suggestion.best ? suggestion_advice(c, &suggestion)
                           : "; the hints are tile, parallel, memory, stages, cores and fidelity");
}

static const Node *parent_of(const Node *syntax, const Node *child) {
    for (size_t i = 0; i < syntax->count; i++) {
        const Node *parent = syntax->args[i] == child ? syntax : parent_of(syntax->args[i], child);
        if (parent) return parent;
    }
    return NULL;
}

void check_hints(Checker *c, Node *hints) {
    const Node *function = c->frame->declaration->syntax;
    const Node *owner = hints->count ? parent_of(function, hints) : NULL;
    for (size_t i = 0; i < hints->count; i++) {
        const Node *named = hints->args[i];
        Loc outer = enter_syntax(c, named);
        if (find_hint(hints, named->text) != named->args[0])
            reject(c, "the hint '%s' is given twice", named->text);
        check_hint(c, (Hint){named->text, named->args[0], owner == function ? NULL : owner});
        leave_syntax(c, outer);
    }
}
