#include "runtime/text/json_file.h"

#include "runtime/files/tensor_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JSON_BYTES = 256 << 20 };

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

/* Respells, in place, two things that Python writes and cJSON misreads: \u0000 and Infinity. Gives
 * the last quote or punctuation if the text ends with something still open, and otherwise null. */
static const char *respell(char *text) {
    const char *last_mark = text, *in = text;
    char *out = text;
    bool is_quoted = false;
    int64_t depth = 0;
    while (*in) {
        if (is_quoted && *in == '\\' && starts_with(in, "\\u0000")) {
            out = mempcpy(out, TL_JSON_NUL, strlen(TL_JSON_NUL));
            in += strlen("\\u0000");
        } else if (!is_quoted && *in == 'I' && starts_with(in, "Infinity")) {
            out = mempcpy(out, "1e999", strlen("1e999"));
            in += strlen("Infinity");
        } else if (is_quoted) {
            is_quoted = *in != '"';
            if (*in == '\\' && in[1]) *out++ = *in++;
            *out++ = *in++;
        } else {
            is_quoted = *in == '"';
            depth += (*in == '{' || *in == '[') - (*in == '}' || *in == ']');
            if (is_quoted || *in == ',' || *in == ':' || *in == '}' || *in == ']') last_mark = out;
            *out++ = *in++;
        }
    }
    *out = '\0';
    return depth > 0 || is_quoted ? last_mark : NULL;
}

/* cJSON stops at the bracket that follows such a comma, or just after it. */
static const char *trailing_comma(const char *text, const char *place) {
    const char *comma = memrchr(text, ',', (size_t)(place - text));
    const char *next = comma ? comma + 1 + strspn(comma + 1, BLANKS) : NULL;
    return next && next + 1 >= place && (*next == '}' || *next == ']') ? comma : NULL;
}

static int fail_at(const char *path, const char *text, const char *place, bool has_nul) {
    const char *comma = trailing_comma(text, place);
    size_t line = 1;
    for (const char *next = text; next < (comma ? comma : place); next++) line += *next == '\n';
    if (comma)
        return TL_FILE_FAIL(path, "line %zu is not valid JSON: it has a trailing comma", line);
    if (!*place && has_nul)
        return TL_FILE_FAIL(path, "line %zu is not valid JSON: it holds a NUL", line);
    size_t length = strcspn(place, "\r\n");
    if (!length) return TL_FILE_FAIL(path, "line %zu is not valid JSON, at its end", line);
    return TL_FILE_FAIL(path, "line %zu is not valid JSON, near '%.*s'", line,
                        length < 24 ? (int)length : 24, place);
}

static int parse(const char *path, char *text, size_t size, cJSON **root) {
    tl_reader reader = {.path = path};
    memcpy(reader.opening, text, size < sizeof reader.opening ? size : sizeof reader.opening);
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        return TL_FILE_FAIL(path, "the file is in UTF-16; save it as UTF-8");
    size_t start = starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    start += strspn(text + start, BLANKS);
    if (start == size) return TL_FILE_FAIL(path, "the file is empty");
    if (text[start] != '{' && text[start] != '[') return tl_reader_reject(&reader, "JSON");

    /* An interrupted download may end in zeros, where room was kept for the rest. */
    bool has_nul = strlen(text) < size;
    const char *open_mark = respell(text), *end = text;
    *root = cJSON_ParseWithOpts(text + start, &end, true);
    if (*root && !has_nul) return TL_OK;
    cJSON_Delete(*root);
    *root = NULL;
    if (open_mark && end >= open_mark)
        return TL_FILE_FAIL(path, "the file is truncated: its JSON is cut off before the end");
    return fail_at(path, text, end, has_nul);
}

int tl_json_read(const char *path, cJSON **root) {
    char *text;
    size_t size;
    *root = NULL;
    int status = tl_os_read(path, MAX_JSON_BYTES, &text, &size);
    if (status == TL_OK) status = parse(path, text, size, root);
    free(text);
    return status;
}

const cJSON *tl_json_member(const cJSON *object, const char *name, size_t length) {
    const cJSON *found = NULL;
    for (const cJSON *item = cJSON_IsObject(object) ? object->child : NULL; item; item = item->next)
        if (!strncmp(item->string, name, length) && !item->string[length]) found = item;
    return cJSON_IsNull(found) ? NULL : found;
}

bool tl_json_integer(const cJSON *value, int64_t *integer) {
    if (!cJSON_IsNumber(value) || !(fabs(value->valuedouble) < 0x1p53)) return false;
    *integer = (int64_t)value->valuedouble;
    return (double)*integer == value->valuedouble;
}

tl_json_phrase tl_json_describe(const cJSON *value) {
    tl_json_phrase phrase;
    if (cJSON_IsString(value))
        snprintf(phrase.text, sizeof phrase.text, "\"%.48s\"", value->valuestring);
    else if (cJSON_IsNumber(value))
        snprintf(phrase.text, sizeof phrase.text, "%.15g", value->valuedouble);
    else
        snprintf(phrase.text, sizeof phrase.text, "%s",
                 cJSON_IsArray(value)    ? "a list"
                 : cJSON_IsObject(value) ? "an object"
                 : cJSON_IsTrue(value)   ? "true"
                 : cJSON_IsFalse(value)  ? "false"
                                         : "null");
    return phrase;
}
