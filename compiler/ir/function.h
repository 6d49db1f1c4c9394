/* function.h: a typed function's parts, and what a call does before its body runs. */
#ifndef TLC_FUNCTION_H
#define TLC_FUNCTION_H

#include "compiler/ir/ir.h"
#include "tl_kernel.h"

typedef struct {
    Nodes sizes;      /* variables */
    Nodes parameters; /* (param x) and (ref x) */
    Nodes outputs;    /* (output rank element) */
    Node *body;
} FunctionParts;

FunctionParts function_parts(Context *cx, const Node *function);

/* Parameters, then results, named "result" or "result0", "result1"... */
tl_signature function_signature(Context *cx, const Node *function);

/* The first parameter axis that is `size` alone. Every size of a verified function has one. */
bool function_size_source(const Node *function, const Node *size, size_t *parameter, size_t *axis);

/* What the parameters' types imply, as a block to run before the body and in its scope: a `let` of
 * each size from an `extent`, then a `check` of every other axis. */
Node *function_prologue(Context *cx, Node *function);

/* The function with one of its sizes fixed. */
Node *function_fix_size(Context *cx, Node *function, Node *size, int64_t value);

/* The first call of each C function that a module or a function calls. */
Nodes module_calls(Context *cx, Node *module);

#endif
