/* print_control.c: blocks, loops and branches, whose carried values become variables again. */
#include "compiler/ir/algebra.h"
#include "lang/printer.h"

#include <string.h>

typedef struct {
    Context *cx;
    Scope *scope;
    int64_t position;
} Survey;

static bool note_use(void *state, Node *node) {
    Survey *s = state;
    NodeMap *last_use = &s->scope->last_use;
    if (node->op == OP_VAR) map_add(s->cx, last_use, node, s->position - map_count(last_use, node));
    return true;
}

void begin_lines(Printer *p, Scope *scope, const Node *block) {
    *scope = (Scope){.outer = p->scope, .block = block};
    p->scope = scope;
    for (size_t i = 0; block && i < block->count; i++)
        ir_walk(p->cx, block->args[i], note_use, &(Survey){p->cx, scope, (int64_t)i + 1});
}

Lines end_lines(Printer *p) {
    Scope *scope = p->scope;
    for (size_t i = 0; i < scope->names.count; i++) release_name(p, scope->names.items[i]);
    p->scope = scope->outer;
    return scope->lines;
}

static bool is_used_elsewhere(Printer *p, const Node *statement, size_t carry) {
    const Node *value = statement->args[carry]->args[1];
    bool has_head = statement->op == OP_IF || statement->op == OP_FOR;
    for (size_t i = 0; i < statement->count; i++) {
        Node *operand = statement->args[i];
        bool is_read_first = has_head && operand->op != OP_CARRY && operand->op != OP_BLOCK;
        if (i != carry && !is_read_first && ir_mentions(p->cx, operand, value)) return true;
    }
    return false;
}

Slot *start_carrying(Printer *p, const Node *statement, size_t carry) {
    Node *variable = statement->args[carry]->args[0];
    Node *value = statement->args[carry]->args[1];
    bool may_share = value->op == OP_VAR && !is_used_elsewhere(p, statement, carry);
    Slot *slot = start_from(p, variable, value, may_share);
    occupy(p, slot, variable);
    return slot;
}

static Nodes carry_all(Printer *p, const Node *statement) {
    Nodes carried = {0};
    for (size_t i = 0; i < ir_run_length(statement, 0, OP_CARRY); i++)
        nodes_push(p->cx, &carried, start_carrying(p, statement, i)->holder);
    return carried;
}

static void hold(Printer *p, Nodes carried) {
    for (size_t i = 0; i < carried.count; i++)
        occupy(p, slot_of(p, carried.items[i]), carried.items[i]);
}

static void cite(Printer *p, Line *line, const Node *statement) {
    if (!p->scope->outer) line->cited = statement->loc;
}

static Phrase *loop_range(Printer *p, Node *index) {
    Node *step = range_step(index);
    bool is_open = step->op == OP_VAR && step->count && step->args[0]->op == OP_CHOICE;
    Phrase *bounds = bounds_phrase(p, index, PHRASE_PLAIN);
    Slot *slot = new_slot(p, index->text);
    map_put(p->cx, &p->slots, index, slot);
    Phrase *range = FORM(p, "$ in $", WORD(p, slot->name), bounds);
    if (is_integer_constant(step, 1)) return range;
    range = FORM(p, "$ by $", range, is_open ? WORD(p, "_") : index_phrase(p, step));
    declare_span(p, index);
    return range;
}

static bool is_endless(Printer *p, const Node *loop, const Node *index) {
    return loop->op == OP_FOR && is_integer_constant(range_end(index), INT64_MAX) &&
           is_integer_constant(range_first(index), 0) && !ir_mentions(p->cx, ir_last(loop), index);
}

/* A loop that starts with `if c { break }` goes on while c is false. */
static Phrase *take_entry_test(Printer *p) {
    Lines *lines = &p->scope->lines;
    const Line *first = lines->count ? lines->items[0] : NULL;
    if (!first || !first->condition || first->otherwise.count || first->body.count != 1 ||
        first->body.items[0]->text != WORD(p, "break"))
        return WORD(p, "true");
    *lines = (Lines){lines->items + 1, lines->count - 1, 0};
    Phrase *test = scalar_phrase(p, negated(p->cx, first->condition), false);
    forget_indices(p);
    return guarded_phrase(p, PHRASE_GUARDED, test);
}

