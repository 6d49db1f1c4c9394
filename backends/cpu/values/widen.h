/* widen.h: scalar expressions of the buffer level as loads, vectors and loops. */
#ifndef TLC_CPU_WIDEN_H
#define TLC_CPU_WIDEN_H

#include "backends/cpu/machine.h"
#include "backends/cpu/vectors.h"

/* An expression that mentions `index` stands for one value in each lane. */
typedef struct {
    Node *index; /* null for scalar code */
    int64_t width;
    Node *count; /* how many lanes count, at least one; null for all */
    /* Scalar code only: how many results may share a reduction's loop. Each must be summed alike
     * whether they do or not. */
    int64_t sharers;
    bool is_plain; /* likewise: its reductions take one term at a time, as they were written */
} Lanes;

Lanes lanes_new(Context *cx, int64_t width, Node *count);

/* Replaces each expression by its lowered form: a vector if it mentions the lanes' index, else a
 * scalar. The loops of their reductions are appended to `out`. Reductions over the same indices
 * share one loop, with an accumulator each, which is what keeps a block of results in registers. */
void widen(Context *cx, const CpuMachine *machine, Lanes lanes, Nodes expressions, Nodes *out);

Node *widen_scalar(Context *cx, const CpuMachine *machine, Node *expression, Nodes *out);

/* A vector of the expression's value in each lane. */
Node *in_each_lane(Context *cx, Lanes lanes, Node *expression);
/* An elementwise node, its scalar operands spread if any is a vector. Contracts a * b + c, here and
 * nowhere else, so that every emitter rounds alike. */
Node *apply_contracted(Context *cx, Op op, Node **operands, size_t count);
/* Whether widen() can take this expression with `index` running along the lanes. */
bool can_widen(Context *cx, Node *expression, Node *index);

#endif
