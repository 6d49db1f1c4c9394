/* partition.c: cut a write where its conditions flip, so that each part is plain code.
 *   before: (write y (origin 0) (map (over i 0 N) (branch (lt i A) (at a i) (at b (sub i A)))))
 *   after:  (write y (origin 0) (map (over i 0 cut) (at a i)))
 *           (write y (origin cut) (map (over i 0 (sub N cut)) (at b (add i (sub cut A)))))
 * `partition` parts the sides of branches before products are packed. `peel` does the same for the
 * copies that packing makes, and takes the borders off whatever reads only inside them. Every cut
 * is exact, so the code that computes an element does not depend on its tile. */
#include "backends/cpu/accesses.h"
#include "backends/cpu/branches/flips.h"
#include "backends/cpu/branches/runs.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/region.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* What the cuts of one write may cost: each repeats the arithmetic that both sides share. */
enum { CODE_BUDGET = 96, COST_OF_A_CUT = 6, MOST_BORDER_FLIPS = 64 };

typedef struct {
    Context *cx;
    bool peels;
    int64_t budget;
} Cutter;

static void cut_region(Cutter *c, Region region, Nodes *out);

static Region with_value(Context *cx, Region region, Node *node, Node *value) {
    region.element = ir_replace(cx, region.element, node, value);
    return region;
}

static Region between(Context *cx, Region region, Node *index, Node *first, Node *end) {
    return region_narrow(cx, region, index, first, index_sub(cx, end, first));
}

static Node *name_cut(Context *cx, Node *cut, Node *first, Node *end, Nodes *out) {
    return ir_name(cx, out, "cut", index_max(cx, index_min(cx, cut, end), first));
}

static bool can_afford(Cutter *c, Region region) {
    if (c->budget <= 0) return false;
    c->budget -= COST_OF_A_CUT + arithmetic_cost(c->cx, region.element) / 4;
    return true;
}

/* A condition that is the same for all of the write becomes an `if` round it. */
static bool cut_at_condition(Cutter *c, Region region, Nodes *out) {
    Context *cx = c->cx;
    Nodes branches = ir_collect(cx, region.element, OP_BRANCH);
    Nodes inner = ir_collect(cx, region_write(cx, region), OP_OVER);
    for (size_t i = 0; i < branches.count; i++) {
        Node *condition = branches.items[i]->args[0];
        bool is_known = works_on_both_sides(cx, branches.items[i]) && reads_in_range(cx, condition);
        for (size_t j = 0; j < inner.count; j++)
            is_known &= !ir_mentions(cx, condition, inner.items[j]->args[0]);
        if (!is_known || !can_afford(c, region)) continue;
        Nodes sides[2] = {0};
        for (size_t side = 0; side < 2; side++)
            cut_region(c, with_value(cx, region, condition, ir_number(cx, TYPE_BOOL, !side)),
                       &sides[side]);
        Node *taken = ir_block(cx, sides[0]);
        nodes_push(cx, out, IR(cx, OP_IF, condition, taken, ir_block(cx, sides[1])));
        return true;
    }
    return false;
}

/* A panel of a transposed operand is turned in whole squares, which a cut would break. */
static bool is_turned(Context *cx, Node *element, Node *index) {
    return range_end(index)->op == OP_CONSTANT && strided_access_count(cx, element, index) > 0;
}

static bool cut_in_two(Cutter *c, Region region, Node *index, Nodes *out) {
    Context *cx = c->cx;
    Flips flips = find_flips(cx, region.element, index);
    for (size_t i = 0; i < flips.count; i++) {
        Flip flip = flips.items[i];
        if (!flip.works_on_both || flip.low != flip.high ||
            ir_mentions_any(cx, flip.low, region.indices) || !can_afford(c, region))
            continue;
        Node *zero = ir_index(cx, 0);
        Node *end = index_length(cx, index);
        Node *cut = name_cut(cx, flip.low, zero, end, out);
        EXPLAIN(cx, cx->here, "partition", "cut %s along '%s' where its condition changes",
                buffer_title(cx, region.buffer), index->text);
        Region below = with_value(cx, region, flip.node, flip.below);
        cut_region(c, between(cx, below, index, zero, cut), out);
        Region above = with_value(cx, region, flip.node, flip.above);
        cut_region(c, between(cx, above, index, cut, end), out);
        return true;
    }
    return false;
}

/* The run of an index in which every flip is on its working side. */
typedef struct {
    Node *element, *first, *end;
    Flips borders[2]; /* those that bound it from below, and from above */
} Interior;

static Interior find_interior(Context *cx, Node *element, Node *index) {
    Interior in = {element, ir_index(cx, 0), index_length(cx, index), {{0}}};
    for (size_t i = 0; i < MOST_BORDER_FLIPS; i++) {
        Flips flips = find_flips(cx, in.element, index);
        if (!flips.count) break;
        Flip flip = flips.items[0];
        in.element =
            ir_replace(cx, in.element, flip.node, flip.works_above ? flip.above : flip.below);
        if (flip.works_above)
            in.first = index_max(cx, in.first, flip.high);
        else
            in.end = index_min(cx, in.end, flip.low);
        LIST_PUSH(&cx->arena, &in.borders[!flip.works_above], flip);
    }
    return in;
}

