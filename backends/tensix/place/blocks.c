/*   before: (write y O (map i j (relu (reduce add (over k 0 4096) (mul (at a i k) (at b k j))))))
 *   after:  (for (carry sum zeros) (over k0 0 4096 128) (block
 *             (yield (map i j (add (at sum i j) (reduce add (over k 0 128) ...))))))
 *           (write y O (map i j (relu (at sum i j))))
 * A tile has two axes, or three in a matmul, so a reduction's other indices go one at a time.
 * Reductions along one tensor share a loop, and with it each block of that tensor. */
#include "backends/tensix/place/blocks.h"

#include "compiler/passes/analysis.h"
#include "compiler/passes/contraction.h"

/* The most tiles along an axis that is only counted, and the most sums in one loop. */
enum { LONGEST_COUNTED = 16, MOST_SHARING = 6 };

typedef struct {
    Context *cx;
    Region *region;
    BlockLimits limits;
    int64_t deepest;
    Obstacle *obstacle;
} Cutter;

/* A reduction that is to become a loop. */
typedef struct {
    Node *reduction;
    Nodes around; /* the indices outside it that it uses */
    Node *index;  /* of its own */
    int64_t step;
} Cut;

static Nodes cut_statements(Cutter *c, Nodes given);

static Node *map_of(const Node *statement) {
    if (statement->op == OP_WRITE) return statement->args[2];
    return statement->op == OP_LET ? ir_written(statement->args[1]) : NULL;
}

/* How well the index runs along the tiles of what it reads in DRAM; 0 if it reads nothing there. */
static int64_t fit_of(const Cutter *c, Node *term, Node *index) {
    Nodes reads = accesses_of(c->cx, term, NULL);
    int64_t best = 0;
    for (size_t i = 0; i < reads.count; i++) {
        const Node *at = reads.items[i];
        for (size_t k = 1; k < at->count && !map_count(&c->region->locals, at->args[0]); k++) {
            int64_t fit = k + 1 == at->count ? 3 : k + 2 == at->count ? 2 : 1;
            if (fit > best && ir_mentions(c->cx, at->args[k], index)) best = fit;
        }
    }
    int64_t size = extent_bound(c->cx, index);
    return best ? best + 4 * (size < TILE_SIDE ? size : TILE_SIDE) : 0;
}

/* A step of at most `most` tiles, that is even. A local tensor has no tiles past its end. */
static int64_t even_step(int64_t size, int64_t most, bool must_divide) {
    if (size == UNBOUNDED) return (most < LONGEST_COUNTED ? most : LONGEST_COUNTED) * TILE_SIDE;
    int64_t tiles = tiles_along(size);
    int64_t steps = (tiles + most - 1) / most;
    while (must_divide && tiles % steps) steps++;
    return (tiles + steps - 1) / steps * TILE_SIDE;
}

/* A reshape divides the index. A block is a box in DRAM only if it lies within one quotient. */
static int64_t within_quotients(Context *cx, Node *term, const Node *index, int64_t step) {
    Nodes remainders = ir_collect(cx, term, OP_MOD);
    for (size_t i = 0; i < remainders.count; i++) {
        const Node *divisor = remainders.items[i]->args[1];
        if (remainders.items[i]->args[0] != index || divisor->op != OP_CONSTANT ||
            divisor->value.i <= 0 || divisor->value.i % TILE_SIDE)
            continue;
        while (divisor->value.i % step) step -= TILE_SIDE;
    }
    return step;
}

static size_t tile_axes_left(Context *cx, const Cut *cut) {
    Contraction product;
    bool is_matmul = cut->around.count >= 2 &&
                     match_contraction(cx, cut->reduction, cut->around, &product) && product.row &&
                     product.column;
    return is_matmul ? 1 : cut->around.count >= 2 ? 0 : 2 - cut->around.count;
}

