/* loop.c: `for` and `while`. A while is a for that only its `stop` ends. */
#include "lang/flow.h"
#include "lang/hints.h"
#include "lang/kernel.h"

static Node *evaluate_step(Checker *c, const Node *loop, Node *range) {
    Context *cx = c->cx;
    Node *one = ir_index(cx, 1);
    if (range->op != OP_IN_BY) return one;
    const char *name = FORMAT(c, "%s_step", range->text);
    Node *written = hinted_step(loop, range);
    if (syntax_is_name(written, "_"))
        return to_variable(c, ir_make(cx, (Head){.op = OP_CHOICE}, NULL, 0), name);
    Node *step = index_value_of(c, written, "a step");
    require_le(c, one, step,
               (Complaint){"a span's length must be at least 1, not {}", .values = {step}});
    step = index_max(cx, one, step);
    return step->op == OP_CONSTANT ? step : ir_let(cx, c->statements, name, step);
}

/* A bound that reads data is read once, on entry. */
static Node *evaluate_bound(Checker *c, Node *range, size_t which) {
    Node *bound = index_value_of(c, range->args[which], "a loop's bound");
    return to_named(c, index_sealed(c->cx, bound),
                    FORMAT(c, "%s_%s", range->text, which ? "end" : "first"));
}

static void count_loop(Checker *c) {
    if (++c->loop_depth > MAX_LOOP_DEPTH) reject(c, "more than %d loops nest here", MAX_LOOP_DEPTH);
}

static Node *open_range(Checker *c, const Node *loop, Node *range) {
    Loc outer = enter_syntax(c, range);
    count_loop(c);
    Node *first = evaluate_bound(c, range, 0);
    Node *end = evaluate_bound(c, range, 1);
    Node *index = ir_loop_variable(c->cx, range->text, first, end, evaluate_step(c, loop, range));
    declare_name(c, range->text, ROLE_INDEX,
                 (Value){.kind = range->op == OP_IN_BY ? VALUE_SPAN : VALUE_DATA, .node = index});
    leave_syntax(c, outer);
    return index;
}

/* Parallel ranges share one loop for as long as none depends on another. */
static size_t group_end(const Node *loop, size_t first) {
    size_t end = first + 1;
    for (; loop->op == OP_PARALLEL_LOOP && end < range_count(loop); end++)
        for (size_t earlier = first; earlier < end; earlier++)
            if (syntax_mentions(loop->args[end], loop->args[earlier]->text)) return end;
    return end;
}

Bindings assigned_within(Checker *c, const Ranges *ranges) {
    Bindings found = {0};
    for (size_t i = ranges->end; i < ranges->syntax->count; i++)
        find_assigned(c, ranges->syntax->args[i], &found);
    return found;
}

static void check_iteration(Checker *c, Node *loop) {
    Frame *frame = c->frame;
    Binding *has_left = frame->has_left;
    bool is_followed = frame->is_followed;
    frame->has_left = new_flag(c, "has_left");
    frame->is_followed = false;
    check_hints(c, loop->args[loop->count - 2]);
    check_body(c, ir_last(loop), false);
    frame->has_left = has_left;
    frame->is_followed = is_followed;
}

static void check_ranges(Checker *c, Node *loop, size_t first);

Node *build_nest(Checker *c, const Ranges *ranges, const Tier *tiers, size_t count) {
    Nest *nest = c->frame->nest;
    Binding *scope = c->scope;
    Loop loop;
    begin_loop(c, &loop, tiers->indices, assigned_within(c, ranges));
    if (!nest->stop) nest->stop = new_flag(c, "stops");
    if (count > 1)
        nodes_push(c->cx, c->statements, build_nest(c, ranges, tiers + 1, count - 1));
    else if (ranges->end < range_count(ranges->syntax))
        check_ranges(c, ranges->syntax, ranges->end);
    else
        check_iteration(c, ranges->syntax);
    c->scope = scope;
    return end_loop(c, &loop, tiers->op, tiers->indices, nest->stop->value.node);
}

