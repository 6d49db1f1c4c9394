/* select_compute.h: the calls of a compute thread. */
#ifndef TLC_TENSIX_SELECT_COMPUTE_H
#define TLC_TENSIX_SELECT_COMPUTE_H

#include "backends/tensix/passes.h"

/* Replaces the operations on tiles and blocks, and leaves loops and scalar code as they are. It may
 * add to the launch's buffers. Check has_failed() afterwards. */
Node *select_compute(Context *cx, const Release *release, Nodes *buffers, Node *block);

/* Whether these statements need no more than half of DST. `blocks` has the `reserve` or `wait` of
 * each block that they use. */
bool fits_in_dst(Context *cx, const Release *release, const NodeMap *blocks, Nodes statements);

#endif
