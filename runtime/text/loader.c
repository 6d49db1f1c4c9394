/* loader.c: the values of tokenizer.json, each of the right kind or refused. */
#include "runtime/text/loader.h"

#include "runtime/files/tensor_file.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 64 << 10 };

struct tl_block {
    struct tl_block *older;
    size_t used, size;
    alignas(void *) char data[];
};

bool tl_load_try(tl_loader *l, void (*read)(tl_loader *)) {
    if (setjmp(l->refusal)) return false;
    read(l);
    return true;
}

void tl_load_refuse(tl_loader *l, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (l->part)
        tl_file_report(l->path, "in '%s', %s", l->part, cause);
    else
        tl_file_report(l->path, "%s", cause);
    longjmp(l->refusal, 1);
}

void *tl_load_allocate(tl_loader *l, size_t count, size_t size) {
    size_t bytes = (count * size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    struct tl_block *block = l->tokenizer->blocks;
    if (!block || bytes > block->size - block->used) {
        size_t room = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        block = calloc(1, sizeof *block + room);
        if (!block) tl_load_refuse(l, "out of memory");
        block->older = l->tokenizer->blocks;
        block->size = room;
        l->tokenizer->blocks = block;
    }
    block->used += bytes;
    return block->data + block->used - bytes;
}

void tl_load_release_blocks(tl_tokenizer *tokenizer) {
    for (struct tl_block *block; (block = tokenizer->blocks); free(block))
        tokenizer->blocks = block->older;
}

tl_span tl_load_keep(tl_loader *l, tl_span text) {
    return (tl_span){memcpy(tl_load_allocate(l, text.size + 1, 1), text.data, text.size),
                     text.size};
}

void tl_load_reserve(tl_loader *l, tl_table *table, size_t count) {
    if (!tl_table_reserve(table, count)) tl_load_refuse(l, "out of memory");
}

pcre2_code *tl_load_pattern(tl_loader *l, tl_span source, bool is_literal) {
    pcre2_code *pattern = tl_pattern_compile(source, is_literal);
    if (!pattern)
        tl_load_refuse(l, "the pattern '%.200s' cannot be used: %s", source.data, tl_last_error());
    return pattern;
}

tl_span tl_load_decode(tl_loader *l, char *string) {
    size_t size = 0;
    for (const char *in = string; *in; in++) {
        bool is_nul = in[0] == TL_JSON_NUL[0] && in[1] == TL_JSON_NUL[1];
        string[size++] = (char)(is_nul ? '\0' : *in);
        in += is_nul;
    }
    string[size] = '\0';
    if (tl_utf8_valid_size(string, size) < size) tl_load_refuse(l, "a string is not UTF-8");
    return (tl_span){string, size};
}

const cJSON *tl_load_member(const cJSON *object, const char *name) {
    return tl_json_member(object, name, strlen(name));
}

static const cJSON *require(tl_loader *l, const cJSON *object, const char *name,
                            cJSON_bool (*is_right)(const cJSON *), const char *wanted) {
    const cJSON *value = tl_load_member(object, name);
    if (!value) tl_load_refuse(l, "'%s' is missing; it must be %s", name, wanted);
    if (!is_right(value))
        tl_load_refuse(l, "'%s' must be %s, not %s", name, wanted, tl_json_describe(value).text);
    return value;
}

const cJSON *tl_load_list(tl_loader *l, const cJSON *object, const char *name) {
    return require(l, object, name, cJSON_IsArray, "a list");
}

tl_span tl_load_text(tl_loader *l, const cJSON *object, const char *name) {
    const char *string = require(l, object, name, cJSON_IsString, "a string")->valuestring;
    return tl_load_decode(l, (char *)tl_load_keep(l, tl_span_of(string)).data);
}

bool tl_load_flag(tl_loader *l, const cJSON *object, const char *name, bool fallback) {
    if (!tl_load_member(object, name)) return fallback;
    return cJSON_IsTrue(require(l, object, name, cJSON_IsBool, "true or false"));
}

int32_t tl_load_id(tl_loader *l, const cJSON *value) {
    int64_t id;
    if (!tl_json_integer(value, &id) || id < 0 || id > TL_MAX_TOKEN_ID)
        tl_load_refuse(l, "an id must be a whole number from 0 to %d, not %s", TL_MAX_TOKEN_ID,
                       tl_json_describe(value).text);
    return (int32_t)id;
}

int tl_load_choice(tl_loader *l, const cJSON *object, const char *name,
                   const char *const *choices) {
    const cJSON *value = require(l, object, name, cJSON_IsString, "a string");
    l->scratch.size = 0;
    for (int i = 0; choices[i]; i++) {
        if (!strcmp(value->valuestring, choices[i])) return i;
        const char *separator = !i ? "" : choices[i + 1] ? ", " : " or ";
        tl_buffer_add(&l->scratch, separator, strlen(separator));
        tl_buffer_add(&l->scratch, choices[i], strlen(choices[i]));
    }
    tl_load_refuse(l, "the %s %s is not supported; it must be %.*s", name,
                   tl_json_describe(value).text, (int)l->scratch.size,
                   tl_buffer_span(&l->scratch).data);
}

void tl_load_only(tl_loader *l, const cJSON *object, const char *known) {
    if (!cJSON_IsObject(object))
        tl_load_refuse(l, "expected an object, not %s", tl_json_describe(object).text);
    for (const cJSON *member = object->child; member; member = member->next) {
        size_t length = strlen(member->string);
        const char *name = known;
        while (*name && (strncmp(name, member->string, length) != 0 || name[length] != ' '))
            name += strcspn(name, " ") + 1;
        if (!*name && !cJSON_IsNull(member))
            tl_load_refuse(l, "'%.48s' is not supported, unless it is null", member->string);
    }
}
