/* turning.h: operands that run across the rows of the result, as a transposed one does. */
#ifndef TLC_CPU_TURNING_H
#define TLC_CPU_TURNING_H

#include "compiler/ir/ir.h"

/* The accesses that are nearer to being in order along `row` than along `column`. */
Nodes turned_accesses(Context *cx, Node *element, Node *row, Node *column);
/* The index along which the most accesses are so, of those before `column`; or null,
 * as it is if `column` is. */
Node *turning_index(Context *cx, Node *element, Nodes indices, Node *column);

#endif
