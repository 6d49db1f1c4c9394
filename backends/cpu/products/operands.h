/* operands.h: the operands of a matrix product, copied into the order that its kernel reads. */
#ifndef TLC_CPU_OPERANDS_H
#define TLC_CPU_OPERANDS_H

#include "backends/cpu/blocking.h"

/* Any expression of an index of the result and one of the depth. */
typedef struct {
    Node *value, *index, *depth;
} Operand;

/* The part of the depth that is in hand. */
typedef struct {
    Node *first, *length;
} Run;

/* The index of a loop over blocks of the depth, and the length of each, which it names in `body`.
 * An empty sum still takes one block, of no depth, to write its zeros. */
Run depth_blocks(Context *cx, const Node *depth, Node *step, Nodes *body);

Node *operand_at(Context *cx, Operand operand, Node *position, Node *depth);
/* Whether it is only a load, in order along the depth. */
bool operand_is_plain(Context *cx, Operand operand);
/* Whether memory runs along its depth rather than along its own index. */
bool operand_is_turned(Context *cx, Operand operand);

/* A buffer of [panel, depth, column] for the columns of `count` operands like this one. */
Node *allocate_panels(Context *cx, Operand right, int64_t count, Node *depth, int64_t width,
                      Nodes *out);
Node *panel_count_of(Context *cx, Operand right, int64_t width);
/* Copies a run of the operand into `panels`, from `first_panel` on, padding the last one. */
void pack_panels(Context *cx, Operand right, Run run, Node *panels, Node *first_panel, Nodes *out);
/* The buffer that already holds all of the operand as panels, or null. */
Node *packed_panels(Context *cx, const CpuMachine *machine, Operand right);
/* Appends a copy of all of a left operand, and gives a read of that. */
Node *copy_left(Context *cx, Operand left, Nodes *out);

/* Appends copies of the operands of products in a loop that are the same in each iteration. Gives
 * the loop that reads them. */
Node *hoist_operands(Context *cx, const CpuMachine *machine, Node *loop, Nodes *out);

#endif
