#include "backends/tensix/frame.h"

#include "backends/tensix/passes.h"
#include "compiler/passes/contraction.h"

bool uses_index(Context *cx, Node *value, const Node *index) {
    return index && ir_mentions(cx, value, index);
}

bool uses_frame(Context *cx, Node *value, Frame frame) {
    return uses_index(cx, value, frame.row) || uses_index(cx, value, frame.column);
}

/* Tries the two factors in both orders. */
static bool arrange(Context *cx, Node *a, Node *b, Frame frame, Node **left, Node **right) {
    for (int swapped = 0; swapped < 2; swapped++) {
        *left = swapped ? b : a;
        *right = swapped ? a : b;
        if (!uses_index(cx, *left, frame.column) && !uses_index(cx, *right, frame.row)) return true;
    }
    return false;
}

bool factor_sum(Context *cx, Node *sum, Frame frame, Node **left, Node **right) {
    Nodes indices = {0};
    if (frame.row) nodes_push(cx, &indices, frame.row);
    if (frame.column) nodes_push(cx, &indices, frame.column);
    Contraction product;
    if (match_contraction(cx, sum, indices, &product) &&
        arrange(cx, product.left, product.right, frame, left, right))
        return true;
    Node *term = ir_last(sum);
    if (term->op == OP_MUL && arrange(cx, term->args[0], term->args[1], frame, left, right))
        return true;
    return arrange(cx, term, ir_number(cx, element_of(term), 1), frame, left, right);
}

Frame frame_of_map(Context *cx, Node *map) {
    Nodes indices = ir_indices(cx, map);
    Frame frame = {indices.count > 1 ? indices.items[indices.count - 2] : NULL,
                   indices.items[indices.count - 1]};
    Nodes sums = ir_collect(cx, ir_last(map), OP_REDUCE);
    for (size_t i = 0; i < sums.count; i++) {
        Node *left = NULL;
        Node *right = NULL;
        if (!factor_sum(cx, sums.items[i], frame, &left, &right)) frame.row = NULL;
    }
    return frame;
}
