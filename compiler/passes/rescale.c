/* rescale.c: frees a sum's terms from the reductions before it, so that all can run side by side.
 *   sum(t) exp(x[t] - max(x)) / total * v[t]
 * becomes a sum of weight[t] * v[t], where the weight takes the maximum so far, and the sum decays
 * as that grows. What is the same for every term, such as the division, is applied at the end. */
#include "compiler/ir/algebra.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/chain.h"

enum { DEEPEST_SCALE = 12 };

typedef struct {
    Chain *chain;
    Total *total;
    Nodes multipliers, divisors;
    Node *guard; /* the term is zero unless this holds; may be null */
} Factors;

/* One reading of a running maximum, and the term that it is the maximum of. */
typedef struct {
    const Total *maximum;
    Node *read;
    Node *term;
} Reference;

static bool is_late(const Factors *f, Node *node) {
    return ir_mentions_any(f->chain->cx, node, f->chain->late);
}

static bool varies(const Factors *f, Node *node) {
    return ir_mentions(f->chain->cx, node, f->chain->index);
}

bool is_positive(const Node *value) {
    if (value->op == OP_CONSTANT) return value->value.f > 0 && value->value.f < 0x1p100;
    if (value->op == OP_CAST) return is_size_variable(value->args[1]);
    if (value->op == OP_SQRT) return is_positive(value->args[0]);
    return (value->op == OP_MUL || value->op == OP_DIV) && value->depth < DEEPEST_SCALE &&
           is_positive(value->args[0]) && is_positive(value->args[1]);
}

static bool shares_guard(const Factors *f, const Reference *reference) {
    const Node *term = reference->term;
    return term->op == OP_SELECT && term->args[0] == f->guard && is_minus_infinity(term->args[2]);
}

/* Outside its mask a term counts for nothing, so there it may as well be -inf. */
static bool is_term_of(const Factors *f, const Reference *reference, const Node *node) {
    return node == reference->term ||
           (shares_guard(f, reference) && reference->term->args[1] == node);
}

/* A row that the mask hides sums to 0, where f(k * m + c) would be NaN. */
static Node *unless_hidden(Context *cx, Node *maximum, Node *factor) {
    Element element = element_of(maximum);
    Node *is_hidden =
        IR(cx, OP_EQ, maximum, ir_constant(cx, element, scalar_identity(OP_MAX, element)));
    return IR(cx, OP_SELECT, is_hidden, ir_number(cx, element_of(factor), 0), factor);
}

/* For an exponent k * x + c, gives k * gap, and x in *found. Null for any other. */
static Node *slope_times_gap(const Factors *f, const Reference *reference, Node *node,
                             Node **found) {
    *found = node;
    if (is_term_of(f, reference, node)) return reference->maximum->gap;
    Op op = node->op;
    if (op != OP_ADD && op != OP_SUB && op != OP_MUL && op != OP_DIV) return NULL;
    size_t side = (op == OP_ADD || op == OP_MUL) && !varies(f, node->args[0]);
    Node *other = node->args[!side];
    bool scales = op == OP_MUL || op == OP_DIV;
    if (varies(f, other) || (scales && is_late(f, other))) return NULL;
    Node *inner = slope_times_gap(f, reference, node->args[side], found);
    return inner && scales ? IR(f->chain->cx, op, inner, other) : inner;
}

bool has_positive_slope(const Node *formula, const Node *gap) {
    return formula == gap ||
           (is_positive(formula->args[1]) && has_positive_slope(formula->args[0], gap));
}

/* Whether an exponent, in which m has taken the place of x, takes some k * m from itself. */
static bool cancels(Context *cx, Node *exponent, Node *maximum) {
    if (exponent->op == OP_SUB && exponent->args[0] == exponent->args[1])
        return ir_mentions(cx, exponent, maximum);
    bool is_linear = exponent->op >= OP_ADD && exponent->op <= OP_DIV;
    return is_linear && exponent->depth < DEEPEST_SCALE + maximum->depth &&
           (cancels(cx, exponent->args[0], maximum) || cancels(cx, exponent->args[1], maximum));
}

