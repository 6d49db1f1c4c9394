#include "backends/cpu/loops/store_plan.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/blocking.h"
#include "backends/cpu/region.h"
#include "backends/cpu/values/dots.h"
#include "backends/cpu/values/lanes.h"
#include "backends/cpu/values/pairs.h"
#include "backends/cpu/values/reduce.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* Why the results are better, or can only be, computed as scalars; or null. */
static const char *obstacle_to_vectors(Context *cx, Node *offset, Node *value, Node *index) {
    if (index_stride(cx, offset, index) != ir_index(cx, 1))
        return "its elements are not next to each other";
    if (!can_widen(cx, value, index)) return "its ranges or subscripts differ for each element";
    if (index_proves_le(cx, range_end(index), ir_index(cx, FEW_TERMS - 1)) &&
        strided_access_count(cx, value, index))
        return "it has few elements, which are not read in order";
    Nodes reductions = ir_collect(cx, value, OP_REDUCE);
    bool is_deep = reductions.count && runs_along_depth(cx, reductions.items[0], index);
    return is_deep ? "the terms of its reduction have ranges or subscripts of their own" : NULL;
}

/* Results are worth computing together if they wait for each term, or load the same operand. */
static int64_t jam_for(Context *cx, Node *value, Node *index, int64_t width) {
    Nodes reductions = ir_collect(cx, value, OP_REDUCE);
    if (!reductions.count) return 1;
    Node *term = ir_last(reductions.items[0]);
    Nodes reads = accesses_of(cx, term, NULL);
    bool helps = width > 1;
    for (size_t i = 0; i < reads.count; i++)
        helps |= !ir_mentions(cx, reads.items[i], index) &&
                 ir_mentions_any(cx, reads.items[i], ir_indices(cx, reductions.items[0]));
    if (!helps) return 1;
    /* Unpacking a block costs less than it seems to, as it is done a vector of bytes at a time. */
    bool unpacks = width == 1 && (ir_contains(cx, term, OP_REDUCE) || is_byte_product(term));
    bool is_heavy = !unpacks && arithmetic_cost(cx, term) > LIGHT_WORK;
    return reductions.count > 1 || is_heavy ? JAMMED / 2 : JAMMED;
}

/* The name of a tensor that is read one lane at a time, or null. */
static const char *gathered_name(Context *cx, Node *value, Node *index, int64_t width) {
    Lanes lanes = lanes_new(cx, width, NULL);
    Node *start = ir_loop_variable(cx, "i", ir_index(cx, 0), range_end(index), ir_index(cx, width));
    value = ir_replace(cx, value, index, index_add(cx, start, lanes.index));
    Nodes reads = accesses_of(cx, lighten_lanes(cx, lanes, value), NULL);
    for (size_t i = 0; i < reads.count; i++) {
        Node *at = reads.items[i];
        int64_t distances[MOST_LANES];
        if (strided_access_count(cx, at, lanes.index) &&
            !lane_distances(cx, lanes, offset_of(cx, at), distances))
            return at->args[0]->text;
    }
    return NULL;
}

static bool is_transposing(Context *cx, Node *value, Node *row, Node *column, int64_t width) {
    Node *side = ir_index(cx, width);
    if (width == 1 || index_proves_lt(cx, range_end(row), side) ||
        index_proves_lt(cx, range_end(column), side) || ir_contains(cx, value, OP_REDUCE) ||
        !can_widen(cx, value, row))
        return false;
    Nodes turned = turned_accesses(cx, value, row, column);
    for (size_t i = 0; i < turned.count; i++)
        if (gathered_name(cx, turned.items[i], column, width)) return true;
    return false;
}

/* Squares overlap, so they cannot update the result in place. */
static bool needs_staging(Context *cx, Node *buffer, Node *value, Node *row, Node *column) {
    Nodes reads = accesses_of(cx, value, NULL);
    for (size_t i = 0; i < reads.count; i++) {
        Node *at = reads.items[i];
        if (at->args[0] == buffer ||
            (ir_mentions(cx, at, column) && turned_accesses(cx, at, column, row).count))
            return true;
    }
    return !is_own_buffer(buffer) && arithmetic_cost(cx, value) > LIGHT_WORK;
}

static void explain_vectors(Context *cx, const char *what, Node *value, Node *index,
                            StorePlan plan) {
    const char *how = plan.transposes ? ", transposing squares in registers" : "";
    const char *gathered = plan.transposes ? NULL : gathered_name(cx, value, index, plan.width);
    if (gathered)
        how = arena_format(&cx->arena, ", gathering '%s', which is not read in order", gathered);
    EXPLAIN_ITEM(cx, cx->here, "vectorize", "vectorised ",
                 arena_format(&cx->arena, "%s along '%s'", what, index->text),
                 arena_format(&cx->arena, " in %d lanes%s", (int)plan.width, how));
}

static void explain_scalars(Context *cx, const CpuMachine *machine, const char *what, Node *value,
                            const char *obstacle) {
    Nodes reductions = ir_collect(cx, value, OP_REDUCE);
    const Node *first = reductions.count ? reduction_along_lanes(cx, reductions.items[0]) : NULL;
    if (!first) {
        EXPLAIN(cx, cx->here, "vectorize", "kept %s scalar: %s", what, obstacle);
        return;
    }
    Node *depth = first->args[0]->args[0];
    const char *format = reductions.count > 1 ? "the reductions in" : "the reduction in";
    explain_vectors(cx, arena_format(&cx->arena, "%s %s", format, what), ir_last(first), depth,
                    (StorePlan){.width = blocking_for(machine, element_of(first)).lanes});
}

StorePlan plan_stores(Context *cx, const CpuMachine *machine, Node *buffer, Node *offset,
                      Node *value, Nodes indices) {
    Node *index = indices.items[indices.count - 1];
    const char *obstacle = obstacle_to_vectors(cx, offset, value, index);
    StorePlan plan = {.width = obstacle ? 1 : blocking_for(machine, element_of(value)).lanes};
    plan.jammed = jam_for(cx, value, index, plan.width);
    Node *row = indices.count > 1 ? indices.items[indices.count - 2] : NULL;
    plan.transposes = row && is_transposing(cx, value, row, index, plan.width);
    plan.stages = plan.transposes && needs_staging(cx, buffer, value, row, index);
    plan.pairs = plan.width > 1 && element_of(value) == TYPE_BF16 && value->op == OP_CAST &&
                 gain_by_pairs(cx, value, index, 1) >= 0;
    if (!cx->remarks.wanted) return plan;
    const char *what = buffer_title(cx, buffer);
    /* pack has spoken of its own copies and kernels, unless they turn out slow. */
    bool is_news =
        !is_own_buffer(buffer) || (indices.count == 1 && ir_contains(cx, value, OP_REDUCE));
    if (obstacle)
        explain_scalars(cx, machine, what, value, obstacle);
    else if (is_news || (!plan.transposes && gathered_name(cx, value, index, plan.width)))
        explain_vectors(cx, what, value, index, plan);
    return plan;
}
