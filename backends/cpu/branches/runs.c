/* runs.c: a row that is read through `%` and `/`, as runs that are each read in order.
 *   before: (write y (origin 0) (map (over j 0 N) (at x (div j D) t (mod j D))))
 *   after:  (for (over run ...) (write y (origin start) (map (over j 0 LENGTH) (at x whole t j))))
 * Merged heads read like this, and so does a product with several indices of depth. */
#include "backends/cpu/branches/runs.h"

#include "backends/cpu/accesses.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

static Region with_parts(Context *cx, Region region, Node *wrap, Node *quotient, Node *remainder) {
    Node *from[] = {IR(cx, OP_DIV, wrap->args[0], wrap->args[1]), wrap};
    region.element = ir_substitute(cx, region.element, from, (Node *[]){quotient, remainder}, 2);
    return region;
}

/* Vectors see for themselves through a short period, or one that they divide. */
static bool needs_cutting(Context *cx, Node *first, Node *period) {
    enum { SHORT_PERIOD = 8, WIDEST_VECTOR = 16 };
    return period->op != OP_CONSTANT ||
           (period->value.i > SHORT_PERIOD &&
            (period->value.i % WIDEST_VECTOR || !index_is_multiple(cx, first, WIDEST_VECTOR)));
}

Node *find_wrap(Context *cx, Region region, Node *index) {
    size_t strided = strided_access_count(cx, region.element, index);
    if (!strided || ir_contains(cx, region.element, OP_REDUCE)) return NULL;
    Node *zero = ir_index(cx, 0);
    Nodes wraps = ir_collect(cx, region.element, OP_MOD);
    for (size_t i = 0; i < wraps.count; i++) {
        Node *wrap = wraps.items[i];
        Node *period = wrap->args[1];
        if (!is_index(wrap) || ir_contains(cx, wrap, OP_AT) || index_may_wrap(cx, wrap->args[0]) ||
            index_follows_data(cx, period) || ir_mentions_any(cx, period, region.indices) ||
            index_stride(cx, wrap->args[0], index) != ir_index(cx, 1) ||
            !index_proves_le(cx, zero, period) ||
            !needs_cutting(cx, ir_replace(cx, wrap->args[0], index, zero), period))
            continue;
        Region one_run = with_parts(cx, region, wrap, zero, index);
        if (strided_access_count(cx, one_run.element, index) < strided) return wrap;
    }
    return NULL;
}

Node *write_in_runs(Context *cx, Region region, Node *index, Node *wrap) {
    Node *zero = ir_index(cx, 0);
    Node *period = wrap->args[1];
    Node *first = ir_replace(cx, wrap->args[0], index, zero);
    Nodes runs = {0};
    Node *periods = ir_name(cx, &runs, "periods", index_div(cx, first, period));
    Node *phase = ir_name(cx, &runs, "phase", index_mod(cx, first, period));
    Node *last = index_offset(cx, index_add(cx, phase, range_end(index)), -1);
    Node *count = index_offset(cx, index_div(cx, last, period), 1);
    Node *run = ir_index_variable(cx, "run", count);

    Nodes body = {0};
    Node *run_start = index_sub(cx, index_mul(cx, run, period), phase);
    Node *skipped = index_max(cx, index_scale(cx, run_start, -1), zero);
    skipped = ir_name(cx, &body, "skipped", skipped);
    Node *start = index_add(cx, run_start, skipped);
    Node *end = index_min(cx, period, index_sub(cx, range_end(index), run_start));
    Region part =
        with_parts(cx, region, wrap, index_add(cx, periods, run), index_sub(cx, index, run_start));
    part = region_narrow(cx, part, index, start, index_sub(cx, end, skipped));
    nodes_push(cx, &body, region_write(cx, part));
    nodes_push(cx, &runs, ir_for(cx, run, body));

    Node *in_runs = ir_block(cx, runs);
    if (index_proves_lt(cx, zero, period)) return in_runs;
    /* Both `/` and `%` by zero give 0. */
    Node *whole = IR(cx, OP_BLOCK, region_write(cx, with_parts(cx, region, wrap, zero, zero)));
    return IR(cx, OP_IF, IR(cx, OP_LT, zero, period), in_runs, whole);
}
