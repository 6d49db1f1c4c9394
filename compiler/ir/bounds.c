/* bounds.c: proofs and bounds, by eliminating one atom at a time.
 *
 * The newest atom goes first. Whatever bounds it is older, so each step makes progress, and an
 * inner index is replaced by its range while the outer ones that the range uses can still cancel.
 */
#include "compiler/ir/algebra.h"
#include "compiler/ir/polynomial.h"
#include "compiler/ir/rewrite.h"

/* Both sides of each min and max are tried, so the work is capped. */
enum { STEP_BUDGET = 300 };
/* A coefficient that wrapped would prove something false. */
#define LARGEST_MAGNITUDE 0x1.8p62

typedef struct {
    Context *cx;
    int steps_left;
    Nodes variables; /* those to eliminate from a bound */
} Prover;

static bool is_nonnegative(Prover *prover, const Polynomial *p);

static bool node_is_at_least(Prover *prover, Node *index, int64_t least) {
    Context *cx = prover->cx;
    const Polynomial *p = polynomial_of(cx, index);
    return is_nonnegative(prover, polynomial_add(cx, p, -1, polynomial_constant(cx, least)));
}

/* 1 or -1 where the polynomial is never of the other sign; else 0. */
static int sign_of(Prover *prover, const Polynomial *p) {
    if (is_nonnegative(prover, p)) return 1;
    Context *cx = prover->cx;
    return is_nonnegative(prover, polynomial_add(cx, polynomial_constant(cx, 0), -1, p)) ? -1 : 0;
}

static Node *last_value(Context *cx, const Node *variable) {
    Node *step = range_step(variable);
    if (step->op != OP_CONSTANT) return index_offset(cx, range_end(variable), -1);
    Node *steps = index_offset(cx, index_trip_count(cx, variable), -1);
    return index_add(cx, range_first(variable), index_mul(cx, steps, step));
}

/* A bound on any atom but a min or a max, or null. */
static Node *atom_bound(Prover *prover, Node *atom, bool upper) {
    Context *cx = prover->cx;
    if (is_loop_variable(atom)) return upper ? last_value(cx, atom) : range_first(atom);
    if (atom->op == OP_VAR && atom->count) return atom->args[0];
    if (is_size_variable(atom) || atom->op == OP_EXTENT) return upper ? NULL : ir_index(cx, 0);
    if (atom->op == OP_WORKERS || atom->op == OP_CHOICE) return upper ? NULL : ir_index(cx, 1);
    if (atom->op == OP_MOD && node_is_at_least(prover, atom->args[1], upper))
        return upper ? index_offset(cx, atom->args[1], -1) : ir_index(cx, 0);
    if (atom->op == OP_DIV && node_is_at_least(prover, atom->args[0], 0) &&
        node_is_at_least(prover, atom->args[1], 0))
        return upper ? atom->args[0] : ir_index(cx, 0);
    return NULL;
}

static Polynomial *with_atom_as(Context *cx, Split split, Node *value) {
    if (!value) return NULL;
    const Polynomial *p = polynomial_of(cx, value);
    double scaled = polynomial_magnitude(split.factor) * polynomial_magnitude(p);
    if (scaled + polynomial_magnitude(split.rest) > LARGEST_MAGNITUDE) return NULL;
    Polynomial *product = polynomial_mul(cx, split.factor, p);
    return product ? polynomial_add(cx, split.rest, 1, product) : NULL;
}

static bool divides_by_constant(const Node *atom) {
    enum { LARGEST_SCALE = 1 << 24 };
    return atom->op == OP_DIV && atom->args[1]->op == OP_CONSTANT && atom->args[1]->value.i > 0 &&
           atom->args[1]->value.i <= LARGEST_SCALE;
}

/* Scaled by d, since a - (d - 1) <= d * (a / d) <= a; and an integer above -1 is at least 0. */
static bool is_nonnegative_with_quotient(Prover *prover, Split split, const Node *atom, int sign) {
    Context *cx = prover->cx;
    int64_t divisor = atom->args[1]->value.i;
    Node *scaled = index_offset(cx, atom->args[0], sign > 0 ? 1 - divisor : 0);
    split.rest = polynomial_add(cx, polynomial_constant(cx, divisor - 1), divisor, split.rest);
    return is_nonnegative(prover, with_atom_as(cx, split, scaled));
}

/* Of all atoms, or of those that mention `among`. */
static Node *newest_atom(Context *cx, const Polynomial *p, const Nodes *among) {
    Node *newest = NULL;
    for (size_t i = 0; i < p->count; i++) {
        for (size_t j = 0; j < p->terms[i].degree; j++) {
            Node *atom = p->terms[i].atoms[j];
            if ((!newest || atom->id > newest->id) && (!among || ir_mentions_any(cx, atom, *among)))
                newest = atom;
        }
    }
    return newest;
}

