/* per_element.c: an index statement or a reduction is first tried as a formula, a map or a reduce.
 * If its body turns out to need statements, that is undone, and it is checked again as loops. */
#include "lang/flow.h"

typedef struct Attempt Attempt;
struct Attempt {
    jmp_buf restart;
    Checker checker;
    Frame frame;
    Mark mark;
    size_t statement_count;
};

static void undo(Checker *c, const Attempt *attempt) {
    for (Frame *frame = c->frame; frame != attempt->checker.frame; frame = frame->caller)
        frame->declaration->is_active = false;
    take_changes(c, attempt->mark);
    size_t steps = c->steps;
    *c = attempt->checker;
    *c->frame = attempt->frame;
    c->steps = steps;
    c->statements->count = attempt->statement_count;
    locate(c, c->place);
    drop_notes(c);
}

/* The frames between here and the attempt are gone after the jump, so it is undone before. */
static _Noreturn void restart(Checker *c, Attempt *attempt) {
    undo(c, attempt);
    longjmp(attempt->restart, 1);
}

void need_statements(Checker *c) {
    if (c->open) restart(c, c->attempt);
}

/* Even a call that was being made once, ahead of the statement, must be made for each element. */
void begin_effect(Checker *c) {
    Attempt *attempt = c->attempt;
    while (attempt && attempt->checker.attempt) attempt = attempt->checker.attempt;
    if (attempt) restart(c, attempt);
}

static Value try_formula(Checker *c, Node *syntax, Value (*as_formula)(Checker *c, Node *syntax),
                         Value (*as_loops)(Checker *c, Node *syntax)) {
    Attempt *attempt = arena_alloc(&c->cx->arena, sizeof *attempt);
    attempt->checker = *c;
    attempt->frame = *c->frame;
    attempt->mark = mark_journal(c);
    attempt->statement_count = c->statements->count;
    if (setjmp(attempt->restart)) {
        EXPLAIN(c->cx, attempt->checker.place, "index-loops",
                "runs its indices as loops, because each element takes statements");
        return as_loops(c, syntax);
    }
    c->attempt = attempt;
    Value value = as_formula(c, syntax);
    c->attempt = attempt->checker.attempt;
    return value;
}

Value with_indices(Checker *c, Node *syntax, Value (*as_formula)(Checker *c, Node *syntax),
                   Value (*as_loops)(Checker *c, Node *syntax)) {
    Binding *scope = c->scope;
    Binding *block = c->block;
    c->block = scope;
    Value value = c->open ? as_formula(c, syntax) : try_formula(c, syntax, as_formula, as_loops);
    c->scope = scope;
    c->block = block;
    return value;
}

void open_as_loop(Checker *c, Node *index, Node *statement) {
    Bindings assigned = {0};
    for (size_t i = 0; i < statement->count; i++) find_assigned(c, statement->args[i], &assigned);
    OpenIndex *open = open_index(c, index);
    c->open = NULL;
    c->region--;
    open->outer = c->looped;
    open->loop = arena_alloc(&c->cx->arena, sizeof *open->loop);
    c->looped = open;
    begin_loop(c, open->loop, (Nodes){0}, assigned);
}

Accumulator new_accumulator(Checker *c, const char *name, Node *initial, size_t loops) {
    const OpenIndex *outermost = c->looped;
    while (--loops) outermost = outermost->outer;
    Node *stand_in = ir_data_variable(c->cx, name, initial->type);
    Binding *binding = new_binding(c, name, ROLE_VAR, data_value(stand_in));
    binding->serial = outermost->loop->outside.serial - 1;
    return (Accumulator){binding, stand_in, initial};
}

/* Whether a statement can be run early, or needlessly, with no one the wiser. */
static bool is_harmless(const Node *statement) {
    if (statement->op == OP_LET || statement->op == OP_YIELD) return true;
    if (statement->op != OP_FOR && statement->op != OP_PARALLEL && statement->op != OP_BLOCK)
        return op_info(statement->op)->kind != KIND_STATEMENT;
    for (size_t i = 0; i < statement->count; i++)
        if (!is_harmless(statement->args[i])) return false;
    return true;
}

/* Moves what is the same for every element ahead of the loop, up to a check that it may rest on. */
static void hoist_invariants(Checker *c, const OpenIndex *index, Nodes accumulators) {
    Context *cx = c->cx;
    Loop *loop = index->loop;
    NodeMap varying = {0};
    map_add(cx, &varying, index->placeholder, 1);
    for (size_t i = 0; i < accumulators.count; i++) map_add(cx, &varying, accumulators.items[i], 1);
    for (size_t i = 0; i < loop->carried.count; i++)
        map_add(cx, &varying, loop->carried.items[i].value.node, 1);
    Nodes kept = {0};
    bool is_blocked = false;
    for (size_t i = 0; i < loop->body.count; i++) {
        Node *statement = loop->body.items[i];
        Nodes used = ir_free_variables(cx, statement);
        bool varies = false;
        for (size_t k = 0; k < used.count; k++) varies |= map_count(&varying, used.items[k]) > 0;
        is_blocked |= !varies && !is_harmless(statement);
        Nodes defined = varies || is_blocked ? defined_by(cx, statement) : (Nodes){0};
        for (size_t k = 0; k < defined.count; k++) map_add(cx, &varying, defined.items[k], 1);
        nodes_push(cx, varies || is_blocked ? &kept : loop->outer_statements, statement);
    }
    loop->body = kept;
}

void close_loops(Checker *c, size_t count, const Accumulator *accumulators,
                 size_t accumulator_count) {
    Context *cx = c->cx;
    Nodes from = {0};
    Nodes to = {0};
    for (size_t i = 0; i < accumulator_count; i++) {
        nodes_push(cx, &from, accumulators[i].stand_in);
        nodes_push(cx, &to, accumulators[i].initial);
    }
    while (count--) {
        OpenIndex *index = c->looped;
        c->looped = index->outer;
        hoist_invariants(c, index, from);
        c->statements = index->loop->outer_statements;
        c->may_be_skipped = index->loop->was_skippable;
        infer_range(c, index);
        Node *variable =
            ir_loop_variable(cx, index->placeholder->text, index_sealed(cx, index->first),
                             index_sealed(cx, index->end), ir_index(cx, 1));
        Node *loop = end_loop(c, index->loop, OP_FOR, (Nodes){&variable, 1, 1}, NULL);
        loop = ir_replace(cx, loop, index->placeholder, variable);
        if (!count)
            loop = parallel_if_apart(c, ir_substitute(cx, loop, from.items, to.items, from.count));
        nodes_push(cx, c->statements, loop);
    }
    /* To whatever is around these loops, the accumulators are local. */
    for (size_t i = 0; i < accumulator_count; i++)
        accumulators[i].binding->serial = c->ledger->binding_count++;
}
