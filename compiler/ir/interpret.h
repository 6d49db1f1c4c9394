/* interpret.h: runs a function at any level from checked to machine. It uses libm and none of the
 * back ends' lowering, so it is an independent judge of them. */
#ifndef TLC_INTERPRET_H
#define TLC_INTERPRET_H

#include "compiler/ir/ir.h"

/* `arguments` follows function_signature(): row-major tensors of the right element and rank, with
 * rank 0 for a scalar. Results are allocated here, for tl_free, and strings for tl_string_free. A
 * failure is a diagnostic, and leaves no result allocated. *peak_bytes is the most temporary memory
 * that was held. */
bool interpret(Context *cx, Node *function, tl_tensor *arguments, int64_t *peak_bytes);

#endif
