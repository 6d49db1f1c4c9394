/* sizes.h: what a call's arguments say about its function's sizes. */
#ifndef TLC_SIZES_H
#define TLC_SIZES_H

#include "compiler/driver/call/call.h"

/* The shape that a tensor parameter must have, from the arguments that have a value. */
bool sizes_of_parameter(Driver *d, Node *function, const Call *call, size_t index, int64_t *shape);
/* Checks the shape of each argument that has a value, and fixes the sizes that those give. */
Node *sizes_fix(Driver *d, Node *function, const Call *call);

/* For --sizes: whether each is an open size of one of the functions, and agrees with the arguments.
 */
bool sizes_given_are_open(Driver *d, Node *const *functions, size_t count);
bool sizes_given_fit(Driver *d, Node *function, const Call *call);
/* Whether the arguments that have a value, or --sizes, give this one. */
bool size_is_known(Driver *d, Node *function, const Call *call, Node *size, int64_t *value);
/* Makes Options.sizes say what every open size is in this call. */
void sizes_note_all(Driver *d, Node *function, const Call *call);

#endif
