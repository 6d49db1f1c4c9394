#include "runtime/files/json.h"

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

size_t tl_utf8_valid_size(const char *text, size_t size) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    for (size_t start = 0, next; start < size; start = next) {
        uint32_t code = (uint8_t)text[start];
        next = start + 1;
        if (code < 0x80) continue;
        size_t more = code < 0xe0 ? 1 : code < 0xf0 ? 2 : 3;
        if (code < 0xc0 || code >= 0xf8 || more > size - next) return start;
        for (code &= 0x3fU >> more; next <= start + more; next++) {
            if ((text[next] & 0xc0) != 0x80) return start;
            code = code << 6 | (text[next] & 0x3f);
        }
        if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
            return start;
    }
    return size;
}

/* Respells, in place, two things that Python writes and cJSON misreads: \u0000 and Infinity. */
static void respell(char *text) {
    char *out = text;
    bool is_quoted = false;
    for (const char *in = text; *in;) {
        if (is_quoted && *in == '\\' && starts_with(in, "\\u0000")) {
            out = mempcpy(out, TL_JSON_NUL, strlen(TL_JSON_NUL));
            in += strlen("\\u0000");
        } else if (!is_quoted && *in == 'I' && starts_with(in, "Infinity")) {
            out = mempcpy(out, "1e999", strlen("1e999"));
            in += strlen("Infinity");
        } else {
            is_quoted ^= *in == '"';
            if (*in == '\\' && in[1]) *out++ = *in++;
            *out++ = *in++;
        }
    }
    *out = '\0';
}

cJSON *tl_json_parse(char *text, size_t size, const char **end) {
    bool has_nul = strlen(text) < size;
    respell(text);
    *end = text;
    cJSON *root = cJSON_ParseWithOpts(text, end, true);
    if (!has_nul) return root;
    cJSON_Delete(root);
    return NULL;
}

/* Whether the text ends with something still open, and nothing is wrong before its last token. */
static bool is_cut_off(const char *text, const char *stop) {
    const char *last_mark = text;
    bool is_quoted = false;
    int64_t depth = 0;
    for (const char *next = text; *next; next++) {
        if (is_quoted) {
            is_quoted = *next != '"';
            next += *next == '\\' && next[1];
        } else {
            is_quoted = *next == '"';
            depth += (*next == '{' || *next == '[') - (*next == '}' || *next == ']');
            if (strchr("\",:}]", *next)) last_mark = next;
        }
    }
    return (depth > 0 || is_quoted) && stop >= last_mark;
}

static size_t line_of(const char *text, const char *place) {
    size_t line = 1;
    for (; text < place; text++) line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

/* cJSON stops at the bracket that follows such a comma, or just after it. */
static const char *trailing_comma(const char *text, const char *place) {
    const char *comma = memrchr(text, ',', (size_t)(place - text));
    const char *next = comma ? comma + 1 + strspn(comma + 1, BLANKS) : NULL;
    return next && next + 1 >= place && (*next == '}' || *next == ']') ? comma : NULL;
}

static int fail_at(const char *path, const char *text, const char *place, bool has_nul) {
    const char *comma = trailing_comma(text, place);
    size_t line = line_of(text, comma ? comma : place);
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
    if (text[start] == '/' || text[start] == '#')
        return TL_FILE_FAIL(path, "line %zu is a comment, which JSON does not allow",
                            line_of(text, text + start));
    if (text[start] != '{' && text[start] != '[') return tl_reader_reject(&reader, "JSON");

    /* An interrupted download may end in zeros, where room was kept for the rest, or within a
     * character. */
    size_t length = strlen(text), valid = tl_utf8_valid_size(text, length);
    if (valid < length && strpbrk(text + valid, "}]"))
        return TL_FILE_FAIL(path, "line %zu is not UTF-8; save the file as UTF-8",
                            line_of(text, text + valid));
    const char *end;
    *root = tl_json_parse(text + start, size - start, &end);
    if (*root) return TL_OK;
    if (is_cut_off(text, end))
        return TL_FILE_FAIL(path, "the file is truncated: its JSON is cut off before the end");
    return fail_at(path, text, end, length < size);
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
    if (cJSON_IsString(value) && !strstr(value->valuestring, TL_JSON_NUL))
        snprintf(phrase.text, sizeof phrase.text, "\"%.48s\"", value->valuestring);
    else if (cJSON_IsNumber(value))
        snprintf(phrase.text, sizeof phrase.text, "%.15g", value->valuedouble);
    else
        snprintf(phrase.text, sizeof phrase.text, "%s",
                 cJSON_IsString(value)   ? "a string with \\u0000"
                 : cJSON_IsArray(value)  ? "a list"
                 : cJSON_IsObject(value) ? "an object"
                 : cJSON_IsTrue(value)   ? "true"
                 : cJSON_IsFalse(value)  ? "false"
                                         : "null");
    return phrase;
}
