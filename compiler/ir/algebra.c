/* algebra.c: the canonical form of an index. bounds.c has the proofs. */
#include "compiler/ir/algebra.h"

#include "compiler/ir/polynomial.h"
#include "compiler/ir/rewrite.h"

static Polynomial *opaque(Context *cx, Op op, Node *a, Node *b) {
    Node *atom = IR(cx, op, a, b);
    return atom->op == op ? polynomial_atom(cx, atom) : polynomial_of(cx, atom);
}

/* Moves whole multiples of the divisor out of the constant term, leaving it in 0..divisor. */
static Split split_dividend(Context *cx, const Polynomial *dividend, Term divisor) {
    Split split = polynomial_split(cx, dividend, divisor);
    const Term *last = split.rest->count ? &split.rest->terms[split.rest->count - 1] : NULL;
    if (divisor.degree || !last || last->degree) return split;
    Scalar operands[] = {{.i = last->coefficient}, {.i = divisor.coefficient}};
    Polynomial *whole = polynomial_constant(cx, scalar_apply(OP_DIV, TYPE_I64, operands).i);
    return (Split){polynomial_add(cx, split.factor, 1, whole),
                   polynomial_add(cx, split.rest, -divisor.coefficient, whole)};
}

static Polynomial *divide(Context *cx, Op op, Node *a, Node *b) {
    const Polynomial *divisor = polynomial_of(cx, b);
    if (divisor->count != 1 || divisor->terms[0].coefficient < 0) return opaque(cx, op, a, b);
    Split split = split_dividend(cx, polynomial_of(cx, a), divisor->terms[0]);
    Node *rest = polynomial_node(cx, split.rest);
    if (index_proves_le(cx, ir_index(cx, 0), rest) && index_proves_lt(cx, rest, b))
        return op == OP_DIV ? split.factor : split.rest;
    if (b->op != OP_CONSTANT) return opaque(cx, op, a, b);
    if (op == OP_DIV) return polynomial_add(cx, split.factor, 1, opaque(cx, op, rest, b));
    return index_is_multiple(cx, rest, b->value.i) ? polynomial_constant(cx, 0)
                                                   : opaque(cx, op, rest, b);
}

static Polynomial *extremum(Context *cx, Op op, Node *a, Node *b) {
    if (index_proves_le(cx, a, b)) return polynomial_of(cx, op == OP_MIN ? a : b);
    if (index_proves_le(cx, b, a)) return polynomial_of(cx, op == OP_MIN ? b : a);
    bool in_order = a->op == OP_CONSTANT || (b->op != OP_CONSTANT && a->id < b->id);
    return in_order ? opaque(cx, op, a, b) : opaque(cx, op, b, a);
}

static Polynomial *expand(Context *cx, Node *index) {
    Op op = index->op;
    if (op == OP_CONSTANT) return polynomial_constant(cx, index->value.i);
    if (op == OP_NEG)
        return polynomial_add(cx, polynomial_constant(cx, 0), -1,
                              polynomial_of(cx, index->args[0]));
    if (op != OP_ADD && op != OP_SUB && op != OP_MUL && op != OP_DIV && op != OP_MOD &&
        op != OP_MIN && op != OP_MAX)
        return polynomial_atom(cx, index);
    Polynomial *a = polynomial_of(cx, index->args[0]);
    Polynomial *b = polynomial_of(cx, index->args[1]);
    if (op == OP_ADD || op == OP_SUB) return polynomial_add(cx, a, op == OP_ADD ? 1 : -1, b);
    Polynomial *product = op == OP_MUL ? polynomial_mul(cx, a, b) : NULL;
    if (product) return product;
    Node *left = polynomial_node(cx, a);
    Node *right = polynomial_node(cx, b);
    if (op == OP_MUL) return opaque(cx, op, left, right);
    if (op == OP_DIV && is_integer_constant(right, 1)) return a;
    left = index_sealed(cx, left);
    right = index_sealed(cx, right);
    return op == OP_DIV || op == OP_MOD ? divide(cx, op, left, right)
                                        : extremum(cx, op, left, right);
}

Polynomial *polynomial_of(Context *cx, Node *index) {
    if (index->polynomial) return index->polynomial;
    Arena before = cx->workings;
    index->polynomial = polynomial_kept(cx, expand(cx, index));
    arena_rewind(&cx->workings, before);
    return index->polynomial;
}

