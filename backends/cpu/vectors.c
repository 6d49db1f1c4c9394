#include "backends/cpu/vectors.h"

Node *as_vector(Context *cx, Node *value, int64_t width) {
    return lanes_of(value) ? value
                           : ir_make(cx, (Head){.op = OP_SPLAT, .integer = width}, &value, 1);
}

Node *spread_like(Context *cx, Node *scalar, const Node *like) {
    return lanes_of(like) ? as_vector(cx, scalar, lanes_of(like)) : scalar;
}

Node *ir_bitcast(Context *cx, Element element, Node *value) {
    return IR(cx, OP_BITCAST, type_scalar(cx, element), value);
}

Node *with_number(Context *cx, Op op, Node *value, double number) {
    return IR(cx, op, value, spread_like(cx, ir_number(cx, element_of(value), number), value));
}

Node *lane_of(Context *cx, Node *vector, int64_t lane) {
    return ir_make(cx, (Head){.op = OP_LANE, .integer = lane}, &vector, 1);
}

Node *shuffled(Context *cx, Node *a, Node *b, const int64_t *picks, int64_t count) {
    Nodes operands = {0};
    nodes_append(cx, &operands, IR_ARGS(a, b));
    for (int64_t lane = 0; lane < count; lane++)
        nodes_push(cx, &operands, ir_index(cx, picks[lane]));
    return ir_list(cx, OP_SHUFFLE, operands);
}

/* One side of a pair of vectors, once its blocks off the diagonal have traded places; or, if it
 * `zips`, one side of each four lanes, interleaved. */
static Node *turned(Context *cx, Node *const pair[2], int64_t block, int64_t side, bool zips) {
    int64_t width = lanes_of(pair[0]);
    int64_t picks[MOST_LANES];
    for (int64_t lane = 0; lane < width; lane++) {
        picks[lane] = side * block + (lane & block ? width + lane - block : lane);
        if (zips) picks[lane] = lane % 2 * width + lane / 4 * 4 + 2 * side + lane % 4 / 2;
    }
    return shuffled(cx, pair[0], pair[1], picks, width);
}

/* Blocks trade places at each scale. Single lanes of 32 bits are zipped instead, which machines do
 * in one instruction, and which leaves the middle two of each four rows swapped. */
void transpose_vectors(Context *cx, Nodes vectors, Nodes *out) {
    int64_t width = (int64_t)vectors.count;
    bool zips = width >= 4 && element_bytes(element_of(vectors.items[0])) == 4;
    for (int64_t block = 1; block < width; block *= 2) {
        for (int64_t row = 0; row < width; row++) {
            if (row & block) continue;
            Node *pair[] = {vectors.items[row], vectors.items[row + block]};
            for (int64_t side = 0; side < 2; side++)
                vectors.items[row + side * block] =
                    ir_let(cx, out, "turned", turned(cx, pair, block, side, zips && block == 1));
        }
    }
    for (int64_t row = 1; zips && row < width; row += 4) {
        Node *second = vectors.items[row];
        vectors.items[row] = vectors.items[row + 1];
        vectors.items[row + 1] = second;
    }
}
