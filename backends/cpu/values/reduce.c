#include "backends/cpu/values/reduce.h"

#include "backends/cpu/blocking.h"
#include "backends/cpu/region.h"
#include "backends/cpu/together.h"
#include "backends/cpu/values/dots.h"
#include "backends/cpu/values/reducer.h"
#include "compiler/passes/analysis.h"

Node *combined(Context *cx, const Node *reduction, Node *total, Node *term) {
    return apply_contracted(cx, (Op)reduction->value.i, IR_ARGS(total, term));
}

Accumulation begin_accumulation(Context *cx, Nodes initial, Node *index) {
    Accumulation loop = {.totals = nodes_sized(cx, initial.count)};
    for (size_t i = 0; i < initial.count; i++) {
        loop.totals.items[i] = ir_data_variable(cx, "total", initial.items[i]->type);
        nodes_push(cx, &loop.operands, IR(cx, OP_CARRY, loop.totals.items[i], initial.items[i]));
    }
    nodes_push(cx, &loop.operands, IR(cx, OP_OVER, index));
    return loop;
}

Nodes end_accumulation(Context *cx, Accumulation *loop, Nodes next, Nodes *out) {
    nodes_push(cx, &loop->body, ir_list(cx, OP_YIELD, next));
    nodes_push(cx, &loop->operands, ir_block(cx, loop->body));
    nodes_push(cx, out, ir_list(cx, OP_FOR, loop->operands));
    return loop->totals;
}

static bool all_run_along_lanes(const Reducer *r, Nodes group) {
    if (r->lanes.index || r->lanes.is_plain) return false;
    for (size_t i = 0; i < group.count; i++)
        if (!reduction_along_lanes(r->cx, group.items[i])) return false;
    return true;
}

static Nodes add_terms(const Reducer *r, Nodes group, Node *position, Nodes totals, Nodes *out) {
    Context *cx = r->cx;
    Nodes next = nodes_sized(cx, group.count);
    for (size_t i = 0; i < group.count; i++)
        next.items[i] =
            ir_replace(cx, ir_last(group.items[i]), first_index(group.items[0]), position);
    widen(cx, r->machine, r->lanes, next, out);
    for (size_t i = 0; i < group.count; i++)
        next.items[i] = combined(cx, group.items[i], totals.items[i], next.items[i]);
    return next;
}

/* The few taps along a window's last axis cost less than a loop over them, unless the sums are
 * so many that the taps' operands would be spilled. */
static bool has_few_taps(const Reducer *r, Nodes group) {
    enum { MOST_TAPS = 7, MOST_SUMS = 16 };
    const Node *taps = range_end(first_index(group.items[0]));
    Node *term = ir_last(group.items[0]);
    return group.items[0]->count == 2 && taps->op == OP_CONSTANT && taps->value.i <= MOST_TAPS &&
           group.count <= MOST_SUMS && r->lanes.index && !ir_contains(r->cx, term, OP_REDUCE) &&
           arithmetic_cost(r->cx, term) <= LIGHT_WORK;
}

static Nodes add_taps(const Reducer *r, Nodes group, Nodes totals, Nodes *out) {
    for (int64_t tap = 0; tap < range_end(first_index(group.items[0]))->value.i; tap++) {
        totals = add_terms(r, group, ir_index(r->cx, tap), totals, out);
        for (size_t i = 0; i < totals.count; i++)
            totals.items[i] = ir_let(r->cx, out, "total", totals.items[i]);
    }
    return totals;
}

static bool are_dots_across(const Reducer *r, Nodes group) {
    for (size_t i = 0; r->lanes.index && i < group.count; i++)
        if (group.items[i]->count > 2 || !is_dot_across(r->cx, group.items[i], r->lanes))
            return false;
    return r->lanes.index;
}

static Nodes reduce_group(const Reducer *r, Nodes group, Nodes totals, Nodes *out);

static Node *is_not_finite(Context *cx, Node *value) {
    Node *zero_or_nan = IR(cx, OP_SUB, value, value);
    return IR(cx, OP_NE, zero_or_nan, zero_or_nan);
}

/* An infinite scale makes NaN of parts that differ in sign, and may hide one that a term has. So a
 * total that is not finite is worked out again, as it was written. */
