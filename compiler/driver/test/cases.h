/* cases.h: the sizes and the arguments that `tlc test` makes up. */
#ifndef TLC_CASES_H
#define TLC_CASES_H

#include "compiler/driver/call/call.h"

typedef enum {
    VALUES_USUAL,      /* those of `tlc run` */
    VALUES_WIDE,       /* of many magnitudes */
    VALUES_EDGES,      /* with zeros, ones, ties, and the ends of an integer's range */
    VALUES_NOT_FINITE, /* with a few infinities and NaNs */
    VALUE_KINDS
} Values;

typedef struct {
    GivenSizes sizes; /* every open one */
    unsigned number;  /* below 64 */
    bool is_as_given; /* sizes from the command line, and usual values */
    Values values;
    bool has_small_integers; /* any of which is a subscript of any axis */
    bool is_fixed;           /* the code is compiled for these sizes alone */
} Case;
typedef LIST(Case) Cases;

/* The most telling first. Sizes that the command line gives stay as they are. */
bool cases_for(Driver *d, Node *function, Cases *cases);
/* The same case for a function whose sizes may be others. */
Case case_adapted(Driver *d, Node *function, Case c);
/* Makes up what the command line leaves out, from the seed, the names and the kind of values. */
bool case_prepare(Driver *d, Node *function, const Case *c, Call *call);
/* Moves each float by a few of its last bits, at random. `turn` and `turn ^ 1` go opposite ways. */
void call_nudge(Call *call, uint64_t turn);
/* Such as "M=33, N=17, with infinities and NaNs". */
const char *case_in_words(Arena *arena, const Case *c);

#endif
