/* externs.h: finding the C functions that a program calls. */
#ifndef TLC_EXTERNS_H
#define TLC_EXTERNS_H

#include "compiler/driver/driver.h"

/* Reports each function that is not in the C library, libm, libtl or what has been loaded. */
bool externs_exist(Driver *d, Node *module);
/* The same, after loading the files of --link into this process, for good. */
bool externs_load(Driver *d, Node *module);

#endif
