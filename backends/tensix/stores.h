/* stores.h: a tiled function as a straight list of tensor values, each made by one loop nest. */
#ifndef TLC_TENSIX_STORES_H
#define TLC_TENSIX_STORES_H

#include "compiler/ir/ir.h"

/* `target` is `base` with `map` put at `origin`, for all values of the independent `loops`. */
typedef struct {
    Node *target;
    Node *base; /* null if the rest is undefined */
    Nodes loops;
    Node *origin, *map;
    Loc loc;
} Store;

typedef struct {
    LIST(Store) list;
    Nodes outputs; /* results, then each ref's value; a scalar is a tensor of one element */
} Stores;

/* Scalars and the tensors local to a tile end up inside the maps. False after an error. */
bool collect_stores(Context *cx, Node *function, Stores *stores);

/* Copies a whole tensor, a tile at a time. */
Store copying_store(Context *cx, Node *target, Node *source);

/* What the iterations write together on one axis: every index from `first` up to `end`. False if
 * that is unknown. With `whole`, each iteration's part but the last is a multiple of a tile. */
typedef struct {
    int64_t first, end;
    bool whole;
} Span;
bool span_of_axis(Context *cx, Node *origin, Node *extent, Span *span);

#endif
