/* table.h: a hash table from borrowed bytes to numbers, whose size is known before it is filled. */
#ifndef TL_TABLE_H
#define TL_TABLE_H

#include "runtime/text/bytes.h"

/* The owner frees `slots`. */
typedef struct {
    struct tl_table_slot *slots;
    size_t mask;
} tl_table;

bool tl_table_reserve(tl_table *table, size_t count);
/* Replaces the value, if the key is there. */
void tl_table_put(tl_table *table, tl_span key, int32_t value);
/* -1 if the key is not there. */
int32_t tl_table_get(const tl_table *table, tl_span key);

#endif
