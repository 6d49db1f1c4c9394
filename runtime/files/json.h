/* json.h: JSON as a cJSON tree, or the reason why it is none. */
#ifndef TL_JSON_H
#define TL_JSON_H

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What stands for \u0000 in the tree's strings, which a NUL would cut short. */
#define TL_JSON_NUL "\xc0\x80"

/* The caller releases the tree of either with cJSON_Delete. The second changes its text, which a
 * NUL follows, and on failure gives null and the place where it stopped. */
int tl_json_read(const char *path, cJSON **root);
cJSON *tl_json_parse(char *text, size_t size, const char **end);

/* JSON is UTF-8, which cJSON does not check. The size of the longest start that is. */
size_t tl_utf8_valid_size(const char *text, size_t size);

/* Null if there is no such member, or its value is null. Of two with one name, the last counts. */
const cJSON *tl_json_member(const cJSON *object, const char *name, size_t length);
/* False for anything but a whole number that a double holds exactly. */
bool tl_json_integer(const cJSON *value, int64_t *integer);

typedef struct {
    char text[64];
} tl_json_phrase;

/* For messages: a scalar as it is written, or "a list", or "an object". */
tl_json_phrase tl_json_describe(const cJSON *value);

#endif
