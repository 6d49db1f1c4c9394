/* lang.h: the front end. Failures are diagnostics, and give null. */
#ifndef TLC_LANG_H
#define TLC_LANG_H

#include "compiler/ir/ir.h"

enum { MAX_PROGRAM_FILES = 1000 };

/* The parsed level, but for the files that it imports. */
Node *lang_parse(Context *cx, const Source *source);

/* -D NAME=VALUE */
typedef struct {
    const char *name, *value;
    bool used; /* set by the checker if the name is a size, a constant or a type */
} Define;

typedef struct {
    Define *defines;
    size_t define_count;
    const char *entry; /* the one entry point to keep; null keeps all, in the file's order */
    int64_t grid[2];   /* the width and the height of the cores that a kernel may use */
    struct Sightings *sightings; /* if not null, gets the types that are found: see editor.h */
} CheckOptions;

/* A module at the checked level, with a function for each entry point. */
Node *lang_check(Context *cx, Node *parsed, const CheckOptions *options);

/* A function of std/vector_math.tl at the checked level; null, silently, if there is none. */
Node *lang_library_function(Context *cx, const char *name);

#endif
