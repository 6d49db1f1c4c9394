#include "backends/c/comments.h"

#include "backends/c/spelling.h"
#include "compiler/ir/function.h"

#include <string.h>

#define BLANKS " \t"

static const char *first_mark(const char *line) { return line + strspn(line, BLANKS); }

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

/* The start of the place's line, and in *above that of the comment lines just before it. */
static const char *find_line(Loc loc, const char **above) {
    const char *line = *above = loc.source && loc.source->text ? loc.source->text : "";
    for (uint32_t number = 1; number < loc.line && *line; number++) {
        bool is_comment = *first_mark(line) == '#' && strncmp(line, "#!", 2) != 0;
        line = next_line(line);
        if (!is_comment) *above = line;
    }
    return line;
}

/* Where the line's comment starts, or else its end. */
static const char *find_comment(const char *c) {
    for (bool quoted = false; *c && *c != '\n' && (quoted || *c != '#'); c++) {
        if (*c == '"') quoted = !quoted;
        if (*c == '\\' && c[1] && c[1] != '\n') c++;
    }
    return c;
}

static void add_comment(Text *out, const char *label, const char *line) {
    const char *text = find_comment(line);
    if (*text != '#') return;
    text += strspn(text, "#");
    text += *text == ' ';
    size_t length = strcspn(text, "\n");
    while (length && strchr(BLANKS, text[length - 1])) length--;
    text = arena_format(out->arena, "%s%s%.*s", label, *label ? ": " : "", (int)length, text);
    text_format(out, "\n *%s%s", *text ? " " : "", c_comment_text(out->arena, text));
}

const char *c_file_comment(Arena *arena, const Source *source) {
    const char *line = source && source->text ? source->text : "";
    Text out = {.arena = arena};
    if (!strncmp(line, "#!", 2)) line = next_line(line);
    for (; *first_mark(line) == '#'; line = next_line(line)) add_comment(&out, "", line);
    return *first_mark(line) == '\n' ? text_string(&out) : "";
}

const char *c_function_comment(Context *cx, const Node *function) {
    Text out = {.arena = &cx->arena};
    const char *above, *line = find_line(function->loc, &above);
    for (; above < line; above = next_line(above)) add_comment(&out, "", above);
    Nodes parameters = function_parts(cx, function).parameters;
    for (size_t first = 0, end = 0; first < parameters.count; first = end) {
        Loc loc = parameters.items[first]->loc;
        Text names = {.arena = &cx->arena};
        for (; end < parameters.count && parameters.items[end]->loc.line == loc.line; end++)
            text_format(&names, "%s%s", end > first ? ", " : "",
                        parameters.items[end]->args[0]->text);
        line = find_line(loc, &above);
        for (; loc.line > function->loc.line && above < line; above = next_line(above))
            add_comment(&out, text_string(&names), above);
        /* Once the body has opened, a comment is about that. */
        if (!memchr(line, '{', (size_t)(find_comment(line) - line)))
            add_comment(&out, text_string(&names), line);
    }
    return text_string(&out);
}
