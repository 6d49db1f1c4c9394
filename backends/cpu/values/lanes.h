/* lanes.h: what is cheaper to compute once one knows which index runs along a vector's lanes. */
#ifndef TLC_CPU_LANES_H
#define TLC_CPU_LANES_H

#include "backends/cpu/values/widen.h"

/* The same scalar expression, with as little 64-bit arithmetic as may be left in the lanes. */
Node *lighten_lanes(Context *cx, Lanes lanes, Node *expression);
/* Sets the distance of each lane's offset from the first's. Fails unless all are constants, and
 * near enough for two loads to cover. */
bool lane_distances(Context *cx, Lanes lanes, Node *offset, int64_t *distances);

#endif