static Nodes redone_unless_finite(const Reducer *r, Nodes group, Nodes initial, Nodes totals,
                                  Nodes *out) {
    Context *cx = r->cx;
    Reducer plain = *r;
    plain.lanes.is_plain = true;
    Nodes again = {0};
    Nodes redone = reduce_group(&plain, group, initial, &again);
    Nodes operands = {0};
    Nodes kept = {0};
    Nodes chosen = {0};
    Node *all = NULL;
    for (size_t i = 0; i < group.count; i++) {
        Node *total = totals.items[i];
        nodes_push(cx, &kept, ir_data_variable(cx, "total", total->type));
        nodes_push(cx, &operands, IR(cx, OP_CARRY, kept.items[i], total));
        nodes_push(cx, &chosen,
                   IR(cx, OP_SELECT, is_not_finite(cx, total), redone.items[i], total));
        all = all ? IR(cx, OP_ADD, all, total) : total;
    }
    nodes_push(cx, &again, ir_list(cx, OP_YIELD, chosen));
    nodes_push(cx, &operands, is_not_finite(cx, all));
    nodes_push(cx, &operands, ir_block(cx, again));
    nodes_push(cx, &operands, IR(cx, OP_BLOCK, ir_list(cx, OP_YIELD, kept)));
    nodes_push(cx, out, ir_list(cx, OP_IF, operands));
    return kept;
}

/* Adds to `totals` the group's terms. */
static Nodes reduce_group(const Reducer *r, Nodes group, Nodes totals, Nodes *out) {
    Context *cx = r->cx;
    if (all_run_along_lanes(r, group)) {
        Reducer along = *r;
        along.scales_parts = &(bool){false};
        Nodes sums = reduce_along_lanes(&along, group, totals, out);
        return *along.scales_parts ? redone_unless_finite(r, group, totals, sums, out) : sums;
    }
    if (are_dots_across(r, group)) return dots_across(cx, r->machine, r->lanes, group, totals, out);

    Node *depth = first_index(group.items[0]);
    Node *end = widen_scalar(cx, r->machine, range_end(depth), out);
    Node *index = ir_index_variable(cx, depth->text, end);
    Accumulation loop = begin_accumulation(cx, totals, index);
    Nodes next = nodes_sized(cx, group.count);
    if (group.items[0]->count > 2) {
        /* One rewriter for all, so that they go on sharing their inner indices. */
        Rewriter renamer = {.cx = cx};
        map_put(cx, &renamer.done, depth, index);
        for (size_t i = 0; i < group.count; i++) {
            Node *reduction = group.items[i];
            Node *inner = ir_remake(cx, reduction, reduction->args + 1, reduction->count - 1);
            next.items[i] = rewrite(&renamer, inner);
        }
        next = (has_few_taps(r, next) && !are_dots_across(r, next) ? add_taps : reduce_group)(
            r, next, loop.totals, &loop.body);
        return end_accumulation(cx, &loop, next, out);
    }
    next = add_terms(r, group, index, loop.totals, &loop.body);
    return end_accumulation(cx, &loop, next, out);
}

void lower_reductions(Context *cx, const CpuMachine *machine, Lanes lanes, Nodes reductions,
                      NodeMap *totals, Nodes *out) {
    Reducer reducer = {.cx = cx, .machine = machine, .lanes = lanes};
    for (size_t first = 0; first < reductions.count; first++) {
        Nodes group = {0};
        Nodes initial = {0};
        for (size_t i = first; i < reductions.count; i++) {
            Node *reduction = reductions.items[i];
            if (map_get(totals, reduction) || !share_a_loop(reductions.items[first], reduction))
                continue;
            map_put(cx, totals, reduction, reduction);
            Node *identity = identity_of(cx, reduction);
            bool is_wide = lanes.index && ir_mentions(cx, reduction, lanes.index);
            nodes_push(cx, &group, reduction);
            nodes_push(cx, &initial, is_wide ? as_vector(cx, identity, lanes.width) : identity);
        }
        Loc outer = cx->here;
        cx->here = reductions.items[first]->loc;
        Nodes last = group.count ? reduce_group(&reducer, group, initial, out) : group;
        cx->here = outer;
        for (size_t i = 0; i < group.count; i++) map_put(cx, totals, group.items[i], last.items[i]);
    }
}