static bool needs_cut(Cutter *c, Cut *cut) {
    Context *cx = c->cx;
    Node *term = ir_last(cut->reduction);
    Nodes indices = ir_indices(cx, cut->reduction);
    bool reads_local = reads_any(cx, term, &c->region->locals);
    size_t axes = tile_axes_left(cx, cut);
    Cut along_tiles = {0};
    for (size_t i = 0; i < indices.count; i++) {
        cut->index = indices.items[i];
        int64_t fit = fit_of(c, term, cut->index);
        size_t better = 0;
        for (size_t k = 0; k < indices.count; k++) {
            int64_t other = k == i ? 0 : fit_of(c, term, indices.items[k]);
            better += other > fit || (other == fit && k > i);
        }
        int64_t size = extent_bound(cx, cut->index);
        if (!fit && reads_local && size < UNBOUNDED) continue;
        cut->step = 1;
        if (better >= axes) return true;
        int64_t most = !fit ? LONGEST_COUNTED : better ? 1 : c->limits.depth;
        cut->step = even_step(size, most, reads_local);
        if (fit && !reads_local) cut->step = within_quotients(cx, term, cut->index, cut->step);
        if (cut->step < size && (!along_tiles.index || better)) along_tiles = *cut;
        int64_t tiles = tiles_along(cut->step < size ? cut->step : size);
        if (fit && tiles > c->deepest) c->deepest = tiles;
    }
    if (along_tiles.index) *cut = along_tiles;
    return along_tiles.index;
}

typedef LIST(Cut) Cuts;

/* Those that can be cut now. An inner one goes first, unless it needs an index of `waiting`. */
static void find_cuts(Cutter *c, Node *expression, Nodes scope, Nodes waiting, Cuts *cuts) {
    Context *cx = c->cx;
    Nodes reductions = ir_collect(cx, expression, OP_REDUCE);
    for (size_t i = 0; i < reductions.count; i++) {
        Cut cut = {reductions.items[i], used_among(cx, reductions.items[i], scope), NULL, 0};
        Nodes own = ir_indices(cx, cut.reduction);
        bool is_needed = !ir_mentions_any(cx, cut.reduction, waiting) && needs_cut(c, &cut);
        Nodes inner_scope = {0};
        Nodes inner_waiting = {0};
        nodes_append(cx, &inner_scope, scope.items, scope.count);
        nodes_append(cx, &inner_scope, own.items, own.count);
        nodes_append(cx, &inner_waiting, waiting.items, waiting.count);
        if (is_needed) nodes_append(cx, &inner_waiting, own.items, own.count);
        size_t found = cuts->count;
        find_cuts(c, ir_last(cut.reduction), inner_scope, inner_waiting, cuts);
        if (is_needed && cuts->count == found) LIST_PUSH(&cx->arena, cuts, cut);
    }
}

static bool can_join(const Cutter *c, Cuts chosen, const Cut *cut) {
    Context *cx = c->cx;
    const Cut *first = chosen.items;
    if (chosen.count == MOST_SHARING || cut->step != first->step ||
        range_end(cut->index) != range_end(first->index))
        return false;
    for (size_t i = 0; i < chosen.count; i++)
        if (chosen.items[i].reduction == cut->reduction) return false;
    Nodes reads = accesses_of(cx, cut->reduction, NULL);
    for (size_t i = 0; i < reads.count; i++)
        if (ir_mentions(cx, first->reduction, reads.items[i]->args[0])) return true;
    return false;
}

/* The first statement's first cut, and those here or later that can share its loop. */
static Cuts next_cuts(Cutter *c, Node *const *statements, size_t count) {
    Context *cx = c->cx;
    Cuts chosen = {0};
    Nodes changed = {0};
    for (size_t i = 0; i < count && map_of(statements[i]) && (!i || chosen.count); i++) {
        Node *map = map_of(statements[i]);
        Cuts cuts = {0};
        find_cuts(c, ir_last(map), moving_indices(cx, map), (Nodes){0}, &cuts);
        for (size_t k = 0; k < cuts.count; k++)
            if (!chosen.count || (can_join(c, chosen, &cuts.items[k]) &&
                                  !ir_mentions_any(cx, cuts.items[k].reduction, changed)))
                LIST_PUSH(&cx->arena, &chosen, cuts.items[k]);
        nodes_push(cx, &changed, statements[i]->args[0]);
    }
    return chosen;
}

static Node *add_map(Cutter *c, Nodes *out, const char *name, Nodes indices, Node *element) {
    Context *cx = c->cx;
    if (!indices.count) nodes_push(cx, &indices, ir_index_variable(cx, "one", ir_index(cx, 1)));
    Node *local = ir_let(cx, out, name, ir_map(cx, indices.items, indices.count, element));
    map_add(cx, &c->region->locals, local, 1);
    return local;
}

