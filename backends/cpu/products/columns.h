/* columns.h: a vector of reductions, such as the sums of a matrix's columns. */
#ifndef TLC_CPU_COLUMNS_H
#define TLC_CPU_COLUMNS_H

#include "compiler/ir/ir.h"

/* Appends totals[index] = reduction. Where memory runs along the index, whole rows of it are
 * streamed into the totals. */
void reduce_into(Context *cx, Node *totals, Node *index, Node *reduction, Nodes *out);

#endif
