/* chain.h: statements that pass along one long axis, and can do so a block at a time. */
#ifndef TLC_CHAIN_H
#define TLC_CHAIN_H

#include "compiler/ir/rewrite.h"

/* A tensor with the long axis, which only the chain reads. */
typedef struct {
    Node *tensor;
    size_t axis;
    Node *let; /* null for a weight */
} Strip;

typedef struct Total Total;

/* exp(x - m), or the like, where m is the running maximum of x. */
typedef struct {
    const Total *maximum;
    Node *formula; /* of the maximum's `gap` and indices */
    Node *tensor;  /* stands for it, with the maximum's axes and then the long one */
    Node *decay;   /* stands for the factor that brings earlier weights up to date */
} Weight;

/* A reduction over the long axis. */
struct Total {
    Node *let, *reduction;
    Nodes indices; /* of the map around it; one of size 1 for a scalar */
    Node *tensor;  /* of its running values */
    Node *term;    /* of `indices` and the chain's; needs no total, but through a weight */
    Nodes decays;  /* elements of weights' decays, to scale it by before each block */
    Node *value;   /* what the reduction equals, once `tensor` is complete */
    Node *gap;     /* for a maximum: a variable that stands for x - m */
};

typedef struct {
    Context *cx;
    Node *index; /* along the long axis */
    LIST(Strip) strips;
    LIST(Total *) totals;
    LIST(Weight) weights;
    Nodes late;            /* variables that have no value until every block has been seen */
    NodeMap formulas;      /* some of those, to their maps or values in terms of the totals */
    NodeMap absorbed;      /* the `let`s that the loop replaces */
    NodeMap finished;      /* those with totals, to their values after the loop */
    size_t last;           /* the position of the last statement with a total */
    const char *problem;   /* why a chain that has a total cannot stream */
    bool has_whole_blocks; /* a block runs on past the last term that counts */
} Chain;

/* The chain that starts with this axis of the map at `position`. False if there is none. */
bool find_chain(Context *cx, const Node *block, size_t position, size_t axis, Chain *chain);

const Strip *find_strip(const Chain *chain, const Node *tensor);
bool mentions_strip(const Chain *chain, Node *node);

/* rescale.c */
/* Positive and finite, or the root of a size, which is 0 only if there is nothing to scale. */
bool is_positive(const Node *value);
/* Of k * gap, so that its exp is at most 1. */
bool has_positive_slope(const Node *formula, const Node *gap);
/* Sets a total's term, decays and value from its term as it was written, in which late
 * variables with formulas have been replaced. False if it needs another total's last value. */
bool rescale_total(Chain *chain, Total *total, Node *term);

#endif
