/* hints.h: what a loop takes from its hints. */
#ifndef TLC_LANG_HINTS_H
#define TLC_LANG_HINTS_H

#include "lang/checker.h"

/* The syntax of a range's step: as written, but for a `by _` to which `tile` gives a size. */
Node *hinted_step(const Node *loop, const Node *range);

#endif
