/* value.h: what an expression of a parsed program stands for. */
#ifndef TLC_LANG_VALUE_H
#define TLC_LANG_VALUE_H

#include "compiler/ir/ir.h"

/* Holds every i64 and every u64. */
typedef __int128 Wide;

/* An expression of literals, worked out both ways until its context picks one. */
typedef struct {
    Wide integer;
    double real;
    bool is_float;  /* a float literal took part, so only `real` means anything */
    bool overflows; /* `integer` is lost */
    bool is_mask;   /* a ~ took part, so the ones above an unsigned type's width do not count */
} Literal;

typedef enum {
    VALUE_NOTHING, /* from a call without results */
    VALUE_DATA,    /* a scalar or a tensor */
    VALUE_LITERAL,
    VALUE_TYPE,
    VALUE_SPAN,
    VALUE_LIST,
    VALUE_TUPLE,
    VALUE_STRUCT, /* `node` is its declaration, and `items` are its fields */
    VALUE_STRING,
    VALUE_BUFFER, /* `node` is its variable, as for a semaphore */
    VALUE_SEMAPHORE,
    VALUE_ANY, /* _ */
} ValueKind;

typedef struct Value Value;
typedef LIST(Value) Values;

struct Value {
    ValueKind kind;
    Node *node; /* the data, the type, a span's loop index, or a string's syntax */
    union {
        Literal literal;
        Values items;
    };
    const struct Choice *choice; /* if the data is that, in its type without context */
};

/* An if-expression of literals, which like them takes the type that its context asks for. */
typedef struct Choice {
    Node *condition;
    Value sides[2]; /* by the condition's value */
    bool is_lazy;
} Choice;

static inline Value data_value(Node *node) { return (Value){.kind = VALUE_DATA, .node = node}; }

static inline Value literal_value(Literal literal) {
    return (Value){.kind = VALUE_LITERAL, .literal = literal};
}

static inline Value float_literal(double real) {
    return literal_value((Literal){.real = real, .is_float = true});
}

static inline Value integer_literal(Wide integer) {
    return literal_value((Literal){.integer = integer, .real = (double)integer});
}

typedef struct {
    size_t rank;
    Node *sizes[TL_MAX_RANK];
} Shape;

/* One axis of a view of a tensor. */
typedef struct {
    enum { PICK_ONE, PICK_RUN, PICK_NEW } kind;
    Node *start;
    Node *length, *step; /* not for PICK_ONE */
} Pick;

/* A tensor under subscripts: a pick for each of its axes, with any new axes between them. */
typedef LIST(Pick) View;

#endif
