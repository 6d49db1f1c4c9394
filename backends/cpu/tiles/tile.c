/* tile.c: the tiles of a CPU, which are its units of work. Their sizes are computed when the kernel
 * is called, from the tensor's sizes and the number of workers. They never change a result: the
 * order of a sum is settled later, inside a tile, by the machine alone. */
#include "backends/cpu/accesses.h"
#include "backends/cpu/blocking.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/products/interleaved.h"
#include "backends/cpu/products/product.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/passes.h"

/* Elements to a tile, where nothing is reused: enough to hide the cost of starting one. */
enum { STREAMED_TILE = 16384 };
/* What a product's tile should keep, because each packs its operands anew; and its terms. */
enum { FEWEST_ROWS = 24, AMPLE_ROWS = 192, FEWEST_COLUMNS = 64, LEAST_WORK = 1 << 18 };
/* Results to a tile of reductions: what one pass over the reduced operand can keep in L1. */
enum { REDUCED_TILE = 2048 };

typedef struct {
    Context *cx;
    Nodes *before;
    Node *map;
    Nodes indices;
    Node **steps;
} Choice;

/* Named, so that later arithmetic stays small; and visibly positive, so that it divides simply. */
static Node *positive(Choice *c, const char *name, Node *value) {
    value = index_max(c->cx, value, ir_index(c->cx, 1));
    return value->op == OP_CONSTANT ? value : ir_let(c->cx, c->before, name, value);
}

static Node *workers(Context *cx) { return ir_make(cx, (Head){.op = OP_WORKERS}, NULL, 0); }

static Node *ceil_div_by(Context *cx, Node *a, int64_t b) {
    return index_ceil_div(cx, a, ir_index(cx, b));
}

static size_t axis_of(const Choice *c, const Node *index) {
    size_t axis = 0;
    while (c->indices.items[axis] != index) axis++;
    return axis;
}

/* The product of the sizes of the axes other than these. */
static Node *other_elements(Choice *c, ProductAxes axes) {
    Node *count = ir_index(c->cx, 1);
    for (size_t axis = 0; axis < c->indices.count; axis++)
        if (!is_product_axis(axes, c->indices.items[axis]))
            count = index_mul(c->cx, count, size_of(c->map, axis));
    return positive(c, "batches", count);
}

/* Cuts an axis into at most `tiles` equal runs of whole groups, and gives their length. */
static Node *cut(Choice *c, const char *name, Node *index, Node *tiles, int64_t group) {
    Context *cx = c->cx;
    Node *groups = index_ceil_div(cx, range_end(index), index_scale(cx, tiles, group));
    Node *step = index_scale(cx, index_max(cx, groups, ir_index(cx, 1)), group);
    /* A tile's buffers need a limit that is known on entry. */
    if (index_follows_data(cx, step))
        step = index_min(cx, ir_let(cx, c->before, name, step), ir_index(cx, REDUCED_TILE));
    if (step->op != OP_CONSTANT) step = ir_let(cx, c->before, name, step);
    c->steps[axis_of(c, index)] = step;
    return step;
}

/* The most tiles of `count` things, that leave each at least `least`. */
static Node *most_tiles(Choice *c, Node *count, int64_t least) {
    return positive(c, "most_tiles", index_div(c->cx, count, ir_index(c->cx, least)));
}

/* At least `fewest` tiles along an axis, and up to `most` if that gives the workers equal shares of
 * `others` times as many. A few idle workers cost less than a round for a few more tiles. */
static Node *even_tiles(Choice *c, const char *name, Node *fewest, Node *most, Node *others) {
    Context *cx = c->cx;
    if (index_proves_le(cx, most, fewest)) return positive(c, name, fewest);
    Node *rounds = index_ceil_div(cx, index_mul(cx, fewest, others), workers(cx));
    Node *turns = index_mul(cx, positive(c, "rounds", rounds), workers(cx));
    Node *enough = index_ceil_div(cx, index_scale(cx, turns, 4), index_scale(cx, others, 5));
    Node *even = index_max(cx, index_div(cx, turns, others), enough);
    return positive(c, name, index_max(cx, fewest, index_min(cx, most, even)));
}

static Node *product_of_ends(Context *cx, Node *const *indices, size_t count) {
    Node *total = ir_index(cx, 1);
    for (size_t i = 0; i < count; i++) total = index_mul(cx, total, range_end(indices[i]));
    return total;
}

/* A matrix is cut for the workers' sake only into parts that are worth handing over. */
static Node *most_parts(Choice *c, Node *sum, Node *results) {
    Context *cx = c->cx;
    Nodes depths = ir_indices(cx, sum);
    Node *depth = product_of_ends(cx, depths.items, depths.count);
    if (index_follows_data(cx, depth) || ir_mentions_any(cx, depth, c->indices))
        depth = ir_index(cx, REDUCED_TILE);
    return most_tiles(c, index_mul(cx, results, depth), LEAST_WORK);
}

