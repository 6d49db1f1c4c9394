/* format.h: source in the standard layout. */
#ifndef TLC_LANG_FORMAT_H
#define TLC_LANG_FORMAT_H

#include "compiler/ir/ir.h"

/* Sets the indentation, the spaces and the blank lines, and keeps every token, comment and line
 * break. False after a syntax error. */
bool lang_format(Context *cx, const Source *source, Text *out);
/* With the byte order mark of this file, and with CRLFs if its first line ends in one. */
Text in_convention_of(const char *bytes, Text formatted);

#endif
