/* hints.h: what a loop takes from its hints. */
#ifndef TLC_LANG_HINTS_H
#define TLC_LANG_HINTS_H

#include "lang/checker.h"

static inline size_t range_count(const Node *loop) { return loop->count - 2; }
/* Whether a range says `by _`. */
bool leaves_step_open(const Node *range);
/* The syntax of a range's step: as written, but for a `by _` to which `tile` gives a size. */
Node *hinted_step(const Node *loop, const Node *range);

#endif