static bool is_nonnegative(Prover *prover, const Polynomial *p) {
    Context *cx = prover->cx;
    int64_t value = 0;
    if (!p) return false;
    if (polynomial_is_constant(p, &value)) return value >= 0;
    /* That leaves room to scale it by a divisor. */
    if (prover->steps_left-- <= 0 || polynomial_magnitude(p) > 0x1p38) return false;
    Node *atom = newest_atom(cx, p, NULL);
    Split split = polynomial_split(cx, p, (Term){1, 1, &atom});
    if (atom->op == OP_VAR && atom->count == 1)
        return is_nonnegative(prover, with_atom_as(cx, split, atom->args[0]));
    int sign = sign_of(prover, split.factor);
    if (!sign) return false;
    if (atom->op == OP_MIN || atom->op == OP_MAX) {
        bool needs_both = (atom->op == OP_MIN) == (sign > 0);
        bool first = is_nonnegative(prover, with_atom_as(cx, split, atom->args[0]));
        return first != needs_both ? first
                                   : is_nonnegative(prover, with_atom_as(cx, split, atom->args[1]));
    }
    if (divides_by_constant(atom) && is_nonnegative_with_quotient(prover, split, atom, sign))
        return true;
    return is_nonnegative(prover, with_atom_as(cx, split, atom_bound(prover, atom, sign < 0)));
}

/* Passes ask the same few questions again and again. */
typedef struct Proof {
    const Node *a, *b;
    int32_t gap;
    bool holds;
} Proof;

static bool proves_gap(Context *cx, Node *a, Node *b, int64_t gap) {
    if (a->op == OP_CONSTANT && b->op == OP_CONSTANT)
        return gap ? a->value.i < b->value.i : a->value.i <= b->value.i;
    enum { REMEMBERED = 2039 };
    if (!cx->proofs) cx->proofs = arena_array(&cx->arena, REMEMBERED, sizeof(Proof));
    Proof *known = &cx->proofs[(a->id * 613U + b->id * 2U + (uint32_t)gap) % REMEMBERED];
    if (known->a == a && known->b == b && known->gap == gap) return known->holds;
    if (a != b &&
        polynomial_magnitude(polynomial_of(cx, a)) + polynomial_magnitude(polynomial_of(cx, b)) >
            LARGEST_MAGNITUDE)
        return false;
    Arena before = cx->workings;
    const Polynomial *low =
        polynomial_add(cx, polynomial_of(cx, a), 1, polynomial_constant(cx, gap));
    Prover prover = {.cx = cx, .steps_left = STEP_BUDGET};
    bool holds = is_nonnegative(&prover, polynomial_add(cx, polynomial_of(cx, b), -1, low));
    arena_rewind(&cx->workings, before);
    *known = (Proof){a, b, (int32_t)gap, holds};
    return holds;
}

bool index_proves_le(Context *cx, Node *a, Node *b) { return proves_gap(cx, a, b, 0); }
bool index_proves_lt(Context *cx, Node *a, Node *b) { return proves_gap(cx, a, b, 1); }

bool index_is_within(Context *cx, Node *index, Node *size) {
    index = index_sealed(cx, index);
    return index_proves_le(cx, ir_index(cx, 0), index) && index_proves_lt(cx, index, size);
}

typedef struct {
    Context *cx;
    bool are_in_range;
} Reads;

static bool visit_read(void *state, Node *node) {
    Reads *reads = state;
    for (size_t axis = 0; node->op == OP_AT && axis + 1 < node->count; axis++)
        reads->are_in_range =
            reads->are_in_range &&
            index_is_within(reads->cx, node->args[axis + 1], size_of(node->args[0], axis));
    return reads->are_in_range;
}

bool reads_in_range(Context *cx, Node *expression) {
    Reads reads = {cx, true};
    ir_walk(cx, expression, visit_read, &reads);
    return reads.are_in_range;
}

bool is_single_trip(Context *cx, Node *index) {
    return index_proves_le(cx, index_sub(cx, range_end(index), range_first(index)),
                           range_step(index));
}

static Node *bound(Prover *prover, Polynomial *p, bool upper) {
    Context *cx = prover->cx;
    if (!p || prover->steps_left-- <= 0) return NULL;
    Node *atom = newest_atom(cx, p, &prover->variables);
    if (!atom) return polynomial_node(cx, p);
    Split split = polynomial_split(cx, p, (Term){1, 1, &atom});
    int sign = sign_of(prover, split.factor);
    if (!sign) return NULL;
    bool atom_upper = upper == (sign > 0);
    if (atom->op == OP_MIN || atom->op == OP_MAX) {
        bool is_min = (atom->op == OP_MIN) == (sign > 0);
        Node *a = bound(prover, with_atom_as(cx, split, atom->args[0]), upper);
        Node *b = bound(prover, with_atom_as(cx, split, atom->args[1]), upper);
        if (a && b) return is_min ? index_min(cx, a, b) : index_max(cx, a, b);
        if (is_min != upper) return NULL;
        return a ? a : b;
    }
    Node *limit = NULL;
    if (divides_by_constant(atom)) {
        limit = bound(prover, polynomial_of(cx, atom->args[0]), atom_upper);
        limit = limit ? index_div(cx, limit, atom->args[1]) : NULL;
    } else {
        limit = atom_bound(prover, atom, atom_upper);
    }
    return bound(prover, with_atom_as(cx, split, limit), upper);
}

Node *index_lower_bound(Context *cx, Node *index, Nodes variables) {
    return bound(&(Prover){cx, STEP_BUDGET, variables}, polynomial_of(cx, index), false);
}

Node *index_upper_bound(Context *cx, Node *index, Nodes variables) {
    return bound(&(Prover){cx, STEP_BUDGET, variables}, polynomial_of(cx, index), true);
}
