/* comments.h: the source's comments, for a header. Each is given as lines of a C block comment that
 * start with a line break, or is empty. */
#ifndef TLC_C_COMMENTS_H
#define TLC_C_COMMENTS_H

#include "compiler/ir/ir.h"

/* The comment that opens the file, if a blank line parts it from what follows. */
const char *c_file_comment(Arena *arena, const Source *source);
/* The comment just above the function, and those above or beside its parameters. */
const char *c_function_comment(Context *cx, const Node *function);

#endif
