/* imports.h: finding and reading the files that a program imports. */
#ifndef TLC_DRIVER_IMPORTS_H
#define TLC_DRIVER_IMPORTS_H

#include "compiler/driver/driver.h"
#include "lang/editor.h"

enum { MAX_SOURCE_BYTES = 64 << 20 };

const Source *read_source(Driver *d, const char *path);
/* Parses a source and all that it imports, as one program that needs no file any more. Each
 * `import` gets its file's number, from 0 for this source, and the first of them that file's text.
 * The paths that were read go to Options.imported. */
Node *parse_with_imports(Driver *d, const Source *source);

typedef struct {
    const char *(*unsaved_text)(const void *state, const char *path); /* null to read the file */
    const void *state;
    Damage *damage;
} Editor;

/* The same, but it gives as much of the program as can be made out. */
Node *parse_for_editor(Driver *d, const Source *source, const Editor *editor);

#endif
