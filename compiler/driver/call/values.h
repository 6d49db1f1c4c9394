/* values.h: turns what a user gives into values of a parameter's type. */
#ifndef TLC_VALUES_H
#define TLC_VALUES_H

#include "compiler/driver/driver.h"

/* False, silently, unless the text is a value that the type can hold. */
bool value_parse(const char *text, Element element, Scalar *value);
/* Allocates `to`. Floats are rounded, but any value out of range is an error in the file `path`. */
bool tensor_convert(Driver *d, const char *path, const char *name, const tl_tensor *from,
                    Element element, tl_tensor *to);
uint64_t random_next(uint64_t *state);
/* The numbers depend on the seed and the name alone, so every target sees the same ones. */
void tensor_fill_random(tl_tensor *tensor, uint64_t seed, const char *name);

#endif
