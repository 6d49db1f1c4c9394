/* tile.c: the tiles of a CPU, which are its units of work. Their sizes are computed when the kernel
 * is called, from the tensor's sizes and the number of workers. They never change a result: the
 * order of a sum is settled later, inside a tile, by the machine alone. */
#include "backends/cpu/blocking.h"
#include "backends/cpu/passes.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/passes.h"

/* Elements to a tile, where nothing is reused: enough to hide the cost of starting one. */
enum { STREAMED_TILE = 16384 };
/* Rows that a product's tile should keep, because each tile packs its columns anew. */
enum { FEWEST_ROWS = 48 };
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
static Node *other_elements(Choice *c, const Node *a, const Node *b) {
    Node *count = ir_index(c->cx, 1);
    for (size_t axis = 0; axis < c->indices.count; axis++)
        if (c->indices.items[axis] != a && c->indices.items[axis] != b)
            count = index_mul(c->cx, count, size_of(c->map, axis));
    return positive(c, "batches", count);
}

/* Cuts an axis into at most `tiles` equal runs of whole groups. */
static void cut(Choice *c, const char *name, Node *index, Node *tiles, int64_t group) {
    Context *cx = c->cx;
    Node *groups = index_ceil_div(cx, range_end(index), index_scale(cx, tiles, group));
    Node *step = index_scale(cx, index_max(cx, groups, ir_index(cx, 1)), group);
    /* A tile's buffers need a limit that is known on entry. */
    if (index_follows_data(cx, step))
        step = index_min(cx, ir_let(cx, c->before, name, step), ir_index(cx, REDUCED_TILE));
    c->steps[axis_of(c, index)] =
        step->op == OP_CONSTANT ? step : ir_let(cx, c->before, name, step);
}

/* Columns are cut to fit the cache, and further only if the rows cannot feed every worker. Rows are
 * then cut so that the workers get equal shares. */
static void choose_for_product(Choice *c, Blocking blocking, const Contraction *product) {
    Context *cx = c->cx;
    Node *rows = range_end(product->row);
    Node *batches = other_elements(c, product->row, product->column);
    Node *most_down = positive(c, "most_row_tiles", ceil_div_by(cx, rows, FEWEST_ROWS));
    Node *for_workers = index_ceil_div(cx, workers(cx), index_mul(cx, batches, most_down));
    /* So few rows pack nothing, and are better off with long runs of the matrix. */
    Node *has_few_rows = IR(cx, OP_LE, rows, ir_index(cx, FEW_ROWS));
    Node *long_runs = ceil_div_by(cx, range_end(product->column), REDUCED_TILE);
    Node *for_cache = ceil_div_by(cx, range_end(product->column), blocking.tile_columns);
    for_cache = IR(cx, OP_SELECT, has_few_rows, long_runs, for_cache);
    Node *across = positive(c, "column_tiles", index_max(cx, for_cache, for_workers));
    Node *per_row = index_mul(cx, across, batches);
    Node *fewest = index_mul(cx, ceil_div_by(cx, rows, blocking.tile_rows), per_row);
    Node *rounds = positive(c, "rounds", index_ceil_div(cx, fewest, workers(cx)));
    Node *even = index_ceil_div(cx, index_mul(cx, rounds, workers(cx)), per_row);
    Node *down = positive(c, "row_tiles", index_min(cx, most_down, even));
    cut(c, "tile_rows", product->row, down, blocking.kernel_rows);
    cut(c, "tile_columns", product->column, across, blocking.kernel_columns);
}

static void choose_for_reduction(Choice *c, Blocking blocking, Node *index) {
    Context *cx = c->cx;
    Node *for_workers = index_ceil_div(cx, workers(cx), other_elements(c, index, NULL));
    Node *tiles = index_max(cx, ceil_div_by(cx, range_end(index), REDUCED_TILE), for_workers);
    cut(c, "tile_length", index, positive(c, "tiles", tiles), blocking.kernel_columns);
}

/* Whole rows, from the last axis outwards, until the tile is full. A transposed operand gets short
 * rows, so that the lines it touches for one row are still there for the next. */
static void choose_for_stream(Choice *c, Node *index) {
    enum { TRANSPOSED_RUN = 64 };
    Context *cx = c->cx;
    bool is_transposed =
        c->indices.count > 1 && strided_access_count(cx, ir_last(c->map), index) > 0;
    Node *room = ir_index(cx, STREAMED_TILE);
    for (size_t axis = c->indices.count; axis-- > 0;) {
        c->steps[axis] =
            is_transposed && c->indices.items[axis] == index ? ir_index(cx, TRANSPOSED_RUN) : room;
        if (axis == 0) break;
        Node *used =
            index_max(cx, index_min(cx, c->steps[axis], size_of(c->map, axis)), ir_index(cx, 1));
        room = positive(c, "tile_rows", index_div(cx, room, used));
    }
}

static void choose_steps(Context *cx, const void *machine, Node *map, Node **steps, Nodes *before) {
    Choice c = {cx, before, map, ir_indices(cx, map), steps};
    for (size_t axis = 0; axis < c.indices.count; axis++) steps[axis] = ir_index(cx, 1);
    Node *index = innermost_index(cx, c.indices);
    if (!index) return;
    Nodes reductions = ir_collect(cx, ir_last(map), OP_REDUCE);
    for (size_t i = 0; i < reductions.count; i++) {
        Contraction product;
        if (match_matrix_product(cx, reductions.items[i], c.indices, &product)) {
            choose_for_product(&c, blocking_for(machine, element_of(reductions.items[i])),
                               &product);
            return;
        }
    }
    if (reductions.count)
        choose_for_reduction(&c, blocking_for(machine, element_of(reductions.items[0])), index);
    else
        choose_for_stream(&c, index);
}

Node *cpu_tile(Context *cx, Node *function, const void *machine) {
    return tile(cx, function, &(Tiling){.choose_steps = choose_steps, .granule = 1}, machine);
}
