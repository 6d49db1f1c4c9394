/* names.h: a table from strings to pointers. An empty one is {0}; keys must outlive it. */
#ifndef TLC_NAMES_H
#define TLC_NAMES_H

#include "compiler/base/arena.h"

#include <stdint.h>

typedef struct {
    struct NameEntry *entries;
    size_t count, capacity;
} NameMap;

uint64_t name_hash(const char *name);
void *names_get(const NameMap *map, const char *name); /* null if absent */
void names_put(Arena *arena, NameMap *map, const char *name, void *value);

#endif
