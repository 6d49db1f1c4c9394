/* settings.c: values from a JSON file, by keys such as "rope_scaling.factor" or "layers.0". */
#include "runtime/files/handles.h"
#include "runtime/files/json.h"
#include "runtime/files/tensor_file.h"
#include "runtime/host.h"
#include "runtime/text/externs.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KIND "JSON file"

typedef struct {
    cJSON *root;
    char path[];
} Settings;

typedef struct {
    const Settings *settings; /* null after a bad handle */
    const char *key;
    const cJSON *value;
} Lookup;

bool tl_file_exists(tl_string path) { return access(path, F_OK) == 0; }

static void release(Settings *settings) {
    if (settings) cJSON_Delete(settings->root);
    free(settings);
}

int64_t tl_settings_open(tl_string path) {
    Settings *settings = malloc(sizeof *settings + strlen(path) + 1);
    if (!settings) {
        tl_raise("out of memory");
        return 0;
    }
    memcpy(settings->path, path, strlen(path) + 1);
    int64_t handle = 0;
    if (tl_json_read(path, &settings->root) == TL_OK)
        handle = tl_handle_new(KIND, settings);
    else
        tl_host_fail(TL_ERROR_FILE);
    if (!handle) release(settings);
    return handle;
}

void tl_settings_close(int64_t handle) { release(tl_handle_remove(KIND, handle)); }

static const cJSON *child(const cJSON *parent, const char *name, size_t length) {
    if (!cJSON_IsArray(parent)) return tl_json_member(parent, name, length);
    char *end;
    unsigned long index = strtoul(name, &end, 10);
    if (!isdigit((unsigned char)*name) || end != name + length || index > INT_MAX) return NULL;
    const cJSON *item = cJSON_GetArrayItem(parent, (int)index);
    return cJSON_IsNull(item) ? NULL : item;
}

/* A name may itself hold dots, so each dot is tried as the end of the first. */
static const cJSON *descend(const cJSON *parent, const char *key) {
    const cJSON *found = child(parent, key, strlen(key));
    for (const char *dot = strchr(key, '.'); dot && !found; dot = strchr(dot + 1, '.')) {
        const cJSON *inner = child(parent, key, (size_t)(dot - key));
        if (inner) found = descend(inner, dot + 1);
    }
    return found;
}

static Lookup look_up(int64_t handle, const char *key) {
    const Settings *settings = tl_handle_object(KIND, handle);
    if (!settings) return (Lookup){0};
    return (Lookup){settings, key, *key ? descend(settings->root, key) : settings->root};
}

static bool expect(Lookup lookup, bool is_right, const char *wanted) {
    if (is_right || !lookup.settings) return is_right;
    if (lookup.value)
        tl_file_report(lookup.settings->path, "'%s' must be %s, not %s", lookup.key, wanted,
                       tl_json_describe(lookup.value).text);
    else
        tl_file_report(lookup.settings->path, "'%s' is missing; it must be %s", lookup.key, wanted);
    tl_host_fail(TL_ERROR_FILE);
    return false;
}

bool tl_settings_has(int64_t handle, tl_string key) { return look_up(handle, key).value != NULL; }

int64_t tl_settings_length(int64_t handle, tl_string key) {
    Lookup lookup = look_up(handle, key);
    expect(lookup, !lookup.value || cJSON_IsArray(lookup.value), "a list");
    return cJSON_GetArraySize(lookup.value);
}

int64_t tl_settings_integer(int64_t handle, tl_string key) {
    Lookup lookup = look_up(handle, key);
    int64_t integer = 0;
    expect(lookup, tl_json_integer(lookup.value, &integer), "a whole number below 2^53");
    return integer;
}

double tl_settings_float(int64_t handle, tl_string key) {
    Lookup lookup = look_up(handle, key);
    expect(lookup, cJSON_IsNumber(lookup.value), "a number");
    return cJSON_GetNumberValue(lookup.value);
}

bool tl_settings_bool(int64_t handle, tl_string key) {
    Lookup lookup = look_up(handle, key);
    expect(lookup, cJSON_IsBool(lookup.value), "true or false");
    return cJSON_IsTrue(lookup.value);
}

tl_string tl_settings_string(int64_t handle, tl_string key) {
    Lookup lookup = look_up(handle, key);
    const char *text = cJSON_GetStringValue(lookup.value);
    expect(lookup, text && !strstr(text, TL_JSON_NUL), text ? "free of NULs" : "a string");
    return text;
}

static void read_numbers(Lookup lookup, tl_dtype dtype, tl_tensor *result) {
    bool is_list = cJSON_IsArray(lookup.value), is_whole = dtype.code == TL_INT;
    int64_t count = is_list ? cJSON_GetArraySize(lookup.value) : lookup.value != NULL, integer;
    if (tl_alloc(result, dtype, 1, &count) != TL_OK) {
        tl_raise("out of memory");
        return;
    }
    if (lookup.value && is_list) lookup.value = lookup.value->child;
    for (int64_t i = 0; i < count && lookup.value; i++, lookup.value = lookup.value->next) {
        if (!expect(lookup,
                    is_whole ? tl_json_integer(lookup.value, &integer)
                             : cJSON_IsNumber(lookup.value),
                    is_whole ? "whole numbers below 2^53" : "numbers"))
            return;
        tl_element_set(dtype, result->data, i, lookup.value->valuedouble);
    }
}

void tl_settings_integers(int64_t handle, tl_string key, tl_tensor *result) {
    read_numbers(look_up(handle, key), (tl_dtype){TL_INT, 64, 1}, result);
}

void tl_settings_floats(int64_t handle, tl_string key, tl_tensor *result) {
    read_numbers(look_up(handle, key), (tl_dtype){TL_FLOAT, 64, 1}, result);
}
