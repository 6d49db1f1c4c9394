#include "compiler/ir/polynomial.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_PRODUCT_TERMS = 64 };

static int64_t wrapping_mul(int64_t a, int64_t b) { return (int64_t)((uint64_t)a * (uint64_t)b); }
static int64_t wrapping_add(int64_t a, int64_t b) { return (int64_t)((uint64_t)a + (uint64_t)b); }

static int compare_terms(const void *left, const void *right) {
    const Term *a = left;
    const Term *b = right;
    if (a->degree != b->degree) return a->degree > b->degree ? -1 : 1;
    for (size_t i = 0; i < a->degree; i++)
        if (a->atoms[i] != b->atoms[i]) return a->atoms[i]->id < b->atoms[i]->id ? -1 : 1;
    return 0;
}

static Polynomial *polynomial_from_terms(Context *cx, Term *terms, size_t count) {
    if (count > 1) qsort(terms, count, sizeof *terms, compare_terms);
    size_t kept = 0;
    for (size_t i = 0; i < count;) {
        Term sum = terms[i++];
        for (; i < count && !compare_terms(&sum, &terms[i]); i++)
            sum.coefficient = wrapping_add(sum.coefficient, terms[i].coefficient);
        if (sum.coefficient) terms[kept++] = sum;
    }
    Polynomial *p = arena_alloc(&cx->workings, sizeof *p);
    *p = (Polynomial){.count = kept, .terms = terms};
    return p;
}

static Term *new_terms(Context *cx, size_t count) {
    return arena_array(&cx->workings, count, sizeof(Term));
}
static Node **new_atoms(Context *cx, size_t count) {
    return (Node **)arena_array(&cx->workings, count, sizeof(Node *));
}

Polynomial *polynomial_kept(Context *cx, Polynomial *p) {
    if (p->is_kept) return p;
    Polynomial *kept = arena_alloc(&cx->arena, sizeof *kept);
    *kept = *p;
    kept->is_kept = true;
    kept->terms = arena_array(&cx->arena, p->count, sizeof(Term));
    for (size_t i = 0; i < p->count; i++) {
        Term term = p->terms[i];
        Node **atoms = NULL;
        if (term.degree) atoms = (Node **)arena_array(&cx->arena, term.degree, sizeof(Node *));
        for (size_t j = 0; j < term.degree; j++) atoms[j] = term.atoms[j];
        kept->terms[i] = (Term){term.coefficient, term.degree, atoms};
    }
    return kept;
}

Polynomial *polynomial_constant(Context *cx, int64_t value) {
    Term *term = new_terms(cx, 1);
    term->coefficient = value;
    return polynomial_from_terms(cx, term, 1);
}

Polynomial *polynomial_atom(Context *cx, Node *atom) {
    Node **atoms = new_atoms(cx, 1);
    atoms[0] = atom;
    Term *term = new_terms(cx, 1);
    *term = (Term){1, 1, atoms};
    return polynomial_from_terms(cx, term, 1);
}

Polynomial *polynomial_add(Context *cx, const Polynomial *a, int64_t factor, const Polynomial *b) {
    Term *terms = new_terms(cx, a->count + b->count);
    for (size_t i = 0; i < a->count; i++) terms[i] = a->terms[i];
    for (size_t i = 0; i < b->count; i++) {
        terms[a->count + i] = b->terms[i];
        terms[a->count + i].coefficient = wrapping_mul(factor, b->terms[i].coefficient);
    }
    return polynomial_from_terms(cx, terms, a->count + b->count);
}

static Term multiply_terms(Context *cx, Term a, Term b) {
    Node **atoms = new_atoms(cx, a.degree + b.degree);
    for (size_t i = 0, j = 0; i < a.degree || j < b.degree;) {
        size_t next = i + j;
        bool from_a = j == b.degree || (i < a.degree && a.atoms[i]->id < b.atoms[j]->id);
        atoms[next] = from_a ? a.atoms[i++] : b.atoms[j++];
    }
    return (Term){wrapping_mul(a.coefficient, b.coefficient), a.degree + b.degree, atoms};
}

