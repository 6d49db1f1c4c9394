/* races.h: catches two iterations of a `parallel` that share an element, which one of them writes.
 *
 * A watch follows a carried tensor through its updates, and stamps each element with the iteration
 * that first touched it. Iterations run in order, so that one stamp tells every conflict. */
#ifndef TLC_RACES_H
#define TLC_RACES_H

#include "compiler/ir/evaluate.h"

/* Round a `parallel` whose carries have their first values, and before each iteration. */
void races_begin(Machine *m, const Node *loop);
void races_next_iteration(Machine *m, const Node *loop);
void races_end(Machine *m, const Node *loop);

/* For an array with a watch. */
void races_read(Machine *m, const Array *array, int64_t position);
void races_write(Machine *m, const Array *array, const int64_t *origin, const Shape *region);

/* Frees what the watches hold. */
void races_close(Machine *m);

#endif
