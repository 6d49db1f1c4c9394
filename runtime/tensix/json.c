#include "runtime/tensix/json.h"

#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/error.h"
#include "runtime/files/json.h"
#include "tl.h"

enum { MAX_FILE_BYTES = 16 << 20, MAX_CAUSE_BYTES = 4096 };

struct PoolBlock {
    struct PoolBlock *next;
    max_align_t data[];
};

struct Json {
    const char *path;
    Pool *pool;
    const cJSON *root;
    int status;
    jmp_buf failed;
};

void *sim_pool_alloc(Pool *pool, size_t count, size_t size) {
    struct PoolBlock *block = calloc(1, sizeof *block + count * size);
    if (!block) return NULL;
    block->next = pool->blocks;
    pool->blocks = block;
    return block->data;
}

void sim_pool_free(Pool *pool) {
    while (pool->blocks) {
        struct PoolBlock *next = pool->blocks->next;
        free(pool->blocks);
        pool->blocks = next;
    }
}

void *sim_json_alloc(Json *json, size_t count, size_t size) {
    void *memory = sim_pool_alloc(json->pool, count, size);
    if (memory) return memory;
    json->status = tl_fail(TL_ERROR_MEMORY, "%s: error: out of memory", json->path);
    longjmp(json->failed, 1);
}

const char *sim_json_print(Json *json, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = sim_json_alloc(json, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

/* The way from `parent` down to `item`, such as ".launches[0].name"; null if there is none. */
static const char *path_to(Json *json, const cJSON *parent, const cJSON *item) {
    if (parent == item) return "";
    size_t index = 0;
    for (const cJSON *child = parent->child; child; child = child->next, index++) {
        const char *rest = path_to(json, child, item);
        if (!rest) continue;
        return child->string ? sim_json_print(json, ".%s%s", child->string, rest)
                             : sim_json_print(json, "[%zu]%s", index, rest);
    }
    return NULL;
}

void sim_json_fail(Json *json, const cJSON *item, const char *format, ...) {
    char cause[MAX_CAUSE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *path = path_to(json, json->root, item);
    const char *place = path && *path ? sim_json_print(json, "%s: ", path + 1) : "";
    json->status = tl_fail(TL_ERROR_FILE, "%s: error: %s%s", json->path, place, cause);
    longjmp(json->failed, 1);
}

static const char *listed(Json *json, const char *list, const char *name) {
    return sim_json_print(json, "%s%s%s", list, *list ? ", " : "", name);
}

void sim_json_keys(Json *json, const cJSON *item, const char *const *keys) {
    if (!cJSON_IsObject(item)) sim_json_fail(json, item, "expected an object");
    for (const cJSON *member = item->child; member; member = member->next) {
        const char *const *key = keys;
        while (*key && strcmp(*key, member->string) != 0) key++;
        if (!*key) {
            const char *known = "";
            for (key = keys; *key; key++) known = listed(json, known, *key);
            sim_json_fail(json, member, "unknown key; the keys here are %s", known);
        }
        if (sim_json_optional(item, *key) != member) sim_json_fail(json, member, "repeated key");
    }
}

const cJSON *sim_json_optional(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const cJSON *sim_json_member(Json *json, const cJSON *object, const char *key) {
    if (!cJSON_IsObject(object)) sim_json_fail(json, object, "expected an object");
    const cJSON *member = sim_json_optional(object, key);
    if (!member) sim_json_fail(json, object, "the key \"%s\" is missing", key);
    return member;
}

size_t sim_json_length(Json *json, const cJSON *list, size_t limit) {
    if (!list) return 0;
    if (!cJSON_IsArray(list)) sim_json_fail(json, list, "expected a list");
    size_t length = (size_t)cJSON_GetArraySize(list);
    if (length > limit) sim_json_fail(json, list, "has %zu items; the limit is %zu", length, limit);
    return length;
}

bool sim_json_flag(Json *json, const cJSON *item) {
    if (item && !cJSON_IsBool(item)) sim_json_fail(json, item, "expected true or false");
    return cJSON_IsTrue(item);
}

const char *sim_json_text(Json *json, const cJSON *item) {
    if (!item) return NULL;
    if (!cJSON_IsString(item)) sim_json_fail(json, item, "expected a string");
    return sim_json_print(json, "%s", item->valuestring);
}

int64_t sim_json_integer(Json *json, const cJSON *item, int64_t low, int64_t high) {
    double value = cJSON_IsNumber(item) ? item->valuedouble : NAN;
    if (value >= (double)low && value <= (double)high && value == floor(value))
        return (int64_t)value;
    const char *found = isnan(value) ? "" : sim_json_print(json, ", not %.15g", value);
    sim_json_fail(json, item, "expected an integer from %" PRId64 " to %" PRId64 "%s", low, high,
                  found);
}

size_t sim_json_choice(Json *json, const cJSON *item, const void *rows, size_t count, size_t size) {
    const char *text = sim_json_text(json, item);
    const char *known = "";
    for (size_t i = 0; i < count; i++) {
        const char *name = *(const char *const *)((const char *)rows + i * size);
        if (text && strcmp(name, text) == 0) return i;
        known = listed(json, known, name);
    }
    sim_json_fail(json, item, "\"%s\" is not one of %s", text ? text : "", known);
}

static void run_reader(Json *json, void (*reader)(Json *, const cJSON *, void *), void *context) {
    if (setjmp(json->failed) == 0) reader(json, json->root, context);
}

int sim_json_read(const char *path, Pool *pool, void (*reader)(Json *, const cJSON *, void *),
                  void *context) {
    struct stat about;
    if (stat(path, &about) == 0 && about.st_size > MAX_FILE_BYTES)
        return tl_fail(TL_ERROR_FILE, "%s: error: the file is larger than the limit of %d MiB",
                       path, MAX_FILE_BYTES >> 20);
    cJSON *root = NULL;
    int status = tl_json_read(path, &root);
    if (status != TL_OK) return status;
    Json json = {.path = path, .pool = pool, .root = root};
    run_reader(&json, reader, context);
    cJSON_Delete(root);
    return json.status;
}
