#include "backends/c/spelling.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>

enum { INDENT = 4, COLUMNS = 100 };

const char *c_string_literal(Arena *arena, const char *string) {
    Text out = {.arena = arena};
    text_add(&out, "\"");
    for (const char *c = string; *c; c++) {
        unsigned char byte = *c;
        bool could_be_trigraph = byte == '?' && c > string && c[-1] == '?';
        if (byte == '"' || byte == '\\' || could_be_trigraph)
            text_format(&out, "\\%c", byte);
        else if (byte < ' ' || byte > '~')
            text_format(&out, "\\%03o", byte);
        else
            text_append(&out, c, 1);
    }
    text_add(&out, "\"");
    return text_string(&out);
}

/* U+202A to U+202E and U+2066 to U+2069 make code display in another order than it runs. */
static bool is_direction_mark(const unsigned char *c) {
    return c[0] == 0xe2 && ((c[1] == 0x80 && c[2] >= 0xaa && c[2] <= 0xae) ||
                            (c[1] == 0x81 && c[2] >= 0xa6 && c[2] <= 0xa9));
}

const char *c_comment_text(Arena *arena, const char *string) {
    Text out = {.arena = arena};
    for (const char *c = string; *c; c++) {
        if (is_direction_mark((const unsigned char *)c)) {
            c += 2;
            continue;
        }
        text_append(&out, (unsigned char)*c < ' ' ? " " : c, 1);
        if (!strncmp(c, "*/", 2) || !strncmp(c, "/*", 2) || !strncmp(c, "??", 2) ||
            ((*c == '*' || *c == '/' || *c == '?') &&
             is_direction_mark((const unsigned char *)c + 1)))
            text_add(&out, " ");
    }
    return text_string(&out);
}

/* Just past a comma that is outside strings and leaves a line within `room`: the last of those in
 * the fewest brackets. Failing that, past the first comma. */
static size_t break_position(const char *code, size_t room) {
    size_t position = 0;
    int depth = 0;
    int shallowest = INT_MAX;
    bool quoted = false;
    for (size_t i = 0; code[i] && (i < room || !position); i++) {
        if (code[i] == '"') quoted = !quoted;
        if (quoted) {
            i += code[i] == '\\';
            continue;
        }
        depth += (code[i] == '(' || code[i] == '{') - (code[i] == ')' || code[i] == '}');
        if (code[i] == ',' && code[i + 1] == ' ' && depth <= shallowest) {
            position = i + 1;
            shallowest = depth;
        }
    }
    return position;
}

void c_add_line(Text *out, int depth, const char *code) {
    for (int indent = depth * INDENT;; indent = (depth + 1) * INDENT) {
        size_t room = indent < COLUMNS / 2 ? COLUMNS - indent : COLUMNS / 2;
        size_t length = strlen(code) > room ? break_position(code, room) : 0;
        text_format(out, "%*s%.*s\n", indent, "", (int)(length ? length : strlen(code)), code);
        if (!length) return;
        code += length + 1;
    }
}
