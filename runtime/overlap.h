/* overlap.h: whether tensors share memory. Each must be without a flaw. */
#ifndef TL_OVERLAP_H
#define TL_OVERLAP_H

#include "tl.h"

/* False only if each element has memory of its own. Axes that interleave, which no slice or
 * transpose makes, count as overlapping. */
bool tl_overlaps_itself(const tl_tensor *tensor);

/* Exact, for tensors that do not overlap themselves: two column blocks of a matrix are apart. */
bool tl_tensors_overlap(const tl_tensor *first, const tl_tensor *second);

#endif
