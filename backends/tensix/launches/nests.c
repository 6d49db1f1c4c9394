#include "backends/tensix/launches/nests.h"

#include "backends/tensix/place/fit.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/contraction.h"
#include "compiler/passes/passes.h"

#include <math.h>

/* In tiles: along a side of a product's block, in all of it, and in a block of any other map. */
enum { LONGEST_SIDE = 16, LARGEST_BLOCK = 192, LARGEST_ELEMENTWISE = 8 };
enum { NO_AXIS = TL_MAX_RANK };

void add_tiled_loop(Context *cx, Nodes lets, const Tiles *tiles, Nodes *out) {
    Node *first = lets.items[0]->args[1];
    size_t rank = rank_of(first);
    Nodes operands = {0};
    for (size_t i = 0; i < lets.count; i++) {
        Node *result = lets.items[i]->args[0];
        Node *empty = ir_let(cx, out, result->text, IR(cx, OP_EMPTY, result->type));
        nodes_push(cx, &operands, IR(cx, OP_CARRY, result, empty));
    }
    TileIndices cut = cut_into_tiles(cx, first, tiles->steps, &operands);
    if (!rank)
        nodes_push(cx, &operands, IR(cx, OP_OVER, ir_index_variable(cx, "once", ir_index(cx, 1))));
    Node *origin = ir_origin(cx, cut.starts, rank);
    Nodes body = {0};
    Nodes next = {0};
    for (size_t i = 0; i < lets.count; i++) {
        Node *result = lets.items[i]->args[0];
        cx->here = lets.items[i]->loc;
        Node *element = ir_map_element(cx, lets.items[i]->args[1], cut.position);
        Node *map = ir_map(cx, cut.within, rank, element);
        nodes_push(cx, &next,
                   ir_let(cx, &body, result->text, IR(cx, OP_UPDATE, result, origin, map)));
    }
    nodes_push(cx, &body, ir_list(cx, OP_YIELD, next));
    nodes_push(cx, &operands, ir_block(cx, body));
    nodes_push(cx, out, ir_list(cx, OP_PARALLEL, operands));
}

typedef struct {
    Context *cx;
    const TensixMachine *machine;
    Nodes lets;
    Node *map; /* the first */
    bool is_thorough;
    Tiles best;
} Trial;

static double try_tiles(Trial *t, Axes axes, int64_t rows, int64_t columns) {
    Context *cx = t->cx;
    Tiles tiles = {0};
    for (size_t axis = 0; axis < rank_of(t->map); axis++) {
        int64_t count = axis == axes.row ? rows : axis == axes.column ? columns : 0;
        tiles.steps[axis] = ir_index(cx, count ? count * TILE_SIDE : 1);
    }
    Nodes nest = {0};
    add_tiled_loop(cx, t->lets, &tiles, &nest);
    Node *loop = nest.items[nest.count - 1];
    tiles.cycles = plan_launch(cx, t->machine, loop, l1_room(t->machine), t->is_thorough).cycles;
    if (!t->best.steps[0] || tiles.cycles < t->best.cycles) t->best = tiles;
    return tiles.cycles;
}

static int64_t tiles_on(const Trial *t, size_t axis) {
    return axis == NO_AXIS ? 1 : tiles_along(bound_of(t->cx, size_of(t->map, axis)));
}

/* Whether blocks of `side` tiles are the smallest with which a side of the grid takes its turns. */
static bool suits_grid(const TensixMachine *machine, int64_t tiles, int64_t side) {
    const int64_t cores[] = {1, machine->width, machine->height,
                             (int64_t)machine->width * machine->height};
    if (side > tiles) return false;
    for (size_t i = 0; i < COUNT_OF(cores) && (side & (side - 1)); i++) {
        int64_t turns = (tiles + side * cores[i] - 1) / (side * cores[i]);
        if ((tiles + turns * cores[i] - 1) / (turns * cores[i]) == side && turns <= 2) return true;
    }
    return !(side & (side - 1));
}

