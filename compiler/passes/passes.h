/* passes.h: what a pass is, and those that every target shares. */
#ifndef TLC_PASSES_H
#define TLC_PASSES_H

#include "compiler/ir/ir.h"

typedef struct {
    const char *name; /* null ends a list */
    /* Gives the new function, or null after reporting an error. `machine` is the back end's own. */
    Node *(*run)(Context *cx, Node *function, const void *machine);
    Level level;      /* of what it gives */
    bool is_optional; /* --skip may leave it out */
} Pass;

/* From the checked level up to tiling, which starts each back end's own list. */
extern const Pass shared_passes[];

Node *normalize(Context *cx, Node *function, const void *machine);
Node *simplify(Context *cx, Node *function, const void *machine);
Node *fuse(Context *cx, Node *function, const void *machine);

/* What fusing costs and saves on a machine. Sizes count elements. */
typedef struct {
    int64_t tile_elements;   /* of a tile of rows that is read several times, so stays in L1 */
    int64_t cached_elements; /* a tensor up to this size is cheap to store and read again */
    int64_t run;             /* the least that is worth reading in order */
    int64_t row_multiple, fewest_rows, most_rows; /* of a tile with products */
    int64_t block;                                /* along a streamed axis */
    int64_t store_cost; /* of an element that leaves the cache and returns, in elements packed */
    /* A machine that works on fixed blocks gives their side. Streams then keep to whole blocks, and
     * never branch on data. */
    int64_t granule;
    /* If set, groups are not weighed but tried and timed, with tiles of up to `most_rows`. */
    double (*time_of)(Context *cx, const void *machine, Nodes statements);
    const void *machine;
} FusionCosts;

/* Passes for a back end to call, in this order, before it tiles. Their files have examples. */
Node *split(Context *cx, Node *function, const FusionCosts *costs);
Node *group(Context *cx, Node *function, const FusionCosts *costs);
Node *stream(Context *cx, Node *function, const FusionCosts *costs);
/* The same for one parallel loop, which is given back if nothing in it streams. */
Node *stream_loop(Context *cx, Node *loop, const FusionCosts *costs);

/* How a back end wants maps cut into tiles. */
typedef struct {
    /* Sets a step for each axis of the map; 1 leaves no span. Statements that compute the steps go
     * to `before`. */
    void (*choose_steps)(Context *cx, const void *machine, Node *map, Node **steps, Nodes *before);
    /* A user's own tiles are kept if, on a tensor's last two axes, they are multiples of this. */
    int64_t granule;
    const char *kept_hint; /* the one that its later passes read, or null */
} Tiling;

/* Lets tuning replace the steps that a back end chose for the map's last two axes. */
void tune_steps(Context *cx, const Node *map, Node **steps, int64_t granule);

/* A map cut into tiles: the variables of the loop, and the indices of one tile. */
typedef struct {
    Node *starts[TL_MAX_RANK];
    Node *within[TL_MAX_RANK];
    Node *position[TL_MAX_RANK]; /* in the whole map */
} TileIndices;
/* Also adds an `over` for each axis to the loop's operands. */
TileIndices cut_into_tiles(Context *cx, Node *map, Node *const *steps, Nodes *loop);

/* Puts every map that is outside a parallel loop into one, for a back end's `tile` pass to call:
 *
 *   (let y_start (empty (tensor f32 M N)))
 *   (parallel (carry y y_start) (over m 0 M 32) (over n 0 N 32)
 *     (block (yield (update y (origin m n)
 *       (map (over i 0 (min 32 (sub M m))) (over j 0 (min 32 (sub N n))) ...)))))
 */
Node *tile(Context *cx, Node *function, const Tiling *tiling, const void *machine);

#endif