static const Weight *weight_for(Chain *chain, const Total *maximum, Node *formula) {
    Context *cx = chain->cx;
    for (size_t i = 0; i < chain->weights.count; i++)
        if (chain->weights.items[i].formula == formula) return &chain->weights.items[i];
    Nodes sizes = {0};
    nodes_append(cx, &sizes, maximum->tensor->type->args + 1, maximum->indices.count);
    nodes_push(cx, &sizes, range_end(chain->index));
    Weight weight = {.maximum = maximum, .formula = formula};
    weight.tensor =
        ir_variable(cx, "weight", type_tensor(cx, element_of(formula), sizes.items, sizes.count));
    weight.decay = ir_variable(cx, "decay", maximum->tensor->type);
    LIST_PUSH(&cx->arena, &chain->strips, (Strip){weight.tensor, sizes.count - 1, NULL});
    LIST_PUSH(&cx->arena, &chain->weights, weight);
    return &chain->weights.items[chain->weights.count - 1];
}

/* f(k * x + c) is f(k * (x - m)) * f(k * m + c), for f exp or exp2 and any m. */
static Node *as_weight(Factors *f, Node *power, const Reference *reference) {
    Context *cx = f->chain->cx;
    const Total *maximum = reference->maximum;
    Node *found = NULL;
    Node *formula = slope_times_gap(f, reference, power->args[0], &found);
    if (!formula || varies(f, reference->read) || (f->guard && !shares_guard(f, reference)))
        return NULL;
    Nodes subscripts = {0};
    nodes_append(cx, &subscripts, reference->read->args + 1, maximum->indices.count);
    for (size_t i = 0; i < subscripts.count; i++)
        if (is_loop_variable(subscripts.items[i]) &&
            ir_mentions_any(cx, subscripts.items[i], f->total->indices))
            formula = ir_replace(cx, formula, subscripts.items[i], maximum->indices.items[i]);
    if (ir_mentions_any(cx, formula, f->total->indices)) return NULL;
    Node *rest = ir_replace(cx, power, found, reference->read);
    /* Otherwise a weight could overflow where the term does not. */
    if (!has_positive_slope(formula, maximum->gap) && !cancels(cx, rest->args[0], reference->read))
        return NULL;
    const Weight *weight = weight_for(f->chain, maximum, IR(cx, power->op, formula));
    nodes_push(cx, &f->multipliers, f->guard ? unless_hidden(cx, reference->read, rest) : rest);
    nodes_push(cx, &f->total->decays, ir_at(cx, weight->decay, subscripts.items));
    nodes_push(cx, &subscripts, f->chain->index);
    return ir_at(cx, weight->tensor, subscripts.items);
}

static Node *pull_from_power(Factors *f, Node *power) {
    Context *cx = f->chain->cx;
    for (size_t i = 0; i < f->chain->totals.count; i++) {
        const Total *maximum = f->chain->totals.items[i];
        Nodes reads = maximum->gap ? accesses_of(cx, power, maximum->tensor) : (Nodes){0};
        for (size_t j = 0; j < reads.count; j++) {
            Node *term = ir_substitute(cx, maximum->term, maximum->indices.items,
                                       reads.items[j]->args + 1, maximum->indices.count);
            Node *weight = as_weight(f, power, &(Reference){maximum, reads.items[j], term});
            if (weight) return weight;
        }
    }
    return NULL;
}

static Node *pull(Factors *f, Node *term);

static Node *pull_from_product(Factors *f, Node *term) {
    Context *cx = f->chain->cx;
    for (size_t side = term->op == OP_DIV; side < 2; side++) {
        Node *factor = term->args[side];
        if (varies(f, factor) || !is_late(f, factor)) continue;
        /* Taken from under a mask, it would reach the sum even where the mask hides it all. */
        if (f->guard) return NULL;
        nodes_push(cx, term->op == OP_DIV ? &f->divisors : &f->multipliers, factor);
        return pull(f, term->args[!side]);
    }
    if (term->op == OP_DIV && is_late(f, term->args[1])) return NULL;
    Node *left = pull(f, term->args[0]);
    Node *right = left ? pull(f, term->args[1]) : NULL;
    return right ? IR(cx, term->op, left, right) : NULL;
}