Polynomial *polynomial_mul(Context *cx, const Polynomial *a, const Polynomial *b) {
    if (a->count && b->count && a->terms[0].degree + b->terms[0].degree > MAX_DEGREE) return NULL;
    if (a->count > 1 && b->count > 1 && a->count * b->count > MAX_PRODUCT_TERMS) return NULL;
    Term *terms = new_terms(cx, a->count * b->count);
    for (size_t i = 0; i < a->count; i++)
        for (size_t j = 0; j < b->count; j++)
            terms[i * b->count + j] = multiply_terms(cx, a->terms[i], b->terms[j]);
    return polynomial_from_terms(cx, terms, a->count * b->count);
}

double polynomial_magnitude(const Polynomial *p) {
    double sum = 0;
    for (size_t i = 0; i < p->count; i++) sum += fabs((double)p->terms[i].coefficient);
    return sum;
}

bool polynomial_is_constant(const Polynomial *p, int64_t *value) {
    *value = p->count ? p->terms[0].coefficient : 0;
    return p->count == 0 || p->terms[0].degree == 0;
}

static bool divide_term(Context *cx, Term term, Term divisor, Term *quotient) {
    if (divisor.coefficient <= 0 || term.coefficient % divisor.coefficient ||
        term.degree < divisor.degree)
        return false;
    Node *left[MAX_DEGREE];
    size_t degree = 0;
    size_t matched = 0;
    for (size_t i = 0; i < term.degree; i++) {
        if (matched < divisor.degree && term.atoms[i] == divisor.atoms[matched])
            matched++;
        else
            left[degree++] = term.atoms[i];
    }
    if (matched < divisor.degree) return false;
    Node **atoms = new_atoms(cx, degree);
    for (size_t i = 0; i < degree; i++) atoms[i] = left[i];
    *quotient = (Term){term.coefficient / divisor.coefficient, degree, atoms};
    return true;
}

Split polynomial_split(Context *cx, const Polynomial *p, Term divisor) {
    Term *factor = new_terms(cx, p->count);
    Term *rest = new_terms(cx, p->count);
    size_t divided = 0;
    for (size_t i = 0; i < p->count; i++) {
        if (divide_term(cx, p->terms[i], divisor, &factor[divided]))
            divided++;
        else
            rest[i - divided] = p->terms[i];
    }
    return (Split){polynomial_from_terms(cx, factor, divided),
                   polynomial_from_terms(cx, rest, p->count - divided)};
}

static Node *term_node(Context *cx, Term term, int64_t coefficient) {
    Node *product = ir_index(cx, coefficient);
    for (size_t i = 0; i < term.degree; i++) product = IR(cx, OP_MUL, product, term.atoms[i]);
    return product;
}

/* Positive terms come first, so that the expression reads "M - m" and not "-1 * m + M". */
Node *polynomial_node(Context *cx, Polynomial *p) {
    if (p->node) return p->node;
    Node *sum = NULL;
    for (size_t i = 0; i < p->count; i++) {
        if (p->terms[i].coefficient > 0) {
            Node *term = term_node(cx, p->terms[i], p->terms[i].coefficient);
            sum = sum ? IR(cx, OP_ADD, sum, term) : term;
        }
    }
    for (size_t i = 0; i < p->count; i++) {
        int64_t coefficient = p->terms[i].coefficient;
        if (coefficient < 0) {
            Node *term = term_node(cx, p->terms[i], wrapping_mul(coefficient, sum ? -1 : 1));
            sum = sum ? IR(cx, OP_SUB, sum, term) : term;
        }
    }
    p->node = sum ? sum : ir_index(cx, 0);
    p->node->polynomial = polynomial_kept(cx, p);
    return p->node;
}
