/* words.h: narrow operands of a matrix product, several terms of the depth to each 32-bit word, as
 * the dot product instructions take them. */
#ifndef TLC_CPU_WORDS_H
#define TLC_CPU_WORDS_H

#include "backends/cpu/products/product.h"

typedef struct {
    int64_t terms; /* to a word; 1 where the operands are left as they are */
    Op dot;
    bool swaps; /* the instruction takes the right operand first */
    bool flips; /* and needs its bytes signed where they are unsigned, or the reverse */
} WordForm;

WordForm word_form(const Product *p);
/* Makes the joined depth count words, and the operands those words. */
void join_into_words(Product *p, WordForm form);
/* Cuts the copies in these statements before a last word that is not full. */
Node *cut_before_last_word(Context *cx, Node *statements);

/* The sum of the products in two words, in the type of the product's sums. */
Node *word_product(Context *cx, WordForm form, Node *left, Node *right);
/* What a word of the left operand adds to every column if the form flips. */
Node *flipped_excess(Context *cx, WordForm form, Node *left);

/* dot_bf16 takes subnormal numbers for zero. It meets none if this holds of the least exponents in
 * its operands; else `half_of_word`, for 0 and then 1, gives the same terms in the same order. */
Node *least_exponent(Context *cx, Nodes indices, Node *word);
Node *stays_normal(Context *cx, Node *left_exponent, Node *right_exponent);
Node *half_of_word(Context *cx, Node *word, Node *half);

/* If the words for `width` values of `lane` are of neighbouring elements, gives those elements as
 * an expression of `wide`, and their number in a word. Else 0. */
int64_t match_words(Context *cx, Node *word, Node *lane, Node *wide, Node **elements);
/* total + term as one dot product, or null. */
Node *continued_dot(Context *cx, Node *total, Node *term);

#endif
