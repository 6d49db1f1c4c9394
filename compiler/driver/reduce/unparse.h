/* unparse.h: a syntax tree as source again, without its comments. */
#ifndef TLC_UNPARSE_H
#define TLC_UNPARSE_H

#include "compiler/ir/ir.h"

/* The file imports nothing. */
void unparse(const Node *file, Text *out);

#endif
