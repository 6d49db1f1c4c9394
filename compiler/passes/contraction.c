#include "compiler/passes/contraction.h"

#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

static Node *last_used_only_by(Context *cx, Nodes indices, Node *side, Node *other) {
    for (size_t i = indices.count; i-- > 0;)
        if (ir_mentions(cx, side, indices.items[i]) && !ir_mentions(cx, other, indices.items[i]))
            return indices.items[i];
    return NULL;
}

static size_t position_in(Nodes indices, const Node *index) {
    for (size_t i = 0; i < indices.count; i++)
        if (indices.items[i] == index) return i + 1;
    return 0;
}

static void assign_sides(Context *cx, Nodes indices, Node *a, Node *b, Contraction *contraction) {
    Node *only_a = last_used_only_by(cx, indices, a, b);
    Node *only_b = last_used_only_by(cx, indices, b, a);
    bool swapped = position_in(indices, only_a) > position_in(indices, only_b);
    contraction->left = swapped ? b : a;
    contraction->right = swapped ? a : b;
    contraction->row = swapped ? only_b : only_a;
    contraction->column = swapped ? only_a : only_b;
}

static void gather_factors(Context *cx, Node *term, Nodes *factors) {
    enum { MOST_FACTORS = 16 };
    if (term->op == OP_MUL && factors->count < MOST_FACTORS) {
        gather_factors(cx, term->args[0], factors);
        gather_factors(cx, term->args[1], factors);
    } else if (term->op == OP_NEG && element_is_float(element_of(term))) {
        gather_factors(cx, term->args[0], factors);
        nodes_push(cx, factors, ir_number(cx, element_of(term), -1));
    } else if (term->op == OP_DIV && element_is_float(element_of(term)) &&
               term->args[0]->op == OP_MUL) {
        gather_factors(cx, term->args[0], factors);
        nodes_push(cx, factors, IR(cx, OP_DIV, ir_number(cx, element_of(term), 1), term->args[1]));
    } else {
        nodes_push(cx, factors, term);
    }
}

void part_by_index(Context *cx, Node *term, const Node *index, Node *sides[2]) {
    Nodes factors = {0};
    gather_factors(cx, term, &factors);
    sides[0] = sides[1] = NULL;
    for (size_t i = 0; i < factors.count; i++) {
        Node **side = &sides[ir_mentions(cx, factors.items[i], index)];
        *side = *side ? IR(cx, OP_MUL, *side, factors.items[i]) : factors.items[i];
    }
}

/* In a[m, k] * b[k, n] * s[k], or in the same over s[k], the last operator does not part the rows
 * from the columns. Gives whether another grouping does. */
static bool regroup(Context *cx, Node *term, Nodes indices, Contraction *contraction) {
    for (size_t column = indices.count; column-- > 0;) {
        Node *sides[2];
        part_by_index(cx, term, indices.items[column], sides);
        if (sides[0] && sides[1] && last_used_only_by(cx, indices, sides[0], sides[1])) {
            assign_sides(cx, indices, sides[0], sides[1], contraction);
            return true;
        }
    }
    return false;
}

bool match_contraction(Context *cx, Node *reduction, Nodes indices, Contraction *contraction) {
    Node *term = ir_last(reduction);
    if (reduction->op != OP_REDUCE || reduction->value.i != OP_ADD) return false;
    Nodes depth = ir_indices(cx, reduction);
    for (size_t i = 0; i < depth.count; i++) {
        Node *end = range_end(depth.items[i]);
        if (ir_mentions_any(cx, end, depth)) return false;
        /* What the range depends on can only be a batch axis. */
        Nodes free = {0};
        for (size_t j = 0; j < indices.count; j++)
            if (!ir_mentions(cx, end, indices.items[j])) nodes_push(cx, &free, indices.items[j]);
        if (free.count < indices.count && free.count < 2) return false;
        indices = free;
    }
    contraction->depth = depth;
    if (term->op != OP_MUL) return regroup(cx, term, indices, contraction);
    assign_sides(cx, indices, term->args[0], term->args[1], contraction);
    if (!contraction->row) regroup(cx, term, indices, contraction);
    return true;
}
