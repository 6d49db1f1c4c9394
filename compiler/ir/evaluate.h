/* evaluate.h: the interpreter's state, and its expressions. interpret.c has the statements. */
#ifndef TLC_EVALUATE_H
#define TLC_EVALUATE_H

#include "compiler/ir/array.h"
#include "compiler/ir/ir.h"

/* What is known of one node: a variable's value, or the last that an expression had. */
typedef struct {
    Scalar scalar;
    Scalar *lanes;
    Array *array;
    uint64_t epoch; /* when, and for which lane, an expression's scalar was computed */
    int64_t lane;
    Nodes *leaves; /* of an elementwise expression of tensors */
    int users;     /* the expressions in progress that have this one as a leaf */
    Watch *watch;  /* of a tensor that a parallel loop carries */
} Slot;

typedef struct {
    Context *cx;
    Slot *slots;    /* by node id */
    uint64_t epoch; /* moves on whenever a variable or memory changes */
    Heap heap;
    const Node *statement;
    Watch *watches;
    int unused_depth;  /* above 0 in an operand that cannot matter, whose reads are no race */
    bool is_in_memory; /* from the buffer level on, where even an empty buffer has an element 0 */
    bool failed;       /* then values are meaningless, and arrays may be null */
} Machine;

void machine_fail(Machine *m, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Passes an array on, failing if it is null for want of memory. */
Array *machine_allocated(Machine *m, Array *array);

/* interpret.c */
void machine_bind(Machine *m, const Node *variable, const tl_tensor *argument);
void machine_forget(Machine *m, const Node *definition);
void machine_forget_block(Machine *m, const Node *block);
void machine_check(Machine *m, const Node *check);

Scalar evaluate_compound(Machine *m, const Node *node, int64_t lane);

/* One lane of a vector, one element of a tensor by position, or a scalar. Most operands are leaves,
 * which are not worth a call. */
static inline Scalar evaluate(Machine *m, const Node *node, int64_t lane) {
    if (node->op == OP_CONSTANT) return node->value;
    if (node->op == OP_VAR && node->type->op == OP_SCALAR) return m->slots[node->id].scalar;
    return evaluate_compound(m, node, lane);
}

static inline int64_t evaluate_index(Machine *m, const Node *node) {
    return evaluate(m, node, 0).i;
}

Shape evaluate_shape(Machine *m, const Node *tensor);
/* A reference for the caller to release. */
Array *evaluate_array(Machine *m, Node *node);

/* Evaluates the origin of an update or a write, and checks its region. */
bool evaluate_origin(Machine *m, const Node *node, int64_t *origin);
/* Stores each element of a map as it is computed. */
void evaluate_map_into(Machine *m, const Node *map, Array *array, const int64_t *origin);
/* The position that one lane of a load or a store touches, or -1 for a lane past its count. */
int64_t evaluate_access(Machine *m, const Node *access, int64_t lane);

#endif
