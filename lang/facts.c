/* facts.c: what the condition of an `if` or a `while` tells about the indices under it.
 *
 * Each comparison becomes a margin that is not negative. A goal is proved by taking from it a
 * multiple of a margin that cancels one of its atoms: t - k >= 0 proves x[t - k] outright.
 *
 * n + 1 <= N also holds for the largest n. So arithmetic on a variable that may be any i64 is
 * either an unknown, or is trusted for as long as that variable fits an i32. */
#include "compiler/ir/polynomial.h"
#include "lang/flow.h"

/* Products of larger coefficients could wrap, and prove something false. */
enum { LARGEST_COEFFICIENT = 1 << 24, MOST_STEPS = 200, MOST_FACTS_COMBINED = 3 };

typedef struct {
    Checker *c;
    Nodes margins;
    bool is_absurd;
    int steps_left;
    Nodes *trusted; /* null to trust no variable */
} Facts;

/* One side of a comparison, as the proof may see it. */
static Node *comparand(Facts *f, Node *index) {
    if (index->op == OP_VAR && index->count != 1) return index;
    Nodes unbounded = {0};
    add_unbounded(f->c, index, &unbounded);
    for (size_t i = 0; i < unbounded.count; i++)
        if (!f->trusted || map_count(&f->c->ledger->departed, unbounded.items[i]))
            return index_as_unknown(f->c->cx, index);
    if (f->trusted) add_unbounded(f->c, index, f->trusted);
    return index;
}

static bool is_moderate(Context *cx, Node *index) {
    return polynomial_magnitude(polynomial_of(cx, index)) <= LARGEST_COEFFICIENT;
}

/* What is left to prove of `goal` once `margin` has cancelled its term's atom, or null. */
static Node *eliminate(Context *cx, Node *goal, Node *margin, const Term *term) {
    Node *atom = term->atoms[0];
    if (!ir_mentions(cx, goal, atom)) return NULL;
    int64_t scale = term->coefficient < 0 ? -term->coefficient : term->coefficient;
    Node *multiple = index_stride(cx, goal, atom);
    if (multiple) {
        if (term->coefficient < 0) multiple = index_scale(cx, multiple, -1);
        if (!index_proves_le(cx, ir_index(cx, 0), multiple)) return NULL;
    } else {
        multiple = ir_index(cx, 1);
        Nodes quotients = ir_collect(cx, goal, OP_DIV);
        const Node *divisor = quotients.count ? quotients.items[0]->args[1] : multiple;
        bool is_small = divisor->op == OP_CONSTANT && divisor->value.i > 0 &&
                        divisor->value.i <= LARGEST_COEFFICIENT;
        scale = is_small ? divisor->value.i : 1;
    }
    Node *scaled = index_offset(cx, index_scale(cx, goal, scale), scale - 1);
    return index_sub(cx, scaled, index_mul(cx, multiple, margin));
}

/* Whether goal >= 0, with at most `depth` of the margins. */
static bool follows(Facts *f, Node *goal, int depth) {
    Context *cx = f->c->cx;
    if (f->steps_left-- <= 0 || !is_moderate(cx, goal)) return false;
    if (index_proves_le(cx, ir_index(cx, 0), goal)) return true;
    for (size_t i = 0; depth && i < f->margins.count; i++) {
        Node *margin = f->margins.items[i];
        if (index_proves_le(cx, margin, goal)) return true;
        const Polynomial *p = polynomial_of(cx, margin);
        for (size_t k = 0; k < p->count; k++) {
            Node *rest = p->terms[k].degree == 1 ? eliminate(cx, goal, margin, &p->terms[k]) : NULL;
            if (rest && follows(f, rest, depth - 1)) return true;
        }
    }
    return false;
}

/* An integer as the subscript that has its value, or null. */
static Node *as_index(Context *cx, Node *value) {
    Element element = element_of(value);
    if (!element_is_integer(element) || element == TYPE_U64) return NULL;
    if (value->op == OP_CAST && element_is_integer(element_of(value->args[1]))) {
        Element from = element_of(value->args[1]);
        bool keeps_value = element_bytes(from) < element_bytes(element) &&
                           (element_is_signed(element) || !element_is_signed(from));
        if (keeps_value) value = value->args[1];
    }
    return index_sealed(cx, index_simplify(cx, ir_cast(cx, TYPE_I64, value)));
}

static void add_margin(Facts *f, Node *larger, Node *smaller, int64_t gap) {
    Context *cx = f->c->cx;
    nodes_push(cx, &f->margins, index_offset(cx, index_sub(cx, larger, smaller), -gap));
}

