/* dots.h: sums of products of small integers, by the instructions that add several at once. */
#ifndef TLC_CPU_DOTS_H
#define TLC_CPU_DOTS_H

#include "backends/cpu/values/widen.h"

/* The longest block whose sum of products of bytes is exact in an f32, and the shortest run of
 * terms that fills a vector. */
enum { LONGEST_DOT = 256, SHORTEST_DOT = 16 };

/* Whether a term is a product of two bytes, or of a byte and a field of one. */
bool is_byte_product(Node *term);
/* Whether a reduction sums those over a block of a fixed length, which dot_blocks() takes. */
bool is_dot_block(Context *cx, Node *reduction);
/* For each of these, which share their index, a vector of i32 whose lanes add up to it. */
Nodes dot_blocks(Context *cx, const CpuMachine *machine, Nodes reductions, Nodes *out);

/* Whether, along its last index, a reduction is a sum of those over whole words of memory, which
 * follow one another from lane to lane, or on one side are the same for all lanes. */
bool is_dot_across(Context *cx, Node *reduction, Lanes lanes);
/* Adds each of these, which share their one index, to its vector of totals. */
Nodes dots_across(Context *cx, const CpuMachine *machine, Lanes lanes, Nodes reductions,
                  Nodes totals, Nodes *out);

#endif
