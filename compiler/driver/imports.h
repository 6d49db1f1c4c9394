/* imports.h: finding and reading the files that a program imports. */
#ifndef TLC_DRIVER_IMPORTS_H
#define TLC_DRIVER_IMPORTS_H

#include "compiler/driver/driver.h"

enum { MAX_SOURCE_BYTES = 64 << 20 };

/* Parses a source and all that it imports, as one program that needs no file any more. Each
 * `import` gets its file's number, from 0 for this source, and the first of them that file's text.
 * The paths that were read go to Options.imported. */
Node *parse_with_imports(Driver *d, const Source *source);

#endif
