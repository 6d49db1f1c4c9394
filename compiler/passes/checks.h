/* checks.h: a loop's bounds checks as checks of its two ends, so that it can become a formula. */
#ifndef TLC_CHECKS_H
#define TLC_CHECKS_H

#include "compiler/ir/ir.h"

/* The loop without those of its checks that are decided at an end of its range. They are appended
 * to `before`, and hold whenever the range is empty. */
Node *hoist_checks(Context *cx, Node *loop, Nodes *before);

/* Moves all of a loop's checks to a loop of their own, if none depends on what it computes. */
Node *split_off_checks(Context *cx, Node *loop, Nodes *before);

/* For a loop that only checks, under conditions that vary: runs it only if what does not vary
 * lets a check fail. */
Node *skip_sound_checks(Context *cx, Node *loop);

#endif
