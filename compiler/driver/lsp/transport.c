/* transport.c: JSON-RPC messages, each after a header that gives its length. */
#include "compiler/driver/lsp/lsp.h"
#include "compiler/driver/pipeline/imports.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_HEADER_LINE = 1024, ESCAPE_LENGTH = 6, MAX_MESSAGE_BYTES = 2 * MAX_SOURCE_BYTES };

/* The unit of UTF-16 that an escape at this place gives, or -1. */
static long escaped_unit(const char *text) {
    if (text[0] != '\\' || text[1] != 'u' || strspn(text + 2, "0123456789abcdefABCDEF") < 4)
        return -1;
    return strtol((char[]){text[2], text[3], text[4], text[5], '\0'}, NULL, 16);
}

/* An editor's buffer may hold a NUL, at which cJSON would cut it short, or half of a pair of
 * surrogates, which it would refuse. U+FFFD is as wide. */
static void replace_unreadable(char *text) {
    while ((text = strchr(text, '\\')) && text[1]) {
        long unit = escaped_unit(text);
        bool is_pair =
            (unit & ~0x3ff) == 0xd800 && (escaped_unit(text + ESCAPE_LENGTH) & ~0x3ff) == 0xdc00;
        if (!is_pair && (!unit || (unit & ~0x7ff) == 0xd800))
            for (size_t i = 2; i < ESCAPE_LENGTH; i++) text[i] = "\\ufffd"[i];
        text += is_pair ? 2 * ESCAPE_LENGTH : 2;
    }
}

/* What follows the name and its colon, or null for another field. */
static const char *field_value(const char *line, const char *name) {
    size_t length = strlen(name);
    return !strncasecmp(line, name, length) && line[length] == ':' ? line + length + 1 : NULL;
}

static long read_length(const char *value) {
    char *end;
    long length = strtol(value, &end, 10);
    return end == value || end[strspn(end, " \t\r\n")] ? -1 : length;
}

static bool allows_utf8(const char *content_type) {
    const char *charset = strcasestr(content_type, "charset=");
    return !charset || strcasestr(charset, "utf-8") || strcasestr(charset, "utf8");
}

Reading read_message(FILE *in, cJSON **message) {
    long length = -1;
    bool is_utf8 = true;
    char line[LONGEST_HEADER_LINE];
    for (bool is_first = true;; is_first = false) {
        if (!fgets(line, sizeof line, in)) return is_first ? READ_END : READ_BROKEN;
        if (!line[strspn(line, "\r\n")]) break;
        if (!strchr(line, ':')) return READ_BROKEN;
        const char *size = field_value(line, "Content-Length");
        const char *type = field_value(line, "Content-Type");
        if (size) length = read_length(size);
        if (type) is_utf8 = allows_utf8(type);
    }
    char *body = length >= 0 && length <= MAX_MESSAGE_BYTES ? calloc((size_t)length + 1, 1) : NULL;
    bool is_whole = body && fread(body, 1, (size_t)length, in) == (size_t)length;
    *message = NULL;
    if (is_whole && is_utf8) {
        replace_unreadable(body);
        *message = cJSON_ParseWithOpts(body, NULL, true);
    }
    free(body);
    return is_whole ? READ_MESSAGE : READ_BROKEN;
}

bool write_message(FILE *out, const char *members) {
    static const char start[] = "{\"jsonrpc\":\"2.0\",";
    return fprintf(out, "Content-Length: %zu\r\n\r\n%s%s}", strlen(start) + strlen(members) + 1,
                   start, members) > 0 &&
           fflush(out) == 0;
}
