/* pattern.h: expressions on tiles, written as text, to match and to make.
 *
 * A pattern is a number, a letter, or (OPERATOR PATTERN...), where bf16 and f16 are the casts to
 * those types. The letters: a, b and c are any tile, and A and B a result of abs; s is a tile full
 * of one scalar; P and Q are tiles in buffers, and p and q such tiles of 16 bits, which the matrix
 * unit reads exactly. Casts to f32 are invisible, and the operands of a commutative operator match
 * in either order. */
#ifndef TLC_TENSIX_PATTERN_H
#define TLC_TENSIX_PATTERN_H

#include "compiler/ir/rewrite.h"

typedef struct {
    Node *of['z' - 'a' + 1];
} Bindings;

static inline Node *bound_to(const Bindings *bindings, char letter) {
    return bindings->of[letter - 'a'];
}

/* The keys of `blocks` are the variables that are blocks of buffers. */
bool pattern_match(const char *pattern, Node *tile, const NodeMap *blocks, Bindings *bindings);
Node *pattern_make(Context *cx, const char *pattern, const Bindings *bindings);

#endif