/* Few rows pack nothing, and are better off with long runs of the matrix. */
static Node *column_tiles_for_cache(Choice *c, Blocking blocking, Node *rows, Node *columns) {
    Context *cx = c->cx;
    Node *tiles = ceil_div_by(cx, columns, blocking.tile_columns);
    return IR(cx, OP_SELECT, is_less(cx, ir_index(cx, FEW_ROWS), rows), tiles,
              ceil_div_by(cx, columns, REDUCED_TILE));
}

/* Short axes of rows share a tile with those before them. `others` counts the tiles of the rest. */
static void cut_rows(Choice *c, Blocking blocking, Nodes rows, Node *parts, Node *others) {
    Context *cx = c->cx;
    Node *inner = ir_index(cx, 1);
    for (size_t i = rows.count; i-- > 0;) {
        bool is_last = i + 1 == rows.count;
        Node *length = range_end(rows.items[i]);
        Node *room = index_div(cx, ir_index(cx, blocking.tile_rows / (is_last ? 1 : 2)), inner);
        if (index_proves_le(cx, room, ir_index(cx, 1))) return;
        Node *fewest = index_ceil_div(cx, length, positive(c, "room", room));
        Node *most = index_min(cx, most_tiles(c, index_mul(cx, length, inner), FEWEST_ROWS), parts);
        Node *outer = index_mul(cx, others, product_of_ends(cx, rows.items, i));
        Node *tiles = even_tiles(c, "row_tiles", fewest, most, positive(c, "other_tiles", outer));
        cut(c, "tile_rows", rows.items[i], tiles, is_last ? blocking.kernel.rows : 1);
        if (!i) return;
        inner = positive(c, "inner_rows", index_mul(cx, inner, length));
        others = index_mul(cx, others, tiles);
    }
}

/* Whole panels; or halves, where one panel more or less would make the shares too unequal. */
static int64_t column_group(Context *cx, Blocking blocking, Node *columns) {
    enum { MANY_PANELS = 24 };
    int64_t width = blocking.kernel.columns;
    bool is_even = index_is_multiple(cx, columns, 2 * width) ||
                   index_proves_le(cx, ir_index(cx, MANY_PANELS * width), columns);
    return is_even || !gains_by_narrow_edge(blocking) ? width : width / 2;
}

/* Columns are cut to fit the cache. Each tile packs its own, so unless every worker has ample
 * rows, the columns are also cut to give equal shares. The rows make up the rest. */
static void choose_for_product(Choice *c, const CpuMachine *machine, ProductAxes axes) {
    Context *cx = c->cx;
    Blocking blocking = blocking_for(machine, element_of(axes.first));
    Node *rows = product_of_ends(cx, axes.rows.items, axes.rows.count);
    Node *columns = range_end(axes.column);
    Node *batches = other_elements(c, axes);
    Node *parts = most_parts(c, axes.first, index_mul(cx, rows, columns));
    Node *is_tall = is_less(cx, index_scale(cx, workers(cx), AMPLE_ROWS), rows);
    Node *is_thin = is_less(cx, rows, ir_index(cx, 2 * FEWEST_ROWS));
    Node *most = IR(cx, OP_SELECT, is_thin, most_tiles(c, columns, blocking.kernel.columns),
                    index_min(cx, parts, most_tiles(c, columns, FEWEST_COLUMNS)));
    most = IR(cx, OP_SELECT, is_tall, ir_index(cx, 1), most);
    Node *fewest = positive(c, "column_tiles", column_tiles_for_cache(c, blocking, rows, columns));
    bool is_small = index_proves_le(cx, ir_index(cx, 2), rows) && is_integer_constant(parts, 1);
    Node *down = index_min(cx, ceil_div_by(cx, rows, AMPLE_ROWS), ceil_div_by(cx, workers(cx), 4));
    Node *others = positive(c, "other_tiles", index_mul(cx, down, batches));
    Node *across = is_small ? fewest : even_tiles(c, "column_tiles", fewest, most, others);
    Node *width = cut(c, "tile_columns", axes.column, across, column_group(cx, blocking, columns));
    across = positive(c, "column_tiles", index_ceil_div(cx, columns, width));
    cut_rows(c, blocking, axes.rows, parts, index_mul(cx, across, batches));
}

/* Sums of columns want long runs of each row. Sums of rows can be cut finer, so that a worker that
 * is late can be helped; and if they are few, down to single rows. */
static void choose_for_reduction(Choice *c, Blocking blocking, Node *reduction, Node *index) {
    enum { TILES_TO_A_WORKER = 4 };
    Context *cx = c->cx;
    bool is_along = runs_along_depth(cx, reduction, index);
    Node *length = range_end(index);
    Node *wanted = index_scale(cx, workers(cx), is_along ? TILES_TO_A_WORKER : 1);
    wanted = index_ceil_div(cx, wanted, other_elements(c, (ProductAxes){.column = index}));
    Node *tiles = positive(
        c, "tiles",
        index_max(cx, ceil_div_by(cx, length, is_along ? REDUCED_TILE : 2 * REDUCED_TILE), wanted));
    if (!is_along || index_follows_data(cx, length)) {
        cut(c, "tile_length", index, tiles, blocking.kernel.columns);
        return;
    }
    Node *share = positive(c, "share", index_ceil_div(cx, length, tiles));
    Node *is_few = is_less(cx, share, ir_index(cx, blocking.lanes));
    Node *step = IR(cx, OP_SELECT, is_few, share, index_round_up(cx, share, blocking.lanes));
    c->steps[axis_of(c, index)] =
        positive(c, "tile_length", index_min(cx, step, ir_index(cx, REDUCED_TILE)));
}

