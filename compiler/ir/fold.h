/* fold.h: the exact identities that hold whenever a node is made. */
#ifndef TLC_FOLD_H
#define TLC_FOLD_H

#include "compiler/ir/ir.h"

/* Something simpler that equals this well-typed node, or null. */
Node *ir_fold(Context *cx, const Node *node);

#endif
