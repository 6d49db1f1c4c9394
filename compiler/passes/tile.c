/* tile.c: cut maps into the tiles that a back end asks for. passes.h shows the result.
 * A reduction stays whole within its tile: how to block it is the back end's business. */
#include "compiler/ir/algebra.h"
#include "compiler/ir/choices.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/describe.h"
#include "compiler/passes/loops.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/updates.h"

#include <inttypes.h>
#include <string.h>

/* For a `by _` whose loop is more than one formula. */
enum { DEFAULT_STEP = 64, SHORTEST_STEP = 4, LONGEST_STEP = 2048 };

typedef struct {
    Context *cx;
    const Tiling *tiling;
    const void *machine;
    const Node *hint; /* the user's tile sizes, or null */
    bool has_used_hint;
} Tiler;

/* The hint's sizes are for the last axes. */
static bool take_hint(Tiler *t, size_t rank, Node **steps) {
    if (!t->hint || t->hint->count > rank) return false;
    for (size_t axis = 0; axis < rank; axis++) {
        size_t from_end = rank - axis;
        steps[axis] = from_end > t->hint->count ? ir_index(t->cx, 1)
                                                : t->hint->args[t->hint->count - from_end];
    }
    t->has_used_hint = true;
    return true;
}

void tune_steps(Context *cx, const Node *map, Node **steps, int64_t granule) {
    enum { SHORTEST_ROW = 16, LONGEST_ROW = 65536, MOST_ROWS = 2048, MOST_GRANULES = 32 };
    size_t rank = rank_of(map);
    for (size_t axis = rank > 2 ? rank - 2 : 0; axis < rank; axis++) {
        bool is_last = axis + 1 == rank;
        Candidates sizes = granule > 1
                               ? ladder_over(granule, granule * MOST_GRANULES, size_of(map, axis))
                           : is_last ? ladder_over(SHORTEST_ROW, LONGEST_ROW, size_of(map, axis))
                                     : ladder_over(1, MOST_ROWS, size_of(map, axis));
        if (sizes.least == sizes.most) continue;
        int64_t usual = steps[axis]->op == OP_CONSTANT ? steps[axis]->value.i : CHOICE_OPEN;
        int64_t size =
            ask_choice(cx, cx->here, is_last ? "tile-columns" : "tile-rows", usual, sizes);
        if (size != usual) steps[axis] = ir_index(cx, size);
    }
}

static void explain_steps(Context *cx, const Node *result, Node *map, Node *const *steps) {
    const char *name = describe_variable(cx, result, cx->here);
    Text sizes = {.arena = &cx->arena};
    bool is_one_tile = true;
    bool is_fixed = true;
    for (size_t axis = 0; axis < TL_MAX_RANK && steps[axis]; axis++) {
        is_one_tile &= index_proves_le(cx, size_of(map, axis), steps[axis]);
        Node *step = size_of(map, axis)->op == OP_CONSTANT
                         ? index_min(cx, steps[axis], size_of(map, axis))
                         : steps[axis];
        is_fixed &= step->op == OP_CONSTANT;
        text_format(&sizes, "%s%" PRId64, axis ? " x " : "", step->value.i);
    }
    if (is_one_tile) return;
    if (is_fixed)
        EXPLAIN(cx, cx->here, "tile", "tiled %s by %s", name, text_string(&sizes));
    else
        EXPLAIN(cx, cx->here, "tile", "tiled %s in sizes that each call chooses", name);
}

TileIndices cut_into_tiles(Context *cx, Node *map, Node *const *steps, Nodes *loop) {
    size_t rank = rank_of(map);
    Nodes names = ir_indices_for(cx, map);
    TileIndices cut = {0};
    for (size_t axis = 0; axis < rank; axis++) {
        const char *name = axis + 1 == rank ? "n" : axis + 2 == rank ? "m" : "batch";
        Node *start = ir_loop_variable(cx, name, ir_index(cx, 0), size_of(map, axis), steps[axis]);
        nodes_push(cx, loop, IR(cx, OP_OVER, start));
        cut.starts[axis] = start;
        cut.within[axis] =
            ir_index_variable(cx, names.items[axis]->text, ir_span_length(cx, start));
        cut.position[axis] =
            is_integer_constant(steps[axis], 1) ? start : index_add(cx, start, cut.within[axis]);
    }
    return cut;
}

/* Defines `result` as `base` with the map at `origin`. The map reads `base` only in place. */
static void add_tile_loop(Tiler *t, Node *result, Node *base, Node *origin, Node *map, Nodes *out) {
    Context *cx = t->cx;
    size_t rank = rank_of(map);
    Node *steps[TL_MAX_RANK] = {0};
    if (!take_hint(t, rank, steps)) {
        t->tiling->choose_steps(cx, t->machine, map, steps, out);
        tune_steps(cx, map, steps, t->tiling->granule);
    }
    if (cx->remarks.wanted) explain_steps(cx, result, map, steps);
    Nodes loop = {0};
    nodes_push(cx, &loop, IR(cx, OP_CARRY, result, base));
    TileIndices cut = cut_into_tiles(cx, map, steps, &loop);
    Node *corner[TL_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++)
        corner[axis] = index_add(cx, origin->args[axis], cut.starts[axis]);
    Node *element = ir_replace(cx, ir_map_element(cx, map, cut.position), base, result);
    Node *tile_origin = ir_origin(cx, corner, rank);
    Node *update = IR(cx, OP_UPDATE, result, tile_origin, ir_map(cx, cut.within, rank, element));
    nodes_push(cx, &loop, IR(cx, OP_BLOCK, IR(cx, OP_YIELD, update)));
    nodes_push(cx, out, ir_list(cx, OP_PARALLEL, loop));
}

