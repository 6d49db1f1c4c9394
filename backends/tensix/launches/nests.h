/* nests.h: maps of one shape as a parallel loop, in the tiles for which a launch is quickest. */
#ifndef TLC_TENSIX_NESTS_H
#define TLC_TENSIX_NESTS_H

#include "backends/tensix/place/plan.h"

typedef struct {
    Node *steps[TL_MAX_RANK];
    double cycles;
} Tiles;

/* These take `let`s of maps. */
Tiles best_tiles(Context *cx, const TensixMachine *machine, Nodes lets);
void add_tiled_loop(Context *cx, Nodes lets, const Tiles *tiles, Nodes *out);
/* Infinite if a core could not hold that loop's buffers or its code. */
double tried_nest_cycles(Context *cx, const TensixMachine *machine, Nodes lets, const Tiles *tiles);

/* The `let` of a map, or of an update's map, under a name of its own. */
Node *trial_let(Context *cx, Node *value);
/* Of launching the maps and the parallel loops among the statements; infinite if one cannot run. */
double launch_cycles(Context *cx, const TensixMachine *machine, Nodes statements);
/* Whether the `let` of a map has a plan, whose buffers or code then turn out not to fit. */
bool overfills_core(Context *cx, const TensixMachine *machine, Node *let);

/* fusion.c: the loop with its chains streamed in the quickest blocks, or whole. */
Node *best_stream(Context *cx, const TensixMachine *machine, Node *loop, double *cycles);

/* The axes that a tile's rows and columns run along. Every other goes one index at a time. */
typedef struct {
    size_t row, column;
} Axes;
/* Those of the first matrix product in a map; false if it has none. */
bool find_tile_axes(Context *cx, Node *map, Axes *axes);

/* pieces.c: appends the `let` of a map or an update, after any pieces cut from it. */
void add_pieces(Context *cx, const TensixMachine *machine, Node *let, Nodes *out);
/* views.c */
Node *without_block_float_views(Context *cx, Node *function);

#endif
