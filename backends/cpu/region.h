/* region.h: a write, taken apart so that it can be cut into smaller ones; and the indices, buffers
 * and loops that such cutting needs. */
#ifndef TLC_CPU_REGION_H
#define TLC_CPU_REGION_H

#include "compiler/ir/ir.h"

typedef struct {
    Node *buffer;
    Nodes origin, indices;
    Node *element;
} Region;

Region region_of(Context *cx, const Node *write);
/* Writes `element` over all of `indices`, at this origin; a null origin is all zeros. */
Region region_new(Context *cx, Node *buffer, Node *const *origin, Node *const *indices,
                  Node *element);
/* The part where `index` runs from `start` for `length`. */
Region region_narrow(Context *cx, Region region, Node *index, Node *start, Node *length);
/* With 0 for each index that takes no other value. */
Region region_without_unit_indices(Context *cx, Region region);
/* The element that is written, as an `at`, with every index but this one at 0. */
Node *region_destination(Context *cx, Region region, Node *index);
Node *region_write(Context *cx, Region region);
Node *write_vector(Context *cx, Node *buffer, Node *index, Node *element);

/* How many values an index of a map or a reduction takes: its end, or 0 if that is negative. */
Node *index_length(Context *cx, const Node *index);
/* The last of a map's indices that may take several values, or null. */
Node *innermost_index(Context *cx, Nodes indices);
/* Whether the range of any of these indices depends on one of the others. */
bool ranges_follow(Context *cx, Nodes indices, Nodes others);
/* As much of a length as is whole steps; 0 if it is negative. */
Node *whole_steps(Context *cx, Node *length, int64_t step);
/* The size of the axis that `index` covers a tile of, or null if that is lost. Choosing a form by
 * that, and not by the tile, keeps results the same however the axis is cut. */
Node *whole_length(Context *cx, const Node *index);
/* The most values that it takes in any tile. */
Node *longest_length(Context *cx, const Node *index);
/* The index of a loop that covers the same range in steps. */
Node *steps_over(Context *cx, const char *name, const Node *index, int64_t step);
/* Appends the `let` of a temporary that no user wrote, and gives its variable. An underscore at the
 * end of its name marks it for --explain. */
Node *allocate_buffer(Context *cx, const char *name, Element element, Node *const *sizes,
                      size_t rank, Nodes *out);
bool is_own_buffer(const Node *buffer);
/* What --explain calls a buffer. */
const char *buffer_title(Context *cx, const Node *buffer);
/* A list of this many nulls, to be filled in. */
Nodes nodes_sized(Context *cx, size_t count);
Node *loop_of(Context *cx, Node *index, Node *statement);
/* An `if`, or the one side that a constant condition leaves. */
Nodes either(Context *cx, Node *condition, Nodes taken, Nodes otherwise);

#endif
