/* rewrite.h: walking the IR, and making changed copies of it. */
#ifndef TLC_REWRITE_H
#define TLC_REWRITE_H

#include "compiler/ir/ir.h"

/* A table from nodes to pointers or counts. An empty one is {0}. */
typedef struct {
    struct NodeMapEntry *entries;
    size_t count, capacity;
    bool is_private; /* it is never copied, so the tables that it outgrows can be used again */
} NodeMap;

/* Empties a private map, and offers its table to others. */
void map_release(Context *cx, NodeMap *map);
void *map_get(const NodeMap *map, const Node *key); /* null if absent */
void map_put(Context *cx, NodeMap *map, const Node *key, void *value);
int64_t map_count(const NodeMap *map, const Node *key);                      /* 0 if absent */
int64_t map_add(Context *cx, NodeMap *map, const Node *key, int64_t amount); /* the new count */

/* Calls `visit` once for each distinct node, parents first, and goes below those for which it
 * returns true. A variable's range and type count as below its definition, not below its uses. */
void ir_walk(Context *cx, Node *root, bool (*visit)(void *state, Node *node), void *state);
bool ir_mentions(Context *cx, Node *root, const Node *variable);
bool ir_mentions_any(Context *cx, Node *root, Nodes variables);
bool ir_contains(Context *cx, Node *root, Op op);
/* Each distinct node with this operator, but for those inside another. */
Nodes ir_collect(Context *cx, Node *root, Op op);
/* The variables that `root` uses and does not define, in order of first use. */
Nodes ir_free_variables(Context *cx, Node *root);

typedef struct Rewriter Rewriter;

/* Rebuilds bottom-up, once for each distinct node. Where a variable's range, value or type changes,
 * its definition gets a new variable and its uses follow. Either hook may be null. */
struct Rewriter {
    Context *cx;
    Node *(*before)(Rewriter *r, Node *node); /* a replacement to take as it is, or null */
    Node *(*after)(Rewriter *r, Node *node);  /* sees the node with its operands rewritten */
    void *state;
    NodeMap done;        /* may be seeded with replacements */
    uint64_t only_below; /* if not 0, skips nodes with none of these bits in `variables` */
};

/* A statement that becomes a block is spliced into the block around it. */
Node *rewrite(Rewriter *r, Node *node);
/* For a `before` hook: the node with its operands rewritten, without the hooks on itself. */
Node *rewrite_operands(Rewriter *r, Node *node);
/* For a `before` hook: the `let` with another value, taken as it is. Its uses follow. */
Node *rewrite_let(Rewriter *r, Node *let, Node *value);

/* Replaces each of `from`, be it a variable or any expression, at once. */
Node *ir_substitute(Context *cx, Node *root, Node *const *from, Node *const *to, size_t count);
Node *ir_replace(Context *cx, Node *root, Node *from, Node *to);
/* A copy with a new variable for each that it defines, which can stand beside the original. */
Node *ir_fresh_copy(Context *cx, Node *root);
/* A map's element at these indices. */
Node *ir_map_element(Context *cx, Node *map, Node *const *indices);

#endif
