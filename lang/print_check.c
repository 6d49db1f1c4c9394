/* print_check.c: checks as assertions, and what follows from them. */
#include "compiler/ir/algebra.h"
#include "lang/printer.h"

#include <string.h>

/* Trying every one would take too long in a generated program. */
enum { RECENT_FACTS = 32 };

static bool implies_le(Context *cx, const Node *fact, Node *a, Node *b) {
    if (fact->op != OP_LE || !is_index(fact->args[0])) return false;
    if (fact->args[0] == a && fact->args[1] == b) return true;
    Node *known = index_sub(cx, fact->args[1], fact->args[0]);
    Node *wanted = index_sub(cx, b, a);
    return !index_may_wrap(cx, known) && !index_may_wrap(cx, wanted) &&
           index_proves_le(cx, known, wanted);
}

static bool is_known(Printer *p, const Node *condition) {
    bool is_bound = condition->op == OP_LE && is_index(condition->args[0]);
    size_t tried = 0;
    for (const Scope *scope = p->scope; scope; scope = scope->outer) {
        for (size_t i = scope->facts.count; i-- > 0 && tried++ < RECENT_FACTS;) {
            const Node *fact = scope->facts.items[i];
            if (fact == condition ||
                (is_bound && implies_le(p->cx, fact, condition->args[0], condition->args[1])))
                return true;
        }
    }
    return false;
}

bool is_known_le(Printer *p, Node *a, Node *b) {
    return index_proves_le(p->cx, index_sealed(p->cx, a), index_sealed(p->cx, b)) ||
           is_known(p, IR(p->cx, OP_LE, a, b));
}

bool is_within(Printer *p, Node *start, Node *length, Node *size) {
    Node *zero = ir_index(p->cx, 0);
    if (start == zero && length == size) return true;
    if (!is_known_le(p, zero, start)) return false;
    if (!length) return is_known_le(p, start, index_offset(p->cx, size, -1));
    return is_known_le(p, zero, length) && is_known_le(p, index_add(p->cx, start, length), size);
}

void note_subscripts(Printer *p, const Node *tensor, Node *const *subscripts) {
    for (size_t axis = 0; axis < rank_of(tensor); axis++) {
        Nodes *known = map_get(&p->subscripts, size_of(tensor, axis));
        if (!known) known = arena_alloc(p->arena, sizeof *known);
        map_put(p->cx, &p->subscripts, size_of(tensor, axis), known);
        nodes_push(p->cx, known, subscripts[axis]);
    }
}

static bool has_indices(Context *cx, Node *node) {
    Nodes variables = ir_free_variables(cx, node);
    for (size_t i = 0; i < variables.count; i++)
        if (is_loop_variable(variables.items[i])) return true;
    return false;
}

static Node *in_first_iteration(Context *cx, Node *index) {
    Nodes variables = ir_free_variables(cx, index);
    for (size_t i = 0; i < variables.count; i++)
        if (is_loop_variable(variables.items[i]))
            index = ir_replace(cx, index, variables.items[i], ir_index(cx, 0));
    return index_simplify(cx, index);
}

/* With those that their ranges use. */
static void add_indices(Context *cx, Node *node, Nodes *indices) {
    Nodes variables = ir_free_variables(cx, node);
    for (size_t i = 0; i < variables.count; i++) {
        Node *variable = variables.items[i];
        if (!is_loop_variable(variable) || ir_mentions_any(cx, variable, *indices)) continue;
        nodes_push(cx, indices, variable);
        add_indices(cx, range_first(variable), indices);
        add_indices(cx, range_end(variable), indices);
    }
}

/* Tiling changes a subscript's indices, and hoisting puts an end of their range in their place. */
static bool is_like(Context *cx, Node *subscript, Node *position) {
    if (subscript == position) return true;
    if (!has_indices(cx, subscript)) return false;
    if (has_indices(cx, position))
        return in_first_iteration(cx, subscript) == in_first_iteration(cx, position);
    Nodes indices = {0};
    add_indices(cx, subscript, &indices);
    return index_lower_bound(cx, subscript, indices) == position ||
           index_upper_bound(cx, subscript, indices) == position;
}

/* A subscript checks itself again, if it is still there. A slice may now be read only in part. */
static bool is_left_to_subscripts(Printer *p, Node *check) {
    if (check->count != 3 || !strstr(check->text, "{} is out of range for ")) return false;
    if (!has_indices(p->cx, check) && !starts_with(check->text, "the index ")) return false;
    const Nodes *known = map_get(&p->subscripts, check->args[2]);
    for (size_t i = 0; known && i < known->count; i++)
        if (is_like(p->cx, known->items[i], check->args[1])) return true;
    return false;
}

static const char *brief_text(Printer *p, Node *value) {
    enum { LONGEST = 40 };
    const Phrase *phrase = index_phrase(p, value);
    Text text = {.arena = p->arena};
    if (phrase->width > LONGEST) return "here";
    phrase_write(phrase, 0, &text);
    return text_string(&text);
}

/* A user's own words, or else the checker's conclusion with source text for each value. */
static const char *check_message(Printer *p, const Node *check) {
    const char *rest = check->text;
    if (!strcmp(rest, "assertion failed")) return "";
    if (starts_with(rest, "assertion failed: ")) return strchr(rest, ':') + 2;
    while (strstr(rest, ": ") && strstr(strstr(rest, ": "), "{}")) rest = strstr(rest, ": ") + 2;
    Text message = {.arena = p->arena};
    for (size_t i = 1; i < check->count && strstr(rest, "{}"); i++) {
        size_t length = (size_t)(strstr(rest, "{}") - rest);
        bool is_named = length >= 3 && starts_with(rest + length - 3, " = ");
        text_append(&message, rest, is_named ? length - 3 : length);
        if (!is_named) text_add(&message, brief_text(p, check->args[i]));
        rest += length + 2;
    }
    text_add(&message, rest);
    return text_string(&message);
}

static void establish(Printer *p, Node *condition) {
    nodes_push(p->cx, &p->scope->facts, condition);
    if (condition->op != OP_AND || condition->weight > RECENT_FACTS) return;
    establish(p, condition->args[0]);
    establish(p, condition->args[1]);
}

void print_check(Printer *p, Node *check) {
    Node *condition = check->args[0];
    if (is_known(p, condition)) return;
    if (!is_left_to_subscripts(p, check)) {
        const char *message = check_message(p, check);
        Phrase *test = scalar_phrase(p, condition, false);
        if (*message) test = FORM(p, "$,\n$", test, quoted_phrase(p, message));
        for (size_t i = 1; i < check->count && starts_with(check->text, "assertion failed: "); i++)
            test = FORM(p, "$,\n$", test, index_phrase(p, check->args[i]));
        need_function(p, "assert");
        add_line(p, FORM(p, "assert($)", test));
    }
    establish(p, condition);
}