static void check_ranges(Checker *c, Node *loop, size_t first) {
    Ranges ranges = {loop, .end = group_end(loop, first)};
    for (size_t i = first; i < ranges.end; i++)
        nodes_push(c->cx, &ranges.indices, open_range(c, loop, loop->args[i]));
    if (loop->op == OP_PARALLEL_LOOP && c->kernel)
        check_share(c, &ranges);
    else if (loop->op == OP_PARALLEL_LOOP)
        check_parallel(c, &ranges);
    else
        nodes_push(c->cx, c->statements,
                   build_nest(c, &ranges, &(Tier){OP_FOR, ranges.indices}, 1));
    c->loop_depth -= (unsigned)ranges.indices.count;
}

/* After a nest, a `return` inside it goes on to leave whatever is around it. */
static void pass_return_on(Checker *c, Node *returned_before) {
    Frame *frame = c->frame;
    Value has_returned = frame->has_returned->value;
    if (has_returned.node == returned_before) return;
    set_binding(c, frame->has_left, has_returned);
    if (frame->nest)
        set_binding(c, frame->nest->stop, has_returned);
    else
        set_binding(c, frame->has_returned, data_value(returned_before));
}

void check_loop(Checker *c, Node *syntax) {
    need_statements(c);
    Frame *frame = c->frame;
    Frame outer = *frame;
    Node *returned_before = frame->has_returned->value.node;
    Binding *scope = c->scope;
    Binding *block = c->block;
    Nest nest = {.loc = c->place, .is_parallel = syntax->op == OP_PARALLEL_LOOP};
    c->block = scope;
    frame->nest = &nest;
    if (nest.is_parallel) frame->parallel = &nest;
    check_ranges(c, syntax, 0);
    frame->nest = outer.nest;
    frame->parallel = outer.parallel;
    c->scope = scope;
    c->block = block;
    pass_return_on(c, returned_before);
}

static void check_turn(Checker *c, Node *syntax, Node *condition) {
    Binding *stop = c->frame->nest->stop;
    if (condition->op == OP_CONSTANT) {
        if (condition->value.i) check_iteration(c, syntax);
        if (!condition->value.i) set_binding(c, stop, data_value(truth(c, true)));
        return;
    }
    Fork fork;
    begin_fork(c, &fork, condition);
    begin_side(c, &fork, true);
    check_iteration(c, syntax);
    end_side(c, (Value){0});
    begin_side(c, &fork, false);
    set_binding(c, stop, data_value(truth(c, true)));
    end_side(c, (Value){0});
    join_sides(c, &fork);
}

void check_while(Checker *c, Node *syntax) {
    need_statements(c);
    Context *cx = c->cx;
    Frame *frame = c->frame;
    Nest *outer = frame->nest;
    Node *returned_before = frame->has_returned->value.node;
    Nodes indices = {0};
    nodes_push(cx, &indices, ir_index_variable(cx, "turn", ir_index(cx, INT64_MAX)));
    Bindings assigned = {0};
    find_assigned(c, syntax, &assigned);
    count_loop(c);
    Loop loop;
    begin_loop(c, &loop, indices, assigned);
    Nest nest = {.stop = new_flag(c, "stops"), .loc = c->place};
    frame->nest = &nest;
    Node *condition = evaluate_condition(c, syntax->args[0], "while");
    check_turn(c, syntax, condition);
    frame->nest = outer;
    nodes_push(cx, loop.outer_statements,
               end_loop(c, &loop, OP_FOR, indices, nest.stop->value.node));
    c->loop_depth--;
    bool returns = frame->has_returned->value.node != returned_before;
    pass_return_on(c, returned_before);
    /* Nothing but a return ends it. */
    if (returns && is_integer_constant(condition, 1) && !nest.has_break)
        set_binding(c, frame->has_left, data_value(truth(c, true)));
}
