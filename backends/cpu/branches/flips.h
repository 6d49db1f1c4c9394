/* flips.h: the places along an index where a condition, a min or a max changes its mind. */
#ifndef TLC_CPU_FLIPS_H
#define TLC_CPU_FLIPS_H

#include "compiler/ir/ir.h"

typedef struct {
    Node *node; /* a comparison in a branch's condition, or a min or a max in a subscript */
    Node *below, *above; /* what it equals where the index is below `low`, and from `high` on */
    Node *low, *high;    /* the same, unless it follows the index of a reduction */
    bool works_above;    /* which side does the reading */
    bool works_on_both;
} Flip;

typedef LIST(Flip) Flips;

/* Those of an element that are linear in `index`. `low` and `high` may use the other indices. */
Flips find_flips(Context *cx, Node *element, Node *index);
/* Whether a branch has work to save on either side. */
bool works_on_both_sides(Context *cx, const Node *branch);

#endif