static void gather_comparison(Facts *f, const Node *comparison, bool holds) {
    Context *cx = f->c->cx;
    Op op = comparison->op;
    bool is_flipped = op == OP_GT || op == OP_GE;
    Node *a = as_index(cx, comparison->args[is_flipped]);
    Node *b = as_index(cx, comparison->args[!is_flipped]);
    if (!a || !b || !is_moderate(cx, a) || !is_moderate(cx, b)) return;
    a = comparand(f, a);
    b = comparand(f, b);
    bool is_strict = op == OP_LT || op == OP_GT;
    if (op != OP_EQ && op != OP_NE) {
        add_margin(f, holds ? b : a, holds ? a : b, is_strict == holds);
    } else if (holds == (op == OP_EQ)) {
        add_margin(f, a, b, 0);
        add_margin(f, b, a, 0);
    } else if (follows(f, index_sub(cx, a, b), 1)) {
        add_margin(f, a, b, 1);
    } else if (follows(f, index_sub(cx, b, a), 1)) {
        add_margin(f, b, a, 1);
    }
}

static void gather(Facts *f, Node *condition, bool holds) {
    if (f->steps_left-- <= 0) return;
    Op op = condition->op;
    Node *const *args = condition->args;
    Node *meaning = op == OP_VAR ? map_get(&f->c->ledger->meanings, condition) : NULL;
    if (meaning) {
        gather(f, meaning, holds);
    } else if (op == OP_CONSTANT) {
        f->is_absurd |= (condition->value.i != 0) != holds;
    } else if (op == OP_NOT) {
        gather(f, args[0], !holds);
    } else if (op == (holds ? OP_AND : OP_OR)) {
        gather(f, args[0], holds);
        gather(f, args[1], holds);
    } else if (op >= OP_EQ && op <= OP_GE) {
        gather_comparison(f, condition, holds);
    }
    for (size_t side = 1; op == OP_BRANCH && side < 3; side++) {
        if (!is_integer_constant(args[3 - side], !holds)) continue;
        gather(f, args[0], side == 1);
        gather(f, args[side], holds);
    }
}

static bool facts_prove_le(Checker *c, Node *known, Node *a, Node *b, Nodes *trusted) {
    Facts facts = {.c = c, .steps_left = MOST_STEPS, .trusted = trusted};
    gather(&facts, known, true);
    if (facts.is_absurd) return true;
    if (!facts.margins.count || !is_moderate(c->cx, a) || !is_moderate(c->cx, b)) return false;
    a = comparand(&facts, index_simplify(c->cx, a));
    b = comparand(&facts, index_simplify(c->cx, b));
    for (int depth = 1; depth <= MOST_FACTS_COMBINED; depth++) {
        facts.steps_left = MOST_STEPS / 4;
        if (follows(&facts, index_sub(c->cx, b, a), depth)) return true;
    }
    return false;
}

bool proves_le(Checker *c, Node *known, Node *a, Node *b) {
    return index_proves_le(c->cx, a, b) || (known && facts_prove_le(c, known, a, b, NULL));
}

Node *proves_le_unless(Checker *c, Node *known, Node *a, Node *b) {
    Nodes trusted = {0};
    return known && facts_prove_le(c, known, a, b, &trusted) ? any_is_vast(c->cx, trusted) : NULL;
}

Node *negation(Checker *c, Node *condition) {
    return condition->op == OP_NOT ? condition->args[0] : IR(c->cx, OP_NOT, condition);
}

Node *choose(Checker *c, Node *condition, Node *a, Node *b, bool is_lazy) {
    Context *cx = c->cx;
    if (condition->op == OP_NOT) return choose(c, condition->args[0], b, a, is_lazy);
    if (is_lazy && (ir_contains(cx, a, OP_AT) || ir_contains(cx, b, OP_AT)))
        return IR(cx, OP_BRANCH, condition, a, b);
    if (element_of(a) != TYPE_BOOL || a == b) return IR(cx, OP_SELECT, condition, a, b);
    if (is_integer_constant(a, 1)) return IR(cx, OP_OR, condition, b);
    if (is_integer_constant(b, 0)) return IR(cx, OP_AND, condition, a);
    if (a->op == OP_CONSTANT) return IR(cx, OP_AND, negation(c, condition), b);
    if (b->op == OP_CONSTANT) return IR(cx, OP_OR, negation(c, condition), a);
    return IR(cx, OP_SELECT, condition, a, b);
}

static Node *relax_branch(Rewriter *r, Node *node) {
    bool is_safe = node->op == OP_BRANCH && reads_in_range(r->cx, node->args[1]) &&
                   reads_in_range(r->cx, node->args[2]);
    return is_safe ? choose(r->state, node->args[0], node->args[1], node->args[2], false) : node;
}

Node *relax_branches(Checker *c, Node *term) {
    if (c->open || !ir_contains(c->cx, term, OP_BRANCH)) return term;
    return rewrite(&(Rewriter){.cx = c->cx, .after = relax_branch, .state = c}, term);
}
