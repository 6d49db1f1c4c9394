/* reuse.h: computes a formula once, however often it is written. */
#ifndef TLC_PASSES_REUSE_H
#define TLC_PASSES_REUSE_H

#include "compiler/ir/ir.h"

/* Replaces a map by an earlier one of its block that differs only in the names of its indices. */
Node *reuse_maps(Context *cx, Node *function);

#endif
