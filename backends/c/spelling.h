/* spelling.h: the user's text inside C, where it must stay text, and lines that fit. */
#ifndef TLC_C_SPELLING_H
#define TLC_C_SPELLING_H

#include "compiler/base/text.h"

/* With its quotes. */
const char *c_string_literal(Arena *arena, const char *string);
/* Without its delimiters. */
const char *c_comment_text(Arena *arena, const char *string);
/* Appends an indented line of code, broken after commas if it is long. */
void c_add_line(Text *out, int depth, const char *code);

#endif