Node *index_simplify(Context *cx, Node *index) {
    if (index->op == OP_VAR || index->op == OP_CONSTANT) return index;
    return polynomial_node(cx, polynomial_of(cx, index));
}

Node *index_add(Context *cx, Node *a, Node *b) { return index_simplify(cx, IR(cx, OP_ADD, a, b)); }
Node *index_sub(Context *cx, Node *a, Node *b) { return index_simplify(cx, IR(cx, OP_SUB, a, b)); }
Node *index_mul(Context *cx, Node *a, Node *b) { return index_simplify(cx, IR(cx, OP_MUL, a, b)); }
Node *index_div(Context *cx, Node *a, Node *b) { return index_simplify(cx, IR(cx, OP_DIV, a, b)); }
Node *index_mod(Context *cx, Node *a, Node *b) { return index_simplify(cx, IR(cx, OP_MOD, a, b)); }
Node *index_min(Context *cx, Node *a, Node *b) { return index_simplify(cx, IR(cx, OP_MIN, a, b)); }
Node *index_max(Context *cx, Node *a, Node *b) { return index_simplify(cx, IR(cx, OP_MAX, a, b)); }

Node *index_offset(Context *cx, Node *a, int64_t amount) {
    return index_add(cx, a, ir_index(cx, amount));
}
Node *index_scale(Context *cx, Node *a, int64_t factor) {
    return index_mul(cx, a, ir_index(cx, factor));
}

Node *index_ceil_div(Context *cx, Node *a, Node *b) {
    return index_div(cx, index_offset(cx, index_add(cx, a, b), -1), b);
}

Node *index_round_up(Context *cx, Node *a, int64_t multiple) {
    if (index_is_multiple(cx, a, multiple)) return index_simplify(cx, a);
    return index_scale(cx, index_ceil_div(cx, a, ir_index(cx, multiple)), multiple);
}

Node *index_stride(Context *cx, Node *index, Node *variable) {
    Split split = polynomial_split(cx, polynomial_of(cx, index), (Term){1, 1, &variable});
    Node *stride = polynomial_node(cx, split.factor);
    if (ir_mentions(cx, stride, variable) ||
        ir_mentions(cx, polynomial_node(cx, split.rest), variable))
        return NULL;
    return stride;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a < 0 ? -a : a;
}

enum { MULTIPLE_DEPTH = 8 };

static bool is_multiple(Context *cx, Node *index, int64_t factor, int depth);

static bool atom_is_multiple(Context *cx, Node *atom, int64_t factor, int depth) {
    if (is_loop_variable(atom))
        return is_multiple(cx, range_first(atom), factor, depth) &&
               is_multiple(cx, range_step(atom), factor, depth);
    if (atom->op == OP_VAR) return atom->count && is_multiple(cx, atom->args[0], factor, depth);
    return (atom->op == OP_MIN || atom->op == OP_MAX) &&
           is_multiple(cx, atom->args[0], factor, depth) &&
           is_multiple(cx, atom->args[1], factor, depth);
}

static bool is_multiple(Context *cx, Node *index, int64_t factor, int depth) {
    const Polynomial *p = polynomial_of(cx, index);
    for (size_t i = 0; i < p->count; i++) {
        const Term *term = &p->terms[i];
        int64_t missing = factor / common_divisor(factor, term->coefficient % factor);
        for (size_t j = 0; missing > 1 && depth && j < term->degree; j++)
            if (atom_is_multiple(cx, term->atoms[j], missing, depth - 1)) missing = 1;
        if (missing > 1) return false;
    }
    return true;
}

bool index_is_multiple(Context *cx, Node *index, int64_t factor) {
    return factor > 0 && is_multiple(cx, index, factor, MULTIPLE_DEPTH);
}

Node *index_element_count(Context *cx, const Node *tensor) {
    Node *count = ir_index(cx, 1);
    for (size_t axis = 0; axis < rank_of(tensor); axis++)
        count = index_mul(cx, count, size_of(tensor, axis));
    return count;
}

Node *index_flatten(Context *cx, const Node *tensor, Node *const *indices) {
    Node *position = ir_index(cx, 0);
    for (size_t axis = 0; axis < rank_of(tensor); axis++)
        position = index_add(cx, index_mul(cx, position, size_of(tensor, axis)), indices[axis]);
    return position;
}

Node *index_trip_count(Context *cx, const Node *variable) {
    return index_ceil_div(cx, index_sub(cx, range_end(variable), range_first(variable)),
                          range_step(variable));
}