static void print_loop(Printer *p, Node *loop) {
    Nodes carried = carry_all(p, loop);
    Nodes indices = ir_indices(p->cx, loop);
    Line *line = add_line(p, NULL);
    cite(p, line, loop);
    Scope scope;
    begin_lines(p, &scope, ir_last(loop));
    Phrases ranges = {0};
    bool is_while = is_endless(p, loop, indices.items[0]);
    for (size_t i = 0; i < indices.count && !is_while; i++)
        LIST_PUSH(p->arena, &ranges, loop_range(p, indices.items[i]));
    forget_indices(p);
    hold(p, carried);
    print_statements(p, carried);
    Phrase *test = is_while ? take_entry_test(p) : NULL;
    line->has_body = true;
    line->body = end_lines(p);
    hold(p, carried);
    if (!line->body.count && !is_while) p->scope->lines.count--;
    /* The checker would take a tensor that is assigned whole for a race. */
    bool is_parallel = loop->op == OP_PARALLEL && (p->thread || !scope.replaces_carried);
    line->text = is_while ? FORM(p, "while $", test)
                          : FORM(p, is_parallel ? "parallel for $" : "for $",
                                 phrase_join(p->book, ",\n", ranges));
}

static Lines print_side(Printer *p, const Node *block, Nodes carried) {
    Scope scope;
    begin_lines(p, &scope, block);
    hold(p, carried);
    print_statements(p, carried);
    return end_lines(p);
}

static Line *add_if(Printer *p, Node *condition) {
    Line *line = add_line(p, FORM(p, "if $", scalar_phrase(p, condition, false)));
    line->condition = condition;
    line->has_body = true;
    return line;
}

static void print_if(Printer *p, Node *statement) {
    Nodes carried = carry_all(p, statement);
    Lines taken = print_side(p, if_side(statement, true), carried);
    Lines other = print_side(p, if_side(statement, false), carried);
    hold(p, carried);
    if (!taken.count && !other.count) return;
    Node *condition = if_condition(statement);
    if (!taken.count && print_assertion(p, condition, other)) return;
    if (!other.count && print_assertion(p, negated(p->cx, condition), taken)) return;
    Line *line = add_if(p, taken.count ? condition : negated(p->cx, condition));
    line->body = taken.count ? taken : other;
    if (taken.count) line->otherwise = other;
    cite(p, line, statement);
}

/* Each value that the block ends with is due in a carried variable's slot, and so are the versions
 * that lead to it. */
static void note_wanted(Printer *p, Nodes carried) {
    Scope *scope = p->scope;
    const Node *block = scope->block;
    if (!carried.count) return;
    Node *const *values = ir_last(block)->args + ir_last(block)->count - carried.count;
    for (size_t i = 0; i < carried.count; i++)
        map_put(p->cx, &scope->wanted, values[i], slot_of(p, carried.items[i]));
    for (size_t i = block->count; i-- > 0;) {
        const Node *statement = block->args[i];
        if (statement->op == OP_LET && statement->args[1]->op == OP_UPDATE)
            map_put(p->cx, &scope->wanted, statement->args[1]->args[0],
                    map_get(&scope->wanted, statement->args[0]));
        for (size_t j = 0; j < ir_run_length(statement, 0, OP_CARRY); j++) {
            const Node *carry = statement->args[j];
            map_put(p->cx, &scope->wanted, carry->args[1], map_get(&scope->wanted, carry->args[0]));
        }
    }
}

/* The value, or a copy of it if it reads one of the variables that are about to be replaced. */
static Node *saved_from(Printer *p, Node *value, Nodes replaced, const char *name) {
    if (!ir_mentions_any(p->cx, value, replaced)) return value;
    Node *copy = ir_variable(p->cx, name, value->type);
    Slot *slot = new_slot(p, name);
    assign_slot(p, slot, value);
    occupy(p, slot, copy);
    return copy;
}