static void tile_value(Tiler *t, Node *result, Node *value, Nodes *out) {
    Context *cx = t->cx;
    if (value->op == OP_MAP) {
        Node *empty = ir_let(cx, out, result->text, IR(cx, OP_EMPTY, value->type));
        add_tile_loop(t, result, empty, ir_origin(cx, NULL, rank_of(value)), value, out);
        return;
    }
    Node *base = value->args[0];
    Node *map = value->args[2];
    if (!reads_only_in_place(cx, base, value->args[1], map)) {
        Node *staged = ir_variable(cx, "staged", map->type);
        tile_value(t, staged, map, out);
        map = copy_of(cx, staged);
    }
    add_tile_loop(t, result, base, value->args[1], map, out);
}

static bool suits_granule(Tiler *t, Node *loop) {
    Nodes starts = ir_indices(t->cx, loop);
    for (size_t i = 0; i < starts.count; i++) {
        Node *step = range_step(starts.items[i]);
        if (step->op == OP_VAR && step->count && step->args[0]->op == OP_CHOICE) return false;
    }
    Nodes updates = ir_collect(t->cx, ir_last(loop), OP_UPDATE);
    for (size_t i = 0; i < updates.count; i++) {
        const Node *origin = updates.items[i]->args[1];
        for (size_t axis = origin->count > 2 ? origin->count - 2 : 0; axis < origin->count; axis++)
            if (!index_is_multiple(t->cx, origin->args[axis], t->tiling->granule)) return false;
    }
    return true;
}

/* (let next (update ...)) (yield next) is (yield (update ...)), as in a generated tile loop. */
static Node *yield_update(Context *cx, Node *loop) {
    Node *body = ir_last(loop);
    if (body->count < 2 || ir_last(body)->op != OP_YIELD || ir_last(body)->count != 1) return loop;
    const Node *let = body->args[body->count - 2];
    if (let->op != OP_LET || let->args[0] != ir_last(body)->args[0] ||
        let->args[1]->op != OP_UPDATE)
        return loop;
    Nodes statements = {0};
    nodes_append(cx, &statements, body->args, body->count - 2);
    cx->here = let->loc;
    nodes_push(cx, &statements, IR(cx, OP_YIELD, let->args[1]));
    return ir_with_body(cx, loop, ir_block(cx, statements));
}

static Node *tile_block(void *state, Node *block);

static Node *tile_inside(Tiler *t, Node *statement) {
    if (statement->op == OP_KERNEL_CALL) return statement;
    return map_blocks(t->cx, write_over_replaced(t->cx, statement), tile_block, t);
}

static void tile_parallel(Tiler *t, Node *loop, Nodes *out) {
    Node *formula = suits_granule(t, loop) ? NULL : loop_as_update(t->cx, loop);
    if (formula)
        tile_value(t, loop->args[0]->args[0], formula, out);
    else
        nodes_push(t->cx, out, yield_update(t->cx, loop));
}

static Node *tile_block(void *state, Node *block) {
    Tiler *t = state;
    Context *cx = t->cx;
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        cx->here = statement->loc;
        Op form = statement->op == OP_LET ? statement->args[1]->op : statement->op;
        if ((form == OP_MAP || form == OP_UPDATE) && rank_of(statement->args[1]))
            tile_value(t, statement->args[0], statement->args[1], &out);
        else if (form == OP_PARALLEL)
            tile_parallel(t, statement, &out);
        else
            nodes_push(cx, &out, tile_inside(t, statement));
    }
    return ir_block(cx, out);
}

static Node *settle_choices(Rewriter *r, Node *node) {
    const Tiling *tiling = ((const Tiler *)r->state)->tiling;
    const char *kept = tiling->kept_hint;
    if (node->op == OP_HINT)
        return kept && !strcmp(node->text, kept) ? node : ir_block(r->cx, (Nodes){0});
    if (node->op != OP_LET || node->args[1]->op != OP_CHOICE) return NULL;
    int64_t step =
        ask_choice(r->cx, node->loc, node->args[0]->text, DEFAULT_STEP,
                   ladder(tiling->granule > 1 ? tiling->granule : SHORTEST_STEP, LONGEST_STEP));
    EXPLAIN(r->cx, node->loc, "tile", "chose %" PRId64 " for 'by _'", step);
    map_put(r->cx, &r->done, node->args[0], ir_index(r->cx, step));
    return ir_block(r->cx, (Nodes){0});
}

static const Node *tile_hint(Context *cx, Node *function) {
    Nodes hints = ir_collect(cx, function, OP_HINT);
    for (size_t i = 0; i < hints.count; i++)
        if (!strcmp(hints.items[i]->text, "tile")) return hints.items[i];
    return NULL;
}

Node *tile(Context *cx, Node *function, const Tiling *tiling, const void *machine) {
    Tiler t = {.cx = cx, .tiling = tiling, .machine = machine};
    const Node *hint = tile_hint(cx, function);
    bool is_valid = hint && hint->count && tiling->granule == 1;
    for (size_t i = 0; is_valid && i < hint->count; i++)
        is_valid = is_index(hint->args[i]) && hint->args[i]->value.i > 0;
    t.hint = is_valid ? hint : NULL;
    function = tile_inside(&t, function);
    if (hint && t.has_used_hint)
        EXPLAIN(cx, hint->loc, "hint", "used the hint 'tile' for each formula with enough axes");
    else if (hint)
        EXPLAIN(cx, hint->loc, "hint", "ignored the hint 'tile': %s",
                is_valid ? "no formula with that many axes is left to tile"
                         : "this target sizes its own tiles");
    return rewrite(&(Rewriter){.cx = cx, .before = settle_choices, .state = &t}, function);
}
