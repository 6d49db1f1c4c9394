/* expand.h: the parts of legalize. Each takes scalars and vectors alike, and gives legal code. */
#ifndef TLC_CPU_EXPAND_H
#define TLC_CPU_EXPAND_H

#include "backends/cpu/machine.h"

/* expand.c */
Node *expand_division(Context *cx, Node *node); /* div or mod of integers */
Node *expand_shift(Context *cx, Node *node);
Node *expand_saturation(Context *cx, Element to, Node *value);
Node *expand_extremum(Context *cx, const CpuMachine *machine, Node *node); /* of floats */
/* From fmod's remainder, which has the dividend's sign, to the one with the divisor's. */
Node *expand_float_modulo(Context *cx, Node *remainder, Node *divisor);

/* rare_calls.c */
bool is_libm_call(const Node *node);
Node *guard_rare_calls(Context *cx, Node *function);

#endif