static Node *element_at(Context *cx, Node *local, Nodes indices) {
    return indices.count ? ir_at(cx, local, indices.items) : IR(cx, OP_AT, local, ir_index(cx, 0));
}

/* A loop over blocks, which every thread can count: to the most, if the end is data. */
static Node *block_start(Context *cx, const Node *index, int64_t step) {
    Node *end = range_end(index);
    if (reads_data(cx, end) && bound_of(cx, end) < UNBOUNDED) end = ir_index(cx, bound_of(cx, end));
    const char *name = step == 1 ? index->text : arena_format(&cx->arena, "%s0", index->text);
    return ir_loop_variable(cx, name, ir_index(cx, 0), end, ir_index(cx, step));
}

static Node *index_in_block(Context *cx, const Node *index, Node *start) {
    Node *length = index_min(cx, range_step(start), index_sub(cx, range_end(index), start));
    return ir_index_variable(cx, index->text, index_max(cx, length, ir_index(cx, 0)));
}

static Node *part_of(Context *cx, const Cut *cut, Node *start) {
    Node *within = index_in_block(cx, cut->index, start);
    bool is_single = cut->step == 1 || is_unit(within);
    Node *position = is_single ? start : index_add(cx, start, within);
    Nodes indices = {0};
    Rewriter r = {.cx = cx};
    map_put(cx, &r.done, cut->index, position);
    for (size_t i = 0; i + 1 < cut->reduction->count; i++) {
        Node *over = cut->reduction->args[i];
        if (over->args[0] != cut->index)
            nodes_push(cx, &indices, rewrite(&r, over)->args[0]);
        else if (!is_single)
            nodes_push(cx, &indices, within);
    }
    Node *term = rewrite(&r, ir_last(cut->reduction));
    /* The loop may count past an end that is data. */
    if (is_single && !is_unit(within))
        term = IR(cx, OP_SELECT, IR(cx, OP_LT, start, range_end(cut->index)), guard_reads(cx, term),
                  identity_of(cx, cut->reduction));
    if (!indices.count) return term;
    return ir_reduce(cx, (Op)cut->reduction->value.i, indices.items, indices.count, term);
}

/* Appends the loop, and gives what each reduction then equals. */
static Nodes add_reducing_loop(Cutter *c, Cuts cuts, Nodes *out) {
    Context *cx = c->cx;
    Node *start = block_start(cx, cuts.items[0].index, cuts.items[0].step);
    Nodes operands = {0};
    Nodes body = {0};
    Nodes next = {0};
    Nodes totals = {0};
    for (size_t i = 0; i < cuts.count; i++) {
        const Cut *cut = &cuts.items[i];
        if (ir_mentions_any(cx, range_end(cut->index), cut->around))
            obstruct(cx, c->obstacle, "give each element of a tile a range with no known bound");
        Op combine = (Op)cut->reduction->value.i;
        const char *name = combine == OP_ADD ? "sum" : combine == OP_MUL ? "product" : "best";
        Node *first = add_map(c, out, name, cut->around, identity_of(cx, cut->reduction));
        Node *total = ir_data_variable(cx, name, first->type);
        map_add(cx, &c->region->locals, total, 1);
        nodes_push(cx, &operands, IR(cx, OP_CARRY, total, first));
        nodes_push(cx, &totals, element_at(cx, total, cut->around));
        Node *part = part_of(cx, cut, start);
        nodes_push(cx, &next,
                   add_map(c, &body, name, cut->around, IR(cx, combine, totals.items[i], part)));
    }
    nodes_push(cx, &body, ir_list(cx, OP_YIELD, next));
    nodes_push(cx, &operands, IR(cx, OP_OVER, start));
    Loc loc = cx->here;
    nodes_push(cx, &operands, ir_block(cx, cut_statements(c, body)));
    cx->here = loc;
    nodes_push(cx, out, ir_list(cx, OP_FOR, operands));
    return totals;
}

