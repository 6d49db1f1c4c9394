/* format.h: values as text, and scalars from text. */
#ifndef TL_FORMAT_H
#define TL_FORMAT_H

#include "tl.h"

/* Both lay out a row-major tensor, or a scalar of rank 0, as NumPy does, and give text for free(),
 * or null when out of memory. The second gives whole lines, which start with the name and type. */
char *tl_format(const tl_tensor *tensor);
char *tl_format_named(const char *name, const tl_tensor *tensor);

/* Reads a literal of the language into one element; false if it is none, or does not fit. A string
 * is the text itself. */
bool tl_parse_scalar(const char *text, tl_dtype dtype, void *element);

#endif
