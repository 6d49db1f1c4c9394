/* json.h: reads a JSON file against what its reader expects. A mismatch ends the reading, with an
 * error that names the file, the path to the value and the cause. */
#ifndef TL_TENSIX_JSON_H
#define TL_TENSIX_JSON_H

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>

/* Allocations that are released together. */
typedef struct {
    struct PoolBlock *blocks;
} Pool;

/* Zeroed memory, or null. */
void *sim_pool_alloc(Pool *pool, size_t count, size_t size);
void sim_pool_free(Pool *pool);

typedef struct Json Json;

/* Calls `reader` on the file's root. What the functions below return lasts as long as the pool. */
int sim_json_read(const char *path, Pool *pool,
                  void (*reader)(Json *json, const cJSON *root, void *context), void *context);

_Noreturn void sim_json_fail(Json *json, const cJSON *item, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void *sim_json_alloc(Json *json, size_t count, size_t size);
const char *sim_json_print(Json *json, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Requires an object with no other keys than these, which end with null, and none twice. */
void sim_json_keys(Json *json, const cJSON *item, const char *const *keys);
#define JSON_KEYS(json, item, ...) \
    sim_json_keys(json, item, (const char *const[]){__VA_ARGS__, NULL})

const cJSON *sim_json_member(Json *json, const cJSON *object, const char *key);
/* Null if it is missing, which the next three take as an empty list, false and no text. */
const cJSON *sim_json_optional(const cJSON *object, const char *key);
size_t sim_json_length(Json *json, const cJSON *list, size_t limit);
bool sim_json_flag(Json *json, const cJSON *item);
const char *sim_json_text(Json *json, const cJSON *item);

int64_t sim_json_integer(Json *json, const cJSON *item, int64_t low, int64_t high);

/* The position of the item's text in a table whose rows start with their names. */
size_t sim_json_choice(Json *json, const cJSON *item, const void *rows, size_t count, size_t size);
#define JSON_CHOICE(json, item, table) \
    sim_json_choice(json, item, table, sizeof(table) / sizeof((table)[0]), sizeof((table)[0]))

#endif
