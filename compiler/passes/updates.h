/* updates.h: several updates of one box as one, so that the loop round them can be a formula. */
#ifndef TLC_UPDATES_H
#define TLC_UPDATES_H

#include "compiler/ir/ir.h"

/* Merges the updates in a row of the same box, where each reads the last one element by element. */
Node *merge_updates(Context *cx, Node *block);

/* In the statement's own blocks, a map that takes the place of a ref parameter or a carried tensor,
 * which is then dead, becomes an update of it. */
Node *write_over_replaced(Context *cx, Node *statement);

#endif