/* The outermost axis first, so that the last two stay tiles. Null if the write is small enough. */
static Node *axis_to_cut(const Cutter *c, Node *write, int64_t *step) {
    Context *cx = c->cx;
    Node *map = write->args[2];
    Nodes moving = moving_indices(cx, map);
    if (tiles_over(cx, moving) <= c->limits.written ||
        !reads_only_in_place(cx, write->args[0], write->args[1], map))
        return NULL;
    bool reads_local = reads_any(cx, map, &c->region->locals);
    for (size_t i = 0; i < moving.count; i++) {
        int64_t size = extent_bound(cx, moving.items[i]);
        int64_t most = c->limits.written;
        if (i + 2 == moving.count) most /= tiles_along(extent_bound(cx, moving.items[i + 1]));
        *step = i + 2 < moving.count ? 1 : even_step(size, most ? most : 1, reads_local);
        if (*step < size) return moving.items[i];
    }
    return NULL;
}

static Node *write_in_steps(Cutter *c, Node *write, Node *index, int64_t step, Nodes *out) {
    Context *cx = c->cx;
    Node *map = write->args[2];
    Node *element = ir_last(map);
    Nodes reductions = ir_collect(cx, element, OP_REDUCE);
    Nodes before = {0};
    for (size_t i = 0; i < reductions.count; i++) {
        if (ir_mentions(cx, reductions.items[i], index)) continue;
        Nodes around = used_among(cx, reductions.items[i], moving_indices(cx, map));
        if (tiles_over(cx, around) > c->limits.written) continue;
        Node *total = add_map(c, &before, "total", around, reductions.items[i]);
        element = ir_replace(cx, element, reductions.items[i], element_at(cx, total, around));
    }
    before = cut_statements(c, before);
    nodes_append(cx, out, before.items, before.count);
    cx->here = write->loc;
    Node *start = block_start(cx, index, step);
    Node *within = index_in_block(cx, index, start);
    Nodes indices = ir_indices(cx, map);
    Nodes corner = operands_of(cx, write->args[1]);
    for (size_t axis = 0; axis < indices.count; axis++) {
        if (indices.items[axis] != index) continue;
        indices.items[axis] = within;
        corner.items[axis] = index_add(cx, corner.items[axis], start);
    }
    element =
        ir_replace(cx, element, index, is_unit(within) ? start : index_add(cx, start, within));
    Node *origin = ir_origin(cx, corner.items, corner.count);
    Node *part =
        IR(cx, OP_WRITE, write->args[0], origin, ir_map(cx, indices.items, indices.count, element));
    return ir_for(cx, start, cut_statements(c, (Nodes){&part, 1, 0}));
}

static Node *cut_block(void *cutter, Node *block) {
    Cutter *c = cutter;
    return ir_block(c->cx, cut_statements(c, operands_of(c->cx, block)));
}

static Nodes cut_statements(Cutter *c, Nodes given) {
    Context *cx = c->cx;
    Nodes statements = {0};
    for (size_t i = 0; i < given.count; i++) {
        Node *statement = given.items[i];
        nodes_push(cx, &statements,
                   map_of(statement) ? with_plain_reductions(cx, statement) : statement);
    }
    Nodes out = {0};
    for (size_t i = 0; i < statements.count;) {
        Node *statement = statements.items[i];
        if (statement->loc.source) cx->here = statement->loc;
        int64_t step = 0;
        Node *index = statement->op == OP_WRITE ? axis_to_cut(c, statement, &step) : NULL;
        Cuts cuts = index ? (Cuts){0} : next_cuts(c, statements.items + i, statements.count - i);
        if (!cuts.count) {
            statement = index ? write_in_steps(c, statement, index, step, &out)
                              : map_blocks(cx, statement, cut_block, c);
            nodes_push(cx, &out, statement);
            i++;
            continue;
        }
        Nodes totals = add_reducing_loop(c, cuts, &out);
        Nodes changed = {0};
        for (size_t k = i; k < statements.count && map_of(statements.items[k]); k++) {
            for (size_t n = 0; n < cuts.count; n++)
                if (!ir_mentions_any(cx, cuts.items[n].reduction, changed))
                    statements.items[k] = ir_replace(cx, statements.items[k],
                                                     cuts.items[n].reduction, totals.items[n]);
            nodes_push(cx, &changed, statements.items[k]->args[0]);
        }
    }
    return out;
}

Nodes in_blocks(Context *cx, Region *region, BlockLimits limits, int64_t *deepest,
                Obstacle *obstacle) {
    Cutter c = {cx, region, limits, 0, obstacle};
    Nodes statements = cut_statements(&c, region->statements);
    *deepest = c.deepest;
    return statements;
}
