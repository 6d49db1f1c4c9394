/* ops.h: the operator table, and the levels through which a program descends. */
#ifndef TLC_OPS_H
#define TLC_OPS_H

#include <stdbool.h>

typedef enum {
    LEVEL_PARSED = 1 << 0,   /* the syntax tree */
    LEVEL_CHECKED = 1 << 1,  /* typed SSA, with calls inlined and operators on whole tensors */
    LEVEL_NORMAL = 1 << 2,   /* every tensor is a map or an update; tile loops are here too */
    LEVEL_BUFFER = 1 << 3,   /* tensors are memory, written a region at a time */
    LEVEL_VECTOR = 1 << 4,   /* loops of loads and stores */
    LEVEL_MACHINE = 1 << 5,  /* only what a CPU emitter spells; scratch is planned */
    LEVEL_DATAFLOW = 1 << 6, /* Tensix threads and the buffers between them */
    LEVEL_TENSIX = 1 << 7,   /* calls of Metalium's API */
} Level;

const char *level_name(Level level);
bool level_from_name(const char *name, Level *level);

typedef enum {
    KIND_TYPE,
    KIND_VALUE,
    KIND_ELEMENTWISE, /* a value too */
    KIND_STATEMENT,
    KIND_DEFINITION, /* binds its first operand, as `let` also does */
    KIND_PART,       /* any other piece of a larger form */
    KIND_EXPRESSION, /* of a parsed program */
} OpKind;

typedef enum { ATTRIBUTE_NONE, ATTRIBUTE_INTEGER, ATTRIBUTE_TEXT, ATTRIBUTE_OPERATOR } Attribute;

typedef enum {
#define OP(id, ...) OP_##id,
#include "compiler/ir/ops.def"
#undef OP
    OP_COUNT
} Op;

typedef struct {
    const char *spelling;
    OpKind kind;
    Attribute attribute;
    const char *operands;
    unsigned levels;
} OpInfo;

const OpInfo *op_info(Op op);
/* A spelling is unique among the operators of one level. */
bool op_from_spelling(const char *spelling, Level level, Op *op);

#endif
