/* describe.h: --emit json, which tells a binding how to call a program's entry points. */
#ifndef TLC_DESCRIBE_H
#define TLC_DESCRIBE_H

#include "compiler/driver/driver.h"

void describe_module(Driver *d, Node *module, Text *out);

#endif
