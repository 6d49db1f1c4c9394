/* polynomial.h: sums of products of atoms, which algebra.c and bounds.c work on. */
#ifndef TLC_POLYNOMIAL_H
#define TLC_POLYNOMIAL_H

#include "compiler/ir/ir.h"

enum { MAX_DEGREE = 12 };

typedef struct {
    int64_t coefficient;
    size_t degree;
    Node *const *atoms; /* by rising id, with repeats */
} Term;

/* The values that an index is likely to take; see overflow.c. */
typedef struct {
    int64_t low, high;
    bool wraps, follows_data;
} Reach;

/* Terms are in canonical order, the constant last, and none is zero. */
typedef struct Polynomial {
    size_t count;
    Term *terms;
    Node *node;   /* the canonical expression, once it has been made */
    Reach *reach; /* likewise */
    bool is_kept; /* else it lasts only until the proof or expansion that made it ends */
} Polynomial;

Polynomial *polynomial_of(Context *cx, Node *index); /* in algebra.c */
Node *polynomial_node(Context *cx, Polynomial *p);

Polynomial *polynomial_kept(Context *cx, Polynomial *p);
Polynomial *polynomial_constant(Context *cx, int64_t value);
Polynomial *polynomial_atom(Context *cx, Node *atom);
/* a + factor * b */
Polynomial *polynomial_add(Context *cx, const Polynomial *a, int64_t factor, const Polynomial *b);
/* Null if the product would be too large to be useful. */
Polynomial *polynomial_mul(Context *cx, const Polynomial *a, const Polynomial *b);
bool polynomial_is_constant(const Polynomial *p, int64_t *value);
/* The sum of the coefficients' magnitudes, which bounds what arithmetic can make of them. */
double polynomial_magnitude(const Polynomial *p);

/* p = factor * divisor + rest, where factor takes the terms that the one term divides exactly. */
typedef struct {
    Polynomial *factor, *rest;
} Split;
Split polynomial_split(Context *cx, const Polynomial *p, Term divisor);

#endif
