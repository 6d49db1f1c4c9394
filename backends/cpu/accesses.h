/* accesses.h: the order in which an expression meets memory, as its indices move. */
#ifndef TLC_CPU_ACCESSES_H
#define TLC_CPU_ACCESSES_H

#include "backends/cpu/machine.h"

/* The offset that an `at` reads. */
Node *offset_of(Context *cx, const Node *at);

/* How many of an expression's accesses do not move by 0 or 1 with this index. One that changes its
 * row counts as several. */
enum { ANOTHER_ROW = 4 };
size_t strided_access_count(Context *cx, Node *expression, Node *index);
/* Whether a reduction reads memory in order along its own last index rather than along `index`,
 * which may be null. */
bool runs_along_depth(Context *cx, Node *reduction, Node *index);
/* Whether all that the element does with the indices is to read memory, where a step along `row` is
 * as far as `pitch` steps along `column`. */
bool reads_flat(Context *cx, Node *element, Node *row, Node *column, Node *pitch);
/* Whether all that it does with the index is to read memory in order. */
bool reads_in_order(Context *cx, Node *element, Node *index);

/* The accesses that are nearer to being in order along `row` than along `column`. */
Nodes turned_accesses(Context *cx, Node *element, Node *row, Node *column);
/* Of the indices before `column`, the one along which the most accesses are so; or null. */
Node *turning_index(Context *cx, Node *element, Nodes indices, Node *column);

/* Appends prefetches of a buffer, as `index` goes on from `first`, if the offsets are in order. */
void prefetch_memory(Context *cx, Node *buffer, Node *offset, Node *index, Node *first,
                     int64_t length, Nodes *out);
/* The same for all that an expression reads. */
void prefetch_run(Context *cx, Node *expression, Node *index, Node *first, int64_t length,
                  Nodes *out);

#endif
