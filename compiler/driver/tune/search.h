/* search.h: which answers to try next. It moves one choice at a time, near before far, follows a
 * gain in its direction, and last moves two choices of one place together. */
#ifndef TLC_SEARCH_H
#define TLC_SEARCH_H

#include "compiler/ir/choices.h"

typedef enum {
    RULING_WORSE,
    RULING_KNOWN, /* it comes to something that was tried before */
    RULING_BETTER,
    RULING_STOP,
} Ruling;

typedef struct Search Search;

struct Search {
    Arena *arena;
    /* Tries a set of answers, which differs from the best by `change`. Before it says that they are
     * better, it replaces `best` and `questions`. */
    Ruling (*judge)(Search *search, Answers answers, const char *change);
    void *state;
    Answers best;
    Questions questions; /* those that the passes ask, given the best answers */
    NameMap tried;
};

/* False if the judge stopped it. */
bool search_run(Search *search);

#endif
