/* blocks.h: cuts what is too long for L1 into loops over blocks. */
#ifndef TLC_TENSIX_BLOCKS_H
#define TLC_TENSIX_BLOCKS_H

#include "backends/tensix/place/region.h"

typedef struct {
    int64_t depth;   /* the most tiles along a reduced axis that come from DRAM at once */
    int64_t written; /* the most tiles in one write */
} BlockLimits;

/* The region's statements within the limits. New tensors join its locals. `deepest` gets the most
 * tiles that some reduction still takes at once. After an obstacle they are of no use. */
Nodes in_blocks(Context *cx, Region *region, BlockLimits limits, int64_t *deepest,
                Obstacle *obstacle);

/* reductions.c: gives each one range for all of the map's elements, and moves fixed factors out. */
Node *with_plain_reductions(Context *cx, Node *statement);

#endif
