/* rules.h: the type rules that the operator table names. */
#ifndef TLC_RULES_H
#define TLC_RULES_H

#include "compiler/ir/ir.h"

/* Gives null, after setting a value's node->type, or else what is wrong. A rule may rely on the
 * operands matching the table. */
typedef const char *Rule(Context *cx, Node *node);

/* NOLINTBEGIN(readability-redundant-declaration): many operators share a rule. */
#define OP(id, spelling, kind, attribute, operands, levels, rule) Rule rule_##rule;
#include "compiler/ir/ops.def"
#undef OP
/* NOLINTEND(readability-redundant-declaration) */

#endif
