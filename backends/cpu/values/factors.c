#include "backends/cpu/values/factors.h"

#include "backends/cpu/values/dots.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* A product's factors, in two groups. A group without any is null. */
typedef struct {
    Node *outside, *inside;
} Factors;

static Node *times(Context *cx, Node *a, Node *b) {
    return a && b ? IR(cx, OP_MUL, a, b) : a ? a : b;
}

/* Those go inside that hold a reduction, or that use one of `indices`. */
static Factors part_factors(Context *cx, Node *term, Nodes indices, int levels) {
    bool is_inside = ir_mentions_any(cx, term, indices) || ir_contains(cx, term, OP_REDUCE);
    if (!is_inside) return (Factors){.outside = term};
    if (term->op != OP_MUL || !levels) return (Factors){.inside = term};
    Factors a = part_factors(cx, term->args[0], indices, levels - 1);
    Factors b = part_factors(cx, term->args[1], indices, levels - 1);
    Node *outside = times(cx, a.outside, b.outside);
    return (Factors){outside, times(cx, a.inside, b.inside)};
}

/* A factor may leave a sum only if that has terms: else it might not be finite, or in range. */
static bool have_values(Nodes indices) {
    for (size_t i = 0; i < indices.count; i++) {
        const Node *end = range_end(indices.items[i]);
        if (end->op != OP_CONSTANT || end->value.i < 1) return false;
    }
    return true;
}

bool match_scaled(Context *cx, Node *reduction, Scaled *scaled) {
    enum { LEVELS = 4 };
    Nodes all = ir_indices(cx, reduction);
    Nodes inner = {.items = all.items + 1, .count = all.count - 1};
    Op combine = (Op)reduction->value.i;
    Factors factors = {.inside = ir_last(reduction)};
    if (combine == OP_ADD && have_values(inner)) {
        Factors parted = part_factors(cx, factors.inside, inner, LEVELS);
        if (parted.inside) factors = parted;
    }
    scaled->scale = factors.outside;
    scaled->inner = inner.count ? ir_reduce(cx, combine, inner.items, inner.count, factors.inside)
                                : factors.inside;
    /* Such a sum, and each part of it, is exact in every type that sums are done in. */
    if (scaled->inner->op == OP_CAST && is_dot_block(cx, scaled->inner->args[1]))
        scaled->inner = scaled->inner->args[1];
    return scaled->inner->op == OP_REDUCE && scaled->inner->value.i == combine;
}

/* What a subscript divides `depth` by, in one step or several; or 0. */
static int64_t divisor_of(const Node *subscript, const Node *depth) {
    enum { LARGEST = 4096 };
    if (subscript == depth) return 1;
    if (subscript->op != OP_DIV || subscript->args[1]->op != OP_CONSTANT) return 0;
    int64_t last = subscript->args[1]->value.i;
    int64_t divisor =
        last > 0 && last <= LARGEST ? last * divisor_of(subscript->args[0], depth) : 0;
    return divisor <= LARGEST ? divisor : 0;
}

int64_t scaled_run_length(Context *cx, Node *term, Node *depth) {
    Nodes reads = accesses_of(cx, term, NULL);
    int64_t longest = 0;
    for (size_t i = 0; i < reads.count; i++) {
        for (size_t axis = 1; axis < reads.items[i]->count; axis++) {
            int64_t length = divisor_of(reads.items[i]->args[axis], depth);
            if (length > longest) longest = length;
        }
    }
    return longest;
}
