/* both_sides.h: an `if` as straight code, for where no thread can branch on its condition. */
#ifndef TLC_TENSIX_BOTH_SIDES_H
#define TLC_TENSIX_BOTH_SIDES_H

#include "compiler/ir/ir.h"

/* Appends the statements of both sides, made harmless where their side is not taken. Gives the
 * value of each carried variable. */
Nodes add_both_sides(Context *cx, Node *branch, Nodes *out);

#endif
