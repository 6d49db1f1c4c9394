/* statements.h: loops and branches of a thread, as lists of statements. */
#ifndef TLC_TENSIX_STATEMENTS_H
#define TLC_TENSIX_STATEMENTS_H

#include "backends/tensix/passes.h"
#include "compiler/passes/analysis.h"

static inline bool is_compound(const Node *statement) {
    return statement->op == OP_FOR || statement->op == OP_PARALLEL || statement->op == OP_IF;
}

/* Appends what takes a statement's place. */
typedef void StatementMapper(void *state, Node *statement, Nodes *out);
Node *map_statements(Context *cx, const Node *block, StatementMapper *mapper, void *state);
/* A loop or an `if` whose blocks have been mapped. It keeps its variables. */
Node *map_inner_statements(Context *cx, Node *compound, StatementMapper *mapper, void *state);

/* These append nothing that has nothing to do. */
void add_if(Context *cx, Nodes *out, Node *condition, Nodes taken, Nodes otherwise);
void add_for(Context *cx, Nodes *out, Node *index, Nodes body);
/* An index from `first` to `end` by 1 for add_for, or `first` itself if that is its only value. */
Node *counter(Context *cx, const char *name, Node *first, Node *end);

/* Gives a `let` to each long scalar expression that a statement would spell more than once. */
Node *name_shared_values(Context *cx, const Node *block);

/* Without the scalar code whose results neither the other statements nor `after` use. */
Nodes without_unused(Context *cx, Nodes statements, Node *after);

#endif