/* A step that keeps what follows it on whole cache lines, if the axes after it allow. */
static Node *round_step(Choice *c, Node *room) {
    enum { ROUND = 16 };
    Context *cx = c->cx;
    Node *step = room;
    for (int64_t unit = 4; unit <= ROUND; unit *= 2) {
        Node *rounded = index_scale(cx, index_div(cx, room, ir_index(cx, unit)), unit);
        step = IR(cx, OP_SELECT, is_less(cx, room, ir_index(cx, unit)), step, rounded);
    }
    return positive(c, "tile_run", index_min(cx, step, room));
}

/* Gives the axes from `end` back to `first` as much of the room as each can take, and gives the
 * elements that they then cover. */
static Node *fill_axes(Choice *c, size_t first, size_t end, Node *room, bool rounds) {
    Context *cx = c->cx;
    Node *covered = ir_index(cx, 1);
    for (size_t axis = end; axis-- > first;) {
        c->steps[axis] = rounds ? round_step(c, room) : room;
        Node *used =
            index_max(cx, index_min(cx, c->steps[axis], size_of(c->map, axis)), ir_index(cx, 1));
        covered = index_mul(cx, covered, used);
        if (axis > first) room = positive(c, "tile_rows", index_div(cx, room, used));
    }
    return covered;
}

/* Runs of twice the length are quicker still, where they leave the workers enough tiles. */
static Node *turned_tile_factor(Choice *c) {
    enum { AMPLE = 8 * (2 * TURNED_ROWS) * (2 * TURNED_COLUMNS) };
    Context *cx = c->cx;
    Node *elements = index_element_count(cx, c->map);
    Node *one = ir_index(cx, 1);
    if (index_proves_lt(cx, elements, ir_index(cx, AMPLE)) || index_follows_data(cx, elements))
        return one;
    Node *is_small = IR(cx, OP_LT, elements, index_scale(cx, workers(cx), AMPLE));
    return positive(c, "factor", IR(cx, OP_SELECT, is_small, one, ir_index(cx, 2)));
}

/* Whole rows, from the last axis outwards, until the tile is full. Where an operand is transposed,
 * the tile is also long on the axis that it runs along. */
static void choose_for_stream(Choice *c, Node *index) {
    Context *cx = c->cx;
    Node *turning = turning_index(cx, ir_last(c->map), c->indices, index);
    if (!turning) {
        fill_axes(c, 0, c->indices.count, ir_index(cx, STREAMED_TILE), false);
        return;
    }
    size_t split = axis_of(c, turning) + 1;
    Node *factor = turned_tile_factor(c);
    Node *rows = index_scale(cx, factor, TURNED_ROWS);
    Node *room = index_mul(cx, rows, index_scale(cx, factor, TURNED_COLUMNS));
    rows = index_min(cx, range_end(turning), rows);
    Node *columns = positive(c, "room", index_div(cx, room, positive(c, "rows", rows)));
    columns = positive(c, "columns", fill_axes(c, split, c->indices.count, columns, true));
    fill_axes(c, 0, split, positive(c, "room", index_div(cx, room, columns)), true);
}

/* Nothing is packed, so small tiles cost nothing. Their rows stay in L2, their columns in L1. */
static void choose_for_interleaved(Choice *c, Interleaved product) {
    enum { COLUMNS = 32, KERNELS = 48 };
    c->steps[axis_of(c, product.column)] = ir_index(c->cx, COLUMNS);
    if (product.row)
        c->steps[axis_of(c, product.row)] = ir_index(c->cx, KERNELS * product.kernel.rows);
}

static void choose_steps(Context *cx, const void *machine, Node *map, Node **steps, Nodes *before) {
    Choice c = {cx, before, map, ir_indices(cx, map), steps};
    for (size_t axis = 0; axis < c.indices.count; axis++) steps[axis] = ir_index(cx, 1);
    Node *index = innermost_index(cx, c.indices);
    if (!index) return;
    Nodes reductions = ir_collect(cx, ir_last(map), OP_REDUCE);
    ProductAxes axes;
    Interleaved bytes;
    if (match_interleaved(cx, machine, ir_last(map), c.indices, &bytes))
        choose_for_interleaved(&c, bytes);
    else if (find_product_axes(cx, ir_last(map), c.indices, &axes))
        choose_for_product(&c, machine, axes);
    else if (reductions.count)
        choose_for_reduction(&c, blocking_for(machine, element_of(reductions.items[0])),
                             reductions.items[0], index);
    else
        choose_for_stream(&c, index);
}

Node *cpu_tile(Context *cx, Node *function, const void *machine) {
    return tile(cx, function, &(Tiling){.choose_steps = choose_steps, .granule = 1}, machine);
}
