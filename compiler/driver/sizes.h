/* sizes.h: what a call's arguments say about its function's sizes. */
#ifndef TLC_SIZES_H
#define TLC_SIZES_H

#include "compiler/driver/call.h"

/* The shape that a tensor parameter must have, from the arguments that have a value. */
bool sizes_of_parameter(Driver *d, Node *function, const Call *call, size_t index, int64_t *shape);
/* Checks the shape of each argument that has a value, and fixes the sizes that those give. */
Node *sizes_fix(Driver *d, Node *function, const Call *call);

#endif
