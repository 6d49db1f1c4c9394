/* analysis.h: questions about tensors and loops that several passes ask. */
#ifndef TLC_ANALYSIS_H
#define TLC_ANALYSIS_H

#include "compiler/ir/ir.h"

/* Each distinct `at` of this tensor, or of any if it is null. */
Nodes accesses_of(Context *cx, Node *root, const Node *tensor);
/* The position that each element of an update's or a write's map goes to. */
Nodes written_position(Context *cx, const Node *origin, const Node *map);
/* Whether the map reads the tensor nowhere but at the element that it is replacing. */
bool reads_only_in_place(Context *cx, Node *tensor, const Node *origin, Node *map);
bool mentioned_from(Context *cx, const Node *block, size_t first, const Node *variable);
/* Whether the statement could reuse the storage of a tensor that `reader` reads. */
bool overwrites_input(Context *cx, const Node *statement, Node *reader);
/* Of sizes and loop indices alone. The algebra trusts scalar parameters not to overflow, which a
 * check on them must not. */
bool is_made_of_sizes(Context *cx, Node *node);
/* What a reduction gives for no terms. */
Node *identity_of(Context *cx, const Node *reduction);
/* Whether a loop steps by more than 1. */
bool has_spans(Context *cx, const Node *loop);

/* A rough count of the instructions for one element, apart from loads and casts. A reduction counts
 * as one term. */
int64_t arithmetic_cost(Context *cx, Node *expression);
/* The same for a map, without what is equal for all of its elements. */
int64_t cost_per_element(Context *cx, Node *map);

/* Such a reduction may not be safe to compute ahead. */
bool reduces_under_branch(Context *cx, Node *element);
/* Whether a statement checks or calls anything, so that it matters beyond its values. */
bool has_effects(Context *cx, Node *statement);
bool is_zero(const Node *value);
bool is_minus_infinity(const Node *value);

/* A map that reads a tensor variable as it is. */
Node *copy_of(Context *cx, Node *tensor);
/* a < b, as a constant where the algebra decides it; and a block that runs only then. */
Node *is_less(Context *cx, Node *a, Node *b);
Node *ir_if_less(Context *cx, Node *a, Node *b, Node *block);
/* The statement with `change` applied to each of its blocks. */
Node *map_blocks(Context *cx, Node *statement, Node *(*change)(void *state, Node *block),
                 void *state);

#endif