/* The term without its late factors, or null. */
static Node *pull(Factors *f, Node *term) {
    Context *cx = f->chain->cx;
    if (!is_late(f, term)) return term;
    if (term->op == OP_MUL || term->op == OP_DIV) return pull_from_product(f, term);
    if (term->op == OP_EXP || term->op == OP_EXP2) return pull_from_power(f, term);
    if (term->op == OP_NEG) {
        Node *inner = pull(f, term->args[0]);
        return inner ? IR(cx, OP_NEG, inner) : NULL;
    }
    if (term->op != OP_SELECT || is_late(f, term->args[0]) || !is_zero(term->args[2])) return NULL;
    Node *outer_guard = f->guard;
    f->guard = term->args[0];
    Node *inner = pull(f, term->args[1]);
    f->guard = outer_guard;
    return inner ? IR(cx, OP_SELECT, term->args[0], inner, term->args[2]) : NULL;
}

/* If the divisor is just a sum of weights times exp(m - m), gives that product; else null. */
static Node *as_weight_sum(const Factors *f, Node *divisor) {
    Context *cx = f->chain->cx;
    Node *product = divisor->op == OP_SELECT ? divisor->args[1] : divisor;
    if (product->op != OP_MUL || product->args[0]->op != OP_AT) return NULL;
    const Node *read = product->args[0];
    const Node *power = product->args[1];
    const Node *gap = power->op == OP_EXP ? power->args[0] : power;
    if (gap == power || gap->op != OP_SUB || gap->args[0] != gap->args[1]) return NULL;
    for (size_t i = 0; i < f->chain->totals.count; i++) {
        const Total *total = f->chain->totals.items[i];
        if (total->tensor == read->args[0] && total->decays.count &&
            divisor == ir_substitute(cx, total->value, total->indices.items, read->args + 1,
                                     total->indices.count))
            return product;
    }
    return NULL;
}

/* exp(m - m) is 1, or NaN for a row that is all -inf. Where it stands above and below the line,
 * that row gives 0 / 0 without it. */
static void cancel_unit_factors(Factors *f) {
    for (size_t i = 0; i < f->divisors.count; i++) {
        const Node *product = as_weight_sum(f, f->divisors.items[i]);
        for (size_t j = 0; product && j < f->multipliers.count; j++) {
            if (f->multipliers.items[j] != product->args[1]) continue;
            f->multipliers.items[j] = f->multipliers.items[--f->multipliers.count];
            f->divisors.items[i] = product->args[0];
            break;
        }
    }
}

/* Inside a loop over rows 0..n, n is not 0. */
static bool has_terms(Context *cx, const Total *total, Node *length) {
    Nodes around = ir_free_variables(cx, total->reduction);
    for (size_t i = 0; i < around.count; i++)
        if (is_loop_variable(around.items[i]) &&
            index_proves_le(cx, ir_index(cx, 0), around.items[i]) &&
            index_proves_lt(cx, around.items[i], length))
            return true;
    return index_proves_lt(cx, ir_index(cx, 0), length);
}

bool rescale_total(Chain *chain, Total *total, Node *term) {
    Context *cx = chain->cx;
    Factors f = {.chain = chain, .total = total};
    Element element = element_of(term);
    bool is_float_sum = total->reduction->value.i == OP_ADD && element_is_float(element);
    total->term = is_float_sum ? pull(&f, term) : term;
    if (!total->term || is_late(&f, total->term)) return false;
    if (total->reduction->value.i == OP_MAX) total->gap = ir_variable(cx, "gap", term->type);

    cancel_unit_factors(&f);
    Node *value = ir_at(cx, total->tensor, total->indices.items);
    for (size_t i = 0; i < f.multipliers.count; i++)
        value = IR(cx, OP_MUL, value, f.multipliers.items[i]);
    for (size_t i = 0; i < f.divisors.count; i++)
        value = IR(cx, OP_DIV, value, f.divisors.items[i]);
    Node *length = range_end(chain->index);
    /* An empty sum is 0, whatever its factors would have been. */
    if (value->op != OP_AT && !has_terms(cx, total, length)) {
        Node *is_long = IR(cx, OP_GT, length, ir_index(cx, 0));
        value = IR(cx, OP_SELECT, is_long, value, ir_number(cx, element, 0));
    }
    total->value = value;
    return true;
}
