/* overflow.c: keeps the algebra, which reasons about whole numbers, away from values that wrap.
 *
 * Sums and products are exact modulo 2^64, but a quotient, a minimum or a proof is not. So each
 * index has an interval of likely values, and one that can leave an i64 is sealed as an atom. */
#include "compiler/ir/algebra.h"
#include "compiler/ir/polynomial.h"
#include "compiler/ir/rewrite.h"

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static Reach within(int64_t magnitude, bool follows_data) {
    return (Reach){.low = -magnitude, .high = magnitude, .follows_data = follows_data};
}

static Reach reach_of(Context *cx, Node *index);

/* Anything but sizes and scalar parameters is known only once the function runs. */
static bool is_known_on_entry(Context *cx, Node *atom) {
    Nodes variables = ir_free_variables(cx, atom);
    for (size_t i = 0; i < variables.count; i++) {
        const Node *variable = variables.items[i];
        if (is_tensor(variable) || variable->count || is_data_variable(variable)) return false;
    }
    return true;
}

/* Sizes and parameters are trusted not to overflow, so they count for next to nothing. A named
 * value may be any size, but is trusted to have room for a step or two. */
static Reach reach_of_variable(Context *cx, Node *variable) {
    if (is_data_variable(variable)) return within(INT64_MAX / 3 * 2, true);
    if (variable->count == 1) return reach_of(cx, variable->args[0]);
    if (!variable->count) return within(1, false);
    return within(INT32_MAX, index_follows_data(cx, range_first(variable)) ||
                                 index_follows_data(cx, range_end(variable)));
}

static Reach reach_of_pair(Op op, Reach a, Reach b) {
    Reach reach = {.low = smaller(a.low, b.low), .high = larger(a.high, b.high)};
    if (op == OP_MIN) reach.high = smaller(a.high, b.high);
    if (op == OP_MAX) reach.low = larger(a.low, b.low);
    if (op == OP_MOD) reach = (Reach){.low = smaller(b.low, 0), .high = larger(b.high, 0)};
    if (op == OP_DIV) {
        int64_t least = larger(b.low, 1);
        reach = within(larger(a.high, -larger(a.low, -INT64_MAX)) / least, false);
    }
    reach.follows_data = a.follows_data || b.follows_data;
    return reach;
}

static Reach reach_of_atom(Context *cx, Node *atom) {
    Op op = atom->op;
    if (op == OP_VAR) return reach_of_variable(cx, atom);
    if (op == OP_EXTENT || !atom->count) return within(1, false);
    if (op == OP_DIV || op == OP_MOD || op == OP_MIN || op == OP_MAX) {
        Reach first = reach_of(cx, atom->args[0]);
        return reach_of_pair(op, first, reach_of(cx, atom->args[1]));
    }
    const Node *test = op == OP_SELECT ? atom->args[0] : NULL;
    if (test && test->op >= OP_EQ && test->op <= OP_GE && is_index(test->args[0])) {
        Reach first = reach_of(cx, atom->args[1]);
        Reach either = reach_of_pair(op, first, reach_of(cx, atom->args[2]));
        either.follows_data |=
            index_follows_data(cx, test->args[0]) || index_follows_data(cx, test->args[1]);
        return either;
    }
    bool follows_data = !is_known_on_entry(cx, atom);
    if (!follows_data && op != OP_SHL) return within(1, false);
    bool is_widened = op == OP_CAST && !element_is_float(element_of(atom->args[1])) &&
                      element_bytes(element_of(atom->args[1])) < 8;
    if (is_widened) return within(UINT32_MAX, follows_data);
    return (Reach){.low = INT64_MIN, .high = INT64_MAX, .follows_data = follows_data};
}

static Reach product_of(Reach a, Reach b) {
    Reach product = {INT64_MAX, INT64_MIN, a.wraps, a.follows_data || b.follows_data};
    for (int corner = 0; corner < 4; corner++) {
        int64_t value = 0;
        product.wraps |= __builtin_mul_overflow(corner & 1 ? a.high : a.low,
                                                corner & 2 ? b.high : b.low, &value);
        product.low = smaller(product.low, value);
        product.high = larger(product.high, value);
    }
    return product;
}

/* As a hash's multiplier is. No trust in a size or a parameter stretches that far. */
static bool is_huge_multiple(const Term *term) {
    return term->degree &&
           (term->coefficient > UINT32_MAX || term->coefficient < -(int64_t)UINT32_MAX);
}

static Reach reach_of(Context *cx, Node *index) {
    Polynomial *p = polynomial_of(cx, index);
    if (p->reach) return *p->reach;
    Reach sum = {0};
    for (size_t i = 0; i < p->count; i++) {
        const Term *term = &p->terms[i];
        Reach product = {.low = term->coefficient, .high = term->coefficient};
        for (size_t j = 0; j < term->degree; j++)
            product = product_of(product, reach_of_atom(cx, term->atoms[j]));
        sum.wraps |= product.wraps || is_huge_multiple(term);
        sum.wraps |= __builtin_add_overflow(sum.low, product.low, &sum.low);
        sum.wraps |= __builtin_add_overflow(sum.high, product.high, &sum.high);
        sum.follows_data |= product.follows_data;
    }
    if (sum.wraps) sum = (Reach){INT64_MIN, INT64_MAX, true, sum.follows_data};
    p->reach = arena_alloc(&cx->arena, sizeof sum);
    *p->reach = sum;
    return sum;
}

bool index_may_wrap(Context *cx, Node *index) { return reach_of(cx, index).wraps; }
bool index_follows_data(Context *cx, Node *index) { return reach_of(cx, index).follows_data; }

Node *index_as_unknown(Context *cx, Node *index) {
    return ir_cast(cx, TYPE_I64, ir_cast(cx, TYPE_U64, index));
}

Node *index_sealed(Context *cx, Node *index) {
    return index_may_wrap(cx, index) ? index_as_unknown(cx, index) : index;
}