static void try_blocks(Trial *t, Axes axes, bool is_product) {
    enum { HOPELESS = 2 }; /* a block so many times slower than the best is not grown */
    for (int64_t rows = 1; rows <= (is_product ? LONGEST_SIDE : 1); rows++) {
        if (rows > 1 && !suits_grid(t->machine, tiles_on(t, axes.row), rows)) continue;
        double last = INFINITY;
        int64_t most = is_product ? LONGEST_SIDE : LARGEST_ELEMENTWISE;
        for (int64_t columns = 1; columns <= most && rows * columns <= LARGEST_BLOCK; columns++) {
            if (columns > 1 && !suits_grid(t->machine, tiles_on(t, axes.column), columns)) continue;
            double cycles = try_tiles(t, axes, rows, columns);
            if (isinf(cycles) || (cycles > last && cycles > HOPELESS * t->best.cycles)) break;
            last = cycles;
        }
    }
}

static size_t axis_of(const Node *map, const Node *index) {
    for (size_t axis = 0; axis + 1 < map->count; axis++)
        if (map->args[axis]->args[0] == index) return axis;
    return NO_AXIS;
}

bool find_tile_axes(Context *cx, Node *map, Axes *axes) {
    Nodes reductions = ir_collect(cx, map, OP_REDUCE);
    for (size_t i = 0; i < reductions.count; i++) {
        Contraction product;
        if (!match_contraction(cx, reductions.items[i], moving_indices(cx, map), &product) ||
            !product.row || !product.column)
            continue;
        *axes = (Axes){axis_of(map, product.row), axis_of(map, product.column)};
        return true;
    }
    return false;
}

Tiles best_tiles(Context *cx, const TensixMachine *machine, Nodes lets) {
    Loc here = cx->here;
    Trial t = {cx, machine, lets, lets.items[0]->args[1], false, {.cycles = INFINITY}};
    size_t rank = rank_of(t.map);
    Axes stored = {rank > 1 ? rank - 2 : NO_AXIS, rank - 1};
    Axes axes = stored;
    bool is_product = false;
    bool reduces = false;
    for (size_t i = 0; i < lets.count; i++) {
        is_product = is_product || find_tile_axes(cx, lets.items[i]->args[1], &axes);
        reduces |= ir_contains(cx, lets.items[i], OP_REDUCE);
    }
    /* Block floats are written only as whole tiles. */
    if (element_is_block_float(element_of(t.map))) axes = stored;
    try_blocks(&t, axes, is_product);
    if (axes.row != stored.row || axes.column != stored.column) try_blocks(&t, stored, false);
    if (reduces && !is_product && !element_is_block_float(element_of(t.map))) {
        if (rank > 1) try_blocks(&t, (Axes){NO_AXIS, stored.column}, false);
        if (rank > 1) try_tiles(&t, (Axes){stored.row, NO_AXIS}, 1, 1);
        try_tiles(&t, (Axes){NO_AXIS, NO_AXIS}, 1, 1);
    }
    t.is_thorough = true;
    if (isinf(t.best.cycles)) try_tiles(&t, stored, 1, 1);
    cx->here = here;
    return t.best;
}

Node *trial_let(Context *cx, Node *value) {
    Nodes let = {0};
    ir_let(cx, &let, "trial", ir_written(value));
    return let.items[0];
}

double launch_cycles(Context *cx, const TensixMachine *machine, Nodes statements) {
    double total = 0;
    for (size_t i = 0; i < statements.count; i++) {
        Node *statement = statements.items[i];
        double cycles = 0;
        if (statement->op == OP_PARALLEL) {
            Node *streamed = best_stream(cx, machine, statement, &cycles);
            cycles = tried_cycles(cx, machine, streamed, cycles);
        } else if ((let_of(statement, OP_MAP) || let_of(statement, OP_UPDATE)) &&
                   rank_of(statement->args[0])) {
            Node *let = trial_let(cx, statement->args[1]);
            cycles = best_tiles(cx, machine, (Nodes){&let, 1, 0}).cycles;
        }
        total += cycles;
    }
    return total;
}

double tried_nest_cycles(Context *cx, const TensixMachine *machine, Nodes lets,
                         const Tiles *tiles) {
    Nodes tiled = {0};
    add_tiled_loop(cx, lets, tiles, &tiled);
    return tried_cycles(cx, machine, tiled.items[tiled.count - 1], tiles->cycles);
}

bool overfills_core(Context *cx, const TensixMachine *machine, Node *let) {
    if (!rank_of(let->args[0]) || !needs_trial(cx, let)) return false;
    Nodes lets = {&let, 1, 0};
    Tiles tiles = best_tiles(cx, machine, lets);
    return isfinite(tiles.cycles) && isinf(tried_nest_cycles(cx, machine, lets, &tiles));
}
