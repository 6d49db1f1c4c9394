/* positions.h: argmax and argmin without bit operations, which tiles of floats do not have. */
#ifndef TLC_TENSIX_POSITIONS_H
#define TLC_TENSIX_POSITIONS_H

#include "compiler/ir/ir.h"

/* Makes each of them two reductions: the extreme, then the first position that has it. */
Node *unpack_positions(Context *cx, Node *root);

#endif