/* All of the values are read, and `later` too, before any of the variables is assigned. */
static void move_all(Printer *p, Nodes carried, Nodes values, Nodes later, const char *name) {
    Slot **slots = (Slot **)arena_array(p->arena, carried.count, sizeof(Slot *));
    for (size_t i = 0; i < carried.count; i++) slots[i] = slot_of(p, carried.items[i]);
    Nodes replaced = {0};
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i] == slots[i]->holder) continue;
        const char *copy = arena_format(p->arena, "next_%s", slots[i]->name);
        values.items[i] = saved_from(p, values.items[i], replaced, copy);
        nodes_push(p->cx, &replaced, slots[i]->holder);
    }
    for (size_t i = 0; i < later.count; i++)
        later.items[i] = saved_from(p, later.items[i], replaced, name);
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i] == slots[i]->holder) continue;
        p->scope->replaces_carried |= is_tensor(values.items[i]);
        assign_slot(p, slots[i], values.items[i]);
    }
}

static void print_return(Printer *p, Nodes results) {
    Phrases phrases = {0};
    for (size_t i = 0; i < results.count; i++)
        LIST_PUSH(p->arena, &phrases, scalar_phrase(p, results.items[i], true));
    if (!phrases.count) return;
    add_line(p, FORM(p, phrases.count > 1 ? "return ($)" : "return $",
                     phrase_join(p->book, ",\n", phrases)));
}

static void print_break(Printer *p, Node *condition) {
    if (is_integer_constant(condition, 0)) return;
    Line *line = condition->op == OP_CONSTANT ? NULL : add_if(p, condition);
    add_line(p, WORD(p, "break"));
    if (line) LIST_PUSH(p->arena, &line->body, p->scope->lines.items[--p->scope->lines.count]);
}

static void print_exit(Printer *p, const Node *hint, Nodes carried) {
    if (strcmp(hint->text, "break") != 0 && strcmp(hint->text, "continue") != 0) return;
    Line *line = add_if(p, hint->args[0]);
    Nodes values = {0};
    nodes_append(p->cx, &values, hint->args + 1, carried.count);
    Scope scope;
    begin_lines(p, &scope, NULL);
    move_all(p, carried, values, (Nodes){0}, NULL);
    add_line(p, WORD(p, hint->text));
    line->body = end_lines(p);
}

static void print_end(Printer *p, Nodes carried, Node *stops) {
    const Node *block = p->scope->block;
    const Node *last = block->count ? ir_last(block) : block;
    size_t count = last->op == OP_YIELD || last->op == OP_RETURN ? last->count : 0;
    Nodes values = {0};
    Nodes later = {0};
    nodes_append(p->cx, &later, last->args, count - carried.count);
    nodes_append(p->cx, &values, last->args + later.count, carried.count);
    if (stops) nodes_push(p->cx, &later, stops);
    move_all(p, carried, values, later, stops ? "done" : "result");
    if (stops)
        print_break(p, later.items[0]);
    else
        print_return(p, later);
}

/* The iteration runs to its end whatever a `stop` says, so that is where the `break` goes. */
static Node *gather_stops(Printer *p) {
    const Node *block = p->scope->block;
    Node *any = NULL;
    for (size_t i = 0; i < block->count; i++) {
        if (block->args[i]->op != OP_STOP) continue;
        Node *condition = block->args[i]->args[0];
        any = any ? IR(p->cx, OP_OR, any, condition) : condition;
    }
    if (any) ir_walk(p->cx, any, note_use, &(Survey){p->cx, p->scope, (int64_t)block->count + 1});
    return any;
}

void print_statements(Printer *p, Nodes carried) {
    Scope *scope = p->scope;
    Node *stops = gather_stops(p);
    note_wanted(p, carried);
    for (; scope->position < scope->block->count && !p->cx->diagnostics.error_count;
         scope->position++) {
        Node *statement = scope->block->args[scope->position];
        p->cx->here = statement->loc;
        if (print_kernel_statement(p, statement)) continue;
        switch (statement->op) {
        case OP_LET: print_let(p, statement); break;
        case OP_CHECK: print_check(p, statement); break;
        case OP_FOR:
        case OP_PARALLEL: print_loop(p, statement); break;
        case OP_IF: print_if(p, statement); break;
        case OP_CALL_HOST: print_call(p, statement); break;
        case OP_HINT: print_exit(p, statement, carried); break;
        case OP_STOP:
        case OP_YIELD:
        case OP_RETURN: break;
        default:
            cannot_print(p,
                         arena_format(p->arena, "the IR's '%s'", op_info(statement->op)->spelling));
            return;
        }
    }
    if (!p->cx->diagnostics.error_count) print_end(p, carried, stops);
}
