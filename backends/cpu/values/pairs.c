#include "backends/cpu/values/pairs.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/vectors.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

enum { HALF_BITS = 16 };

int64_t gain_by_pairs(Context *cx, Node *expression, Node *index, int64_t sharers) {
    if (ir_contains(cx, expression, OP_REDUCE) || !reads_in_order(cx, expression, index)) return -1;
    Nodes reads = accesses_of(cx, expression, NULL);
    int64_t gain = 0;
    int64_t shuffles = 0;
    for (size_t i = 0; i < reads.count; i++) {
        Element element = element_of(reads.items[i]);
        if (!ir_mentions(cx, reads.items[i], index)) continue;
        if (element != TYPE_BF16 && element != TYPE_F32) return -1;
        gain += element == TYPE_BF16;
        shuffles += element == TYPE_F32;
    }
    return gain - (sharers > 1 && shuffles == 1 ? 0 : 2 * shuffles);
}

static Node *twice_as_long(Context *cx, const Node *load) {
    Node *type = type_vector(cx, element_of(load), 2 * lanes_of(load));
    return IR(cx, OP_LOAD, type, load->args[1], load->args[2]);
}

static Node *take_alternate(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    bool is_odd = *(const bool *)r->state;
    if (!node->type || !lanes_of(node)) return node;
    if (node->op == OP_CAST && element_of(node) == TYPE_F32 && node->args[1]->op == OP_LOAD &&
        element_of(node->args[1]) == TYPE_BF16) {
        Node *words = IR(cx, OP_WORDS, ir_bitcast(cx, TYPE_U16, twice_as_long(cx, node->args[1])));
        words = ir_bitcast(cx, TYPE_U32, words);
        return ir_bitcast(cx, TYPE_F32,
                          is_odd ? with_number(cx, OP_AND, words, UINT32_MAX << HALF_BITS)
                                 : with_number(cx, OP_SHL, words, HALF_BITS));
    }
    if (node->op != OP_LOAD) return NULL;
    int64_t picks[MOST_LANES];
    for (int64_t lane = 0; lane < lanes_of(node); lane++) picks[lane] = 2 * lane + is_odd;
    Node *next = IR(cx, OP_ADD, node->args[2], ir_index(cx, lanes_of(node)));
    next = IR(cx, OP_LOAD, node->type, node->args[1], next);
    return shuffled(cx, node, next, picks, lanes_of(node));
}

void part_into_pairs(Context *cx, Node *vectors[2]) {
    Node *first = vectors[0];
    for (size_t i = 0; i < 2; i++)
        vectors[i] =
            rewrite(&(Rewriter){.cx = cx, .before = take_alternate, .state = &(bool){i}}, first);
}

Node *joined_pairs(Context *cx, Node *const vectors[2]) {
    Node *bits[2];
    for (size_t i = 0; i < 2; i++)
        bits[i] = ir_cast(cx, TYPE_U32, ir_bitcast(cx, TYPE_U16, vectors[i]));
    Node *words = IR(cx, OP_OR, bits[0], with_number(cx, OP_SHL, bits[1], HALF_BITS));
    return ir_bitcast(cx, TYPE_BF16, IR(cx, OP_HALVES, ir_bitcast(cx, TYPE_I32, words)));
}
