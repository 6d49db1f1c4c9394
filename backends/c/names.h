/* names.h: the user's names as C identifiers that clash with nothing. */
#ifndef TLC_C_NAMES_H
#define TLC_C_NAMES_H

#include "compiler/base/names.h"

#include <stdbool.h>

bool c_is_identifier(const char *name);
/* Who has this name in a generated file or a file that includes one, such as "C"; or null. */
const char *c_name_owner(const char *name);

/* The identifiers in scope. Starts as (Names){.arena = arena}. */
typedef struct {
    Arena *arena;
    LIST(struct Name *) declared;
    NameMap known;
} Names;

/* `wish`, or something like it if that is taken. It hides no other name. */
const char *names_declare(Names *names, const char *wish);
/* The same, for a name that outlasts every scope. */
const char *names_declare_global(Names *names, const char *wish);
/* A scope is the names declared between these two calls. */
size_t names_open_scope(const Names *names);
void names_close_scope(Names *names, size_t scope);

#endif
