/* split.c: cut a long reduction down to one number into parts, which can run side by side.
 *   before: (let total (reduce add (over i 0 N) (at x i)))
 *   after:  (let parts (map (over p 0 COUNT) (reduce add (over i 0 LENGTH) (at x (add START i)))))
 *           (let total (reduce add (over p 0 COUNT) (at parts p)))
 * The sizes alone fix the parts, so the result does not depend on the number of threads. Reductions
 * of one tensor get the same parts, so `group` can then take them in one pass. */
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rules.h"

/* A part fills this many of a group's tiles. */
enum { TILES_PER_PART = 4 };

typedef struct {
    Context *cx;
    int64_t part_terms;
    bool in_parallel;
} Splitter;

/* The number of terms for each value of the first index, or null if that varies. */
static Node *terms_per_row(Context *cx, Nodes indices) {
    Node *terms = ir_index(cx, 1);
    for (size_t i = 1; i < indices.count; i++) {
        if (ir_mentions_any(cx, range_end(indices.items[i]), indices)) return NULL;
        terms = index_mul(cx, terms, index_max(cx, range_end(indices.items[i]), ir_index(cx, 0)));
    }
    return terms;
}

static Node *split_reduction(const Splitter *s, Node *reduction, Nodes *out) {
    Context *cx = s->cx;
    Nodes indices = ir_indices(cx, reduction);
    Node *first = indices.items[0];
    Node *rows = index_max(cx, range_end(first), ir_index(cx, 0));
    Node *terms = terms_per_row(cx, indices);
    Node *part_terms = ir_index(cx, s->part_terms);
    Op combine = (Op)reduction->value.i;
    /* A product of floats may not be reordered. */
    if (!terms || combine == OP_MUL || index_follows_data(cx, index_mul(cx, rows, terms)) ||
        index_proves_le(cx, index_mul(cx, rows, terms), index_scale(cx, part_terms, 2)))
        return reduction;
    Node *one = ir_index(cx, 1);
    Node *step = index_max(cx, index_div(cx, part_terms, index_max(cx, terms, one)), one);
    Node *part = ir_index_variable(cx, "part", index_ceil_div(cx, rows, step));
    Node *start = index_mul(cx, part, step);
    indices.items[0] =
        ir_index_variable(cx, first->text, index_min(cx, step, index_sub(cx, rows, start)));
    Node *term = ir_replace(cx, ir_last(reduction), first, index_add(cx, start, indices.items[0]));
    Node *sums = ir_map(cx, &part, 1, ir_reduce(cx, combine, indices.items, indices.count, term));
    Node *parts = ir_let(cx, out, "parts", sums);
    EXPLAIN(cx, cx->here, RULE_SPLIT,
            "split a reduction into parts of about %d terms, which run in parallel",
            (int)s->part_terms);
    part = ir_index_variable(cx, "part", range_end(part));
    return ir_reduce(cx, combine, &part, 1, ir_at(cx, parts, &part));
}

/* The one element of a scalar, or of a map or an update with sizes of 1; else null. */
static Node *only_element(Context *cx, Node *value) {
    if (value->op == OP_UPDATE) value = value->args[2];
    if (!is_tensor(value)) return value;
    bool is_single = value->op == OP_MAP && is_integer_constant(index_element_count(cx, value), 1);
    return is_single ? ir_last(value) : NULL;
}

static Node *split_let(Rewriter *r, Node *node) {
    Splitter *s = r->state;
    Context *cx = s->cx;
    if (node->op == OP_PARALLEL && !s->in_parallel) {
        s->in_parallel = true;
        node = rewrite_operands(r, node);
        s->in_parallel = false;
        return node;
    }
    if (node->op != OP_LET || s->in_parallel || !only_element(cx, node->args[1])) return NULL;
    Node *value = rewrite(r, node->args[1]);
    Node *element = only_element(cx, value);
    if (reduces_under_branch(cx, element)) return NULL;
    Nodes units = is_tensor(value) ? ir_indices(cx, value->op == OP_MAP ? value : value->args[2])
                                   : (Nodes){0};
    Nodes reductions = ir_collect(cx, element, OP_REDUCE);
    Nodes out = {0};
    for (size_t i = 0; i < reductions.count; i++) {
        Node *alone = reductions.items[i];
        for (size_t j = 0; j < units.count; j++)
            alone = ir_replace(cx, alone, units.items[j], ir_index(cx, 0));
        value = ir_replace(cx, value, reductions.items[i], split_reduction(s, alone, &out));
    }
    nodes_push(cx, &out, rewrite_let(r, node, value));
    return ir_block(cx, out);
}

Node *split(Context *cx, Node *function, const FusionCosts *costs) {
    Splitter s = {.cx = cx, .part_terms = TILES_PER_PART * costs->tile_elements};
    return rewrite(&(Rewriter){.cx = cx, .before = split_let, .state = &s}, function);
}
