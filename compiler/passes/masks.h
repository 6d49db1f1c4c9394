/* masks.h: the parts of a chain's long axis that its masks leave without effect. */
#ifndef TLC_MASKS_H
#define TLC_MASKS_H

#include "compiler/passes/chain.h"

typedef struct {
    Node *first, *end; /* no term outside this range counts, for any row */
    /* A map of bools, over a maximum's indices and then the chain's, or null: a block in which none
     * is true does not count either. It is for masks that are data, or not affine. */
    Node *counts;
} LiveTerms;

LiveTerms find_live_terms(const Chain *chain);

#endif
