#include "compiler/base/names.h"

#include <string.h>

typedef struct NameEntry {
    const char *name;
    void *value;
} NameEntry;

uint64_t name_hash(const char *name) {
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
    for (; *name; name++) hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
    return hash;
}

static NameEntry *find(const NameMap *map, const char *name) {
    size_t slot = name_hash(name) & (map->capacity - 1);
    while (map->entries[slot].name && strcmp(map->entries[slot].name, name) != 0)
        slot = (slot + 1) & (map->capacity - 1);
    return &map->entries[slot];
}

void *names_get(const NameMap *map, const char *name) {
    return map->capacity ? find(map, name)->value : NULL;
}

void names_put(Arena *arena, NameMap *map, const char *name, void *value) {
    if (2 * map->count >= map->capacity) {
        NameMap old = *map;
        map->capacity = old.capacity ? 4 * old.capacity : 32;
        map->entries = arena_array(arena, map->capacity, sizeof(NameEntry));
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].name) *find(map, old.entries[i].name) = old.entries[i];
    }
    NameEntry *entry = find(map, name);
    map->count += !entry->name;
    *entry = (NameEntry){name, value};
}
