/* tile.c: cut every map into the units of work that cores share out.
 *   before: (let y (map (over b 0 4) (over i 0 256) (over j 0 100) ...))
 *   after:  (parallel (carry y y_start) (over b 0 4) (over m 0 256 32) (over n 0 100 32) ...)
 * A unit is one 32x32 tile or, for a large matmul, a block of them that shares its operands. */
#include "backends/tensix/passes.h"
#include "backends/tensix/reuse.h"

#include <string.h>

enum { LARGEST_BLOCK = 16 }; /* tiles along a side */

/* With every core reading, a tile from DRAM takes about as long as this many tile matmuls. */
enum { MATMULS_PER_READ = 10 };

typedef struct {
    Context *cx;
    const TensixMachine *machine;
    Frame frame;
    Nodes sums;
    double matrices;
    int64_t rows, columns; /* of tiles in each */
} Work;

static int64_t divided_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

static double unit_count(const Work *work, int64_t rows, int64_t columns) {
    return work->matrices * (double)divided_up(work->rows, rows) *
           (double)divided_up(work->columns, columns);
}

/* Of the busiest core, in tile matmuls. */
static double time_with(const Work *work, int64_t rows, int64_t columns, double cores) {
    double unit = 0;
    for (size_t i = 0; i < work->sums.count; i++) {
        Node *sum = work->sums.items[i];
        Reuse reuse =
            plan_reuse(work->cx, work->machine, sum, work->sums.count, work->frame, rows, columns);
        int64_t reads = rows * (reuse.left ? 1 : columns) + columns * (reuse.right ? 1 : rows);
        unit += (double)(fixed_depth(sum) * (reads * MATMULS_PER_READ + rows * columns));
    }
    return unit * (double)divided_up((int64_t)unit_count(work, rows, columns), (int64_t)cores);
}

/* The quickest block that leaves at most a quarter of the cores without work. */
static void choose_block(const Work *work, int64_t *best_rows, int64_t *best_columns) {
    double cores = work->machine->width * work->machine->height;
    *best_rows = *best_columns = 1;
    if (work->sums.count == 0 || unit_count(work, 1, 1) > INT32_MAX) return;
    double best = time_with(work, 1, 1, cores);
    for (int64_t rows = 1; rows <= LARGEST_BLOCK && rows <= work->rows; rows++) {
        for (int64_t columns = 1; columns <= LARGEST_BLOCK && columns <= work->columns; columns++) {
            if (unit_count(work, rows, columns) < 0.75 * cores) break;
            double time = time_with(work, rows, columns, cores);
            if (time >= best) continue;
            best = time;
            *best_rows = rows;
            *best_columns = columns;
        }
    }
}

static void choose_steps(Context *cx, const void *machine, Node *map, Node **steps, Nodes *before) {
    (void)before;
    Nodes indices = ir_indices(cx, map);
    Work work = {cx, machine, frame_of_map(cx, map), ir_collect(cx, map, OP_REDUCE), 1, 1, 1};
    for (size_t i = 0; i < indices.count; i++) {
        const Node *index = indices.items[i];
        const Node *extent = range_end(index);
        int64_t size =
            extent->op == OP_CONSTANT && extent->value.i < INT32_MAX ? extent->value.i : 1;
        if (index == work.frame.row)
            work.rows = tiles_along(size);
        else if (index == work.frame.column)
            work.columns = tiles_along(size);
        else
            work.matrices *= (double)size;
    }
    int64_t rows = 1;
    int64_t columns = 1;
    choose_block(&work, &rows, &columns);
    for (size_t i = 0; i < indices.count; i++) {
        const Node *index = indices.items[i];
        int64_t tiles = index == work.frame.row ? rows : index == work.frame.column ? columns : 0;
        steps[i] = ir_index(cx, tiles ? tiles * TILE_SIDE : 1);
    }
}

static bool sizes_are_fixed(Context *cx, const Node *function, Nodes sizes) {
    if (sizes.count == 0) return true;
    Text options = {.arena = &cx->arena};
    for (size_t i = 0; i < sizes.count; i++)
        text_format(&options, " -D %s=...", sizes.items[i]->text);
    const Node *first = sizes.items[0];
    diag_error(&cx->diagnostics, first->loc.source ? first->loc : function->loc,
               "the size '%s' must be fixed to compile for tensix: add%s", first->text,
               text_string(&options));
    return false;
}

/* What no later pass could take. */
static bool refuse_foreign(void *context, Node *node) {
    enum { HIFI4 = 4 };
    Context *cx = context;
    Element element = node->type ? element_of(node) : TYPE_F32;
    if (element >= TYPE_STRING || (element_is_float(element) && element_bytes(element) == 1))
        not_supported(cx, node->loc, "the type %s", element_name(element));
    else if (node->op == OP_CALL_HOST)
        not_supported(cx, node->loc, "a call of the C function '%s'", node->text);
    else if (node->op == OP_KERNEL_CALL)
        not_supported(cx, node->loc, "a kernel");
    else if (node->op == OP_STOP)
        not_supported(cx, node->loc, "a loop that may end early");
    else if (node->op == OP_BRANCH)
        not_supported(cx, node->loc, "a read that only a condition keeps in range, as in concat,");
    else if (node->op == OP_HINT && !strcmp(node->text, "fidelity") &&
             !(node->count && is_integer_constant(node->args[0], HIFI4)))
        not_supported(cx, node->loc, "a fidelity other than hifi4");
    return !has_failed(cx);
}

Node *tensix_tile(Context *cx, Node *function, const void *machine) {
    static const Tiling tiling = {choose_steps, TILE_SIDE};
    if (!sizes_are_fixed(cx, function, function_parts(cx, function).sizes)) return NULL;
    if (ir_contains(cx, function, OP_KERNEL_CALL)) return function;
    ir_walk(cx, function, refuse_foreign, cx);
    return has_failed(cx) ? NULL : tile(cx, function, &tiling, machine);
}
