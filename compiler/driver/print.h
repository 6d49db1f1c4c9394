/* print.h: tensors for people to read, laid out as NumPy does. */
#ifndef TLC_PRINT_H
#define TLC_PRINT_H

#include "compiler/base/text.h"
#include "tl.h"

/* Prints the name, the type and the value of a row-major tensor, or of a scalar. Of a large tensor
 * it prints the ends of each axis. */
void print_value(Text *out, const char *name, const tl_tensor *tensor);

#endif
