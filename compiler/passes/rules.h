/* rules.h: the names of the fusion rules, for EXPLAIN. */
#ifndef TLC_PASSES_RULES_H
#define TLC_PASSES_RULES_H

#define RULE(id, name) static const char RULE_##id[] = name;
#include "compiler/passes/rules.def"
#undef RULE

#endif
