/* pad.c: compute works on whole blocks.
 *   before: (map (over i 0 (min 64 (sub 700 m))) ...)
 *   after:  (map (over i 0 64) ...)
 * The schedule has already masked the padding out of every reduction, and the writer leaves it. */
#include "backends/tensix/place/schedule.h"

static Node *pad_indices(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    if (node->op == OP_AT) {
        Node *at = rewrite_operands(r, node);
        bool has_moved = false;
        for (size_t i = 1; i < at->count; i++) has_moved |= at->args[i] != node->args[i];
        return has_moved ? guard_reads(cx, at) : at;
    }
    for (size_t i = 0; (node->op == OP_MAP || node->op == OP_REDUCE) && i + 1 < node->count; i++) {
        Node *index = node->args[i]->args[0];
        if (range_end(index)->op == OP_CONSTANT || map_get(&r->done, index)) continue;
        int64_t size = extent_bound(cx, index);
        map_put(cx, &r->done, index,
                ir_index_variable(cx, index->text, ir_index(cx, size ? size : 1)));
    }
    return NULL;
}

Node *padded(Context *cx, Node *block) {
    return rewrite(&(Rewriter){.cx = cx, .before = pad_indices}, block);
}
