/* builtin.h: the library's primitives. builtin.c has their table. */
#ifndef TLC_LANG_BUILTIN_H
#define TLC_LANG_BUILTIN_H

#include "lang/checker.h"

enum { MAX_BUILTIN_PARAMETERS = 5 };

typedef struct {
    const char *name;
    Op op;
    Value arguments[MAX_BUILTIN_PARAMETERS]; /* VALUE_ANY where one is left out */
} Call;

typedef struct {
    bool has[TL_MAX_RANK];
} AxisSet;

/* builtin.c */
Node *tensor_argument(Checker *c, const Call *call, size_t position);
/* A negative one counts from the end. */
size_t to_axis(Checker *c, Value value, const Node *tensor);
/* One axis, a list of them, or _ for all. */
AxisSet to_axes(Checker *c, Value value, const Node *tensor);
/* The items of a list such as [M, N]. */
Values to_sizes(Checker *c, Value list);

/* layout.c */
Value call_transpose(Checker *c, const Call *call);
Value call_permute(Checker *c, const Call *call);
Value call_move_axis(Checker *c, const Call *call);
Value call_concat(Checker *c, const Call *call);
Value call_pad(Checker *c, const Call *call);

/* reshape.c */
Value call_reshape(Checker *c, const Call *call);
Value call_shape(Checker *c, const Call *call);

/* reduce.c */
Value call_reduce(Checker *c, const Call *call);
Value call_position(Checker *c, const Call *call);
/* Narrow integers are compared as i32, but an empty max or min ends at their own type's limit. */
Node *limit_extreme(Checker *c, Op op, Node *total, Value terms);
/* Where the term is first at its OP_MAX or OP_MIN, in row-major order over `indices`. */
Node *position_of_extreme(Checker *c, Op op, Nodes indices, Node *term);

#endif
