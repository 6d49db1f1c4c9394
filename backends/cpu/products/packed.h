/* packed.h: the plan of one packed product, which the writers of its loops share. */
#ifndef TLC_CPU_PACKED_H
#define TLC_CPU_PACKED_H

#include "backends/cpu/products/words.h"
#include "compiler/ir/algebra.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    Product *product;
    Blocking blocking;
    Node *row, *column, *depth; /* the indices that the operands use */
    Node *left_ahead;           /* roughly the left operand, with no division, for prefetching */
    Node *left_by_axes; /* before its rows were joined, and its depths too if it has windows */
    bool has_windows;
    Node *taps; /* how many terms there are to each step of the first index of depth */
    Node *sums, *panels, *strip; /* buffers; none for an operand that is read where it is */
    bool is_prepacked, is_one_block, is_turned;
    bool waits_for_memory; /* so its blocks are shallow, and each fetches the next */
    Node *block_depth;
    Node *panel_count; /* of each sibling */
    Node *keeps_rows;  /* 1 if each strip has its own rows of sums, else 0 */
    Run block, band;
    WordForm words;
    Node *excess;                         /* of each row of the strip, if the words flip */
    Node *left_exponent, *right_exponent; /* the least in the strip and the panels, of bf16s */
} Packed;

static inline Node *constant(const Packed *p, int64_t value) { return ir_index(p->cx, value); }

static inline bool has_words(const Packed *p) { return p->words.terms > 1; }
static inline bool has_bf16_words(const Packed *p) {
    return has_words(p) && p->words.dot == OP_DOT_BF16;
}

static inline Node *in_last_block(const Packed *p, Node *statements) {
    if (p->is_one_block) return statements;
    Node *past_block = index_add(p->cx, p->block.first, index_offset(p->cx, p->block_depth, 1));
    return ir_if_less(p->cx, range_end(p->depth), past_block, statements);
}

/* Rows past the edge repeat the last one. */
static inline Node *row_in_strip(const Packed *p, Node *first_row, Node *i) {
    Node *last = index_offset(p->cx, range_end(p->row), -1);
    return index_min(p->cx, index_add(p->cx, first_row, i), last);
}

/* The row of sums for a row of the strip. */
static inline Node *sums_row(const Packed *p, Node *first_row, Node *i) {
    return index_add(p->cx, index_mul(p->cx, p->keeps_rows, first_row), i);
}

/* In the columns of its own sibling. */
static inline Node *first_column(const Packed *p, Node *panel) {
    if (p->product->rights.count > 1)
        panel = index_mod(p->cx, panel, index_max(p->cx, p->panel_count, constant(p, 1)));
    return index_scale(p->cx, panel, p->blocking.kernel.columns);
}

/* kernel.c: the statement that adds a strip times a panel to the sums. What is the same for every
 * panel goes to `before`. */
Node *multiply_panel(const Packed *p, Node *first_row, Node *panel, Nodes *before);
/* fetch.c: appends the prefetches that go before it. `finished` may be null. */
void prefetch_for_kernel(const Packed *p, Node *first_row, Node *panel, const Region *finished,
                         Nodes *out);

#endif
