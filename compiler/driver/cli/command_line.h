/* command_line.h: commands as text, for the user to paste into a shell. tlc itself runs none. */
#ifndef TLC_COMMAND_LINE_H
#define TLC_COMMAND_LINE_H

#include "compiler/driver/driver.h"

/* Appends a word, quoted if it needs that, after a space unless it is the first. */
void command_line_add(Text *line, const char *word);
/* `command` on the first of the files, with those options and arguments that it takes. */
const char *command_line_for(Driver *d, const Options *options, Command command);
/* The words of a line, with quotes and backslashes as in a shell. Anything else that a shell would
 * act on is an error. */
bool command_line_split(Driver *d, const char *line, Strings *words);

/* Both change only what command_line_for and option_value see, and for -I the folders too. */
Options options_without(Arena *arena, const Options *options, const char *spelling);
Options options_with_imports_from(Arena *arena, const Options *options, const char *folder);

#endif
