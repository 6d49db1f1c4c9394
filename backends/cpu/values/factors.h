/* factors.h: sums of blocks, each with a scale of its own, in whichever way they were written. */
#ifndef TLC_CPU_FACTORS_H
#define TLC_CPU_FACTORS_H

#include "compiler/ir/ir.h"

/* What a reduction combines for one value of its first index: `scale` times `inner`. */
typedef struct {
    Node *scale; /* null for 1 */
    Node *inner; /* a reduction by the same operator */
} Scaled;

/* Matches a reduction over several indices, and a sum of a multiple of another sum. */
bool match_scaled(Context *cx, Node *reduction, Scaled *scaled);
/* The length of the runs of `depth` that a term reads one scale for, as in s[k / 32]; or 0. */
int64_t scaled_run_length(Context *cx, Node *term, Node *depth);

#endif
