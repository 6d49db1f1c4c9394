/* select.h: applies -e and -D to typed modules. `names` gathers what -D could have fixed. */
#ifndef TLC_SELECT_H
#define TLC_SELECT_H

#include "compiler/driver/driver.h"

/* Keeps the functions that the command wants. */
bool select_entries(Driver *d, const char *path, Node **module, Strings *names);
/* For IR that is past the checker, which applies -D to source. */
bool select_sizes(Driver *d, Node **module);

void select_note_declarations(Driver *d, const Node *parsed, Strings *names);
bool select_used_all_defines(Driver *d, Strings names);

#endif
