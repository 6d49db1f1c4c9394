/* settings.h: the options that shaped a program travel with its IR, so that a dump compiles to the
 * same result whether or not they are given again. */
#ifndef TLC_SETTINGS_H
#define TLC_SETTINGS_H

#include "compiler/driver/driver.h"
#include "compiler/ir/sx.h"

/* Adds the command line's to the program's, and takes its Tensix machine where the command line
 * names none. A -D that contradicts one which has already been applied is an error. */
bool settings_merge(Driver *d, const char *path, Program *program);

/* Checks a parsed program under its settings. */
Node *settings_check(Driver *d, const Program *program);

#endif
