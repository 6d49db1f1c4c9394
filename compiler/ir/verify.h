/* verify.h: is this well-formed IR of that level? Both give null, or what is wrong. */
#ifndef TLC_VERIFY_H
#define TLC_VERIFY_H

#include "compiler/ir/ir.h"

const char *ir_verify(Context *cx, Node *root, Level level);

/* The operator's place in the level, and its operands against the table. */
const char *ir_verify_operands(Context *cx, Op op, Node *const *args, size_t count, Level level);
/* What the level asks of one node beyond that. */
const char *ir_verify_form(Context *cx, const Node *node, Level level);
/* With `has_fields`, several of them may be joined by dots. */
bool is_identifier(const char *text, bool has_fields);

#endif
