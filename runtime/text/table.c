#include "runtime/text/table.h"

#include <stdlib.h>
#include <string.h>

struct tl_table_slot {
    const char *key;
    uint32_t size;
    int32_t value;
};

bool tl_table_reserve(tl_table *table, size_t count) {
    size_t capacity = 2;
    while (capacity <= count + count / 2) capacity *= 2;
    *table = (tl_table){calloc(capacity, sizeof *table->slots), capacity - 1};
    return table->slots != NULL;
}

static struct tl_table_slot *find(const tl_table *table, tl_span key) {
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (size_t i = 0; i < key.size; i++) hash = (hash ^ (uint8_t)key.data[i]) * 0x100000001b3;
    for (hash ^= hash >> 32;; hash++) {
        struct tl_table_slot *slot = &table->slots[hash & table->mask];
        if (!slot->key || (slot->size == key.size && !memcmp(slot->key, key.data, key.size)))
            return slot;
    }
}

void tl_table_put(tl_table *table, tl_span key, int32_t value) {
    *find(table, key) = (struct tl_table_slot){key.data, (uint32_t)key.size, value};
}

int32_t tl_table_get(const tl_table *table, tl_span key) {
    const struct tl_table_slot *slot = find(table, key);
    return slot->key ? slot->value : -1;
}