/* A border that one flip makes is all on its other side. */
static Region border_of(Context *cx, Region region, Flips flips) {
    if (flips.count != 1 || flips.items[0].low != flips.items[0].high) return region;
    Flip flip = flips.items[0];
    return with_value(cx, region, flip.node, flip.works_above ? flip.below : flip.above);
}

static void write_borders(Context *cx, Region region, Node *index, const Interior *in, Nodes *out) {
    Node *end = index_length(cx, index);
    Region low = border_of(cx, region, in->borders[0]);
    Region high = border_of(cx, region, in->borders[1]);
    if (in->borders[0].count && in->borders[1].count && low.element == high.element) {
        Node *side = ir_index_variable(cx, "border", ir_index(cx, 2));
        Node *is_high = IR(cx, OP_EQ, side, ir_index(cx, 1));
        Nodes body = {0};
        Node *high_length = index_sub(cx, end, in->end);
        Node *length = IR(cx, OP_SELECT, is_high, high_length, in->first);
        /* The limit shows later passes that a border is thin. */
        length = ir_let(cx, &body, "length",
                        index_min(cx, length, index_max(cx, in->first, high_length)));
        Region both = region_narrow(cx, low, index, index_mul(cx, side, in->end), length);
        nodes_push(cx, &body, region_write(cx, both));
        nodes_push(cx, out, ir_for(cx, side, body));
        return;
    }
    if (in->borders[0].count)
        nodes_push(cx, out, region_write(cx, between(cx, low, index, ir_index(cx, 0), in->first)));
    if (in->borders[1].count)
        nodes_push(cx, out, region_write(cx, between(cx, high, index, in->end, end)));
}

/* Where a cut along `index` depends on another index, starts again inside a loop over that. */
static bool loop_over_others(Cutter *c, Region region, const Node *index, Node *cut, Nodes *out) {
    Context *cx = c->cx;
    for (size_t axis = 0; axis < region.indices.count; axis++) {
        Node *other = region.indices.items[axis];
        if (other == index || !ir_mentions(cx, cut, other)) continue;
        Node *outer = ir_index_variable(cx, other->text, range_end(other));
        Nodes body = {0};
        cut_region(c, region_narrow(cx, region, other, outer, ir_index(cx, 1)), &body);
        nodes_push(cx, out, ir_for(cx, outer, body));
        return true;
    }
    return false;
}

static bool cut_into_runs(Cutter *c, Region region, Node *index, Nodes *out) {
    Context *cx = c->cx;
    Node *wrap = find_wrap(cx, region, index);
    if (!wrap) return false;
    if (loop_over_others(c, region, index, wrap, out)) return true;
    EXPLAIN(cx, cx->here, "partition", "cut %s along '%s' into runs that are read in order",
            buffer_title(cx, region.buffer), index->text);
    nodes_push(cx, out, write_in_runs(cx, region, index, wrap));
    return true;
}

static bool peel_borders(Cutter *c, Region region, Node *index, Nodes *out) {
    Context *cx = c->cx;
    Interior in = find_interior(cx, region.element, index);
    if (in.element == region.element || is_turned(cx, in.element, index)) return false;
    if (!ir_contains(cx, region.element, OP_BRANCH) &&
        strided_access_count(cx, in.element, index) >=
            strided_access_count(cx, region.element, index))
        return false;
    if (loop_over_others(c, region, index, in.first, out) ||
        loop_over_others(c, region, index, in.end, out))
        return true;
    EXPLAIN(cx, cx->here, "partition",
            "cut the borders off %s along '%s', so that the rest of it "
            "is read in order",
            buffer_title(cx, region.buffer), index->text);
    Node *end = index_length(cx, index);
    in.first = name_cut(cx, in.first, ir_index(cx, 0), end, out);
    in.end = name_cut(cx, in.end, in.first, end, out);
    write_borders(cx, region, index, &in, out);
    region.element = in.element;
    nodes_push(cx, out, region_write(cx, between(cx, region, index, in.first, in.end)));
    return true;
}

static void cut_region(Cutter *c, Region region, Nodes *out) {
    Context *cx = c->cx;
    region = region_without_unit_indices(cx, region);
    Node *inner = innermost_index(cx, region.indices);
    if (cut_at_condition(c, region, out)) return;
    for (size_t axis = 0; axis < region.indices.count; axis++) {
        Node *index = region.indices.items[axis];
        bool keeps_whole = c->peels && inner && is_turned(cx, region.element, inner);
        if (!keeps_whole && cut_in_two(c, region, index, out)) return;
    }
    if (c->peels && inner &&
        (cut_into_runs(c, region, inner, out) || peel_borders(c, region, inner, out)))
        return;
    nodes_push(cx, out, region_write(cx, region));
}

static Node *cut_write(Rewriter *r, Node *node) {
    if (node->op != OP_WRITE) return node->type ? node : NULL;
    Cutter c = {r->cx, *(const bool *)r->state, CODE_BUDGET};
    if (!c.peels && !ir_contains(r->cx, node, OP_BRANCH)) return node;
    Nodes out = {0};
    cut_region(&c, region_of(r->cx, node), &out);
    return ir_block(r->cx, out);
}

Node *partition(Context *cx, Node *function, const void *machine) {
    (void)machine;
    return rewrite(&(Rewriter){.cx = cx, .before = cut_write, .state = &(bool){false}}, function);
}

Node *peel(Context *cx, Node *function, const void *machine) {
    (void)machine;
    return rewrite(&(Rewriter){.cx = cx, .before = cut_write, .state = &(bool){true}}, function);
}
