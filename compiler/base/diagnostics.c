#include "compiler/base/diagnostics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const Source *source_new(Arena *arena, const char *path, const char *bytes, size_t length) {
    char *text = arena_alloc(arena, length + 1);
    size_t kept = 0;
    for (size_t i = length >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0; i < length; i++) {
        if (bytes[i] != '\r')
            text[kept++] = bytes[i];
        else if (i + 1 == length || bytes[i + 1] != '\n')
            text[kept++] = '\n';
    }
    Source *source = arena_alloc(arena, sizeof *source);
    *source = (Source){arena_copy(arena, path, strlen(path)), text, kept};
    return source;
}

const char *loc_string(Arena *arena, Loc loc) {
    if (!loc.source) return "tlc";
    if (!loc.line) return loc.source->path;
    return arena_format(arena, "%s:%u:%u", loc.source->path, loc.line, loc.column);
}

const char *loc_line(Arena *arena, Loc loc) {
    if (!loc.source || !loc.source->text || !loc.line) return NULL;
    const char *start = loc.source->text;
    const char *limit = start + loc.source->length;
    for (uint32_t line = 1;; line++) {
        const char *end = memchr(start, '\n', (size_t)(limit - start));
        if (line == loc.line)
            return arena_copy(arena, start, (size_t)((end ? end : limit) - start));
        if (!end) return NULL;
        start = end + 1;
    }
}

void diag_add(Diagnostics *diagnostics, Severity severity, Loc loc, const char *format,
              va_list arguments) {
    Text message = {.arena = diagnostics->arena};
    text_vformat(&message, format, arguments);
    LIST_PUSH(diagnostics->arena, &diagnostics->list,
              (Diagnostic){severity, loc, text_string(&message)});
    diagnostics->error_count += severity == SEVERITY_ERROR;
}

void diag_error(Diagnostics *diagnostics, Loc loc, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_add(diagnostics, SEVERITY_ERROR, loc, format, arguments);
    va_end(arguments);
}

void diag_warning(Diagnostics *diagnostics, Loc loc, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_add(diagnostics, SEVERITY_WARNING, loc, format, arguments);
    va_end(arguments);
}

void diag_note(Diagnostics *diagnostics, Loc loc, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_add(diagnostics, SEVERITY_NOTE, loc, format, arguments);
    va_end(arguments);
}

enum { EXCERPT_COLUMNS = 160 };

/* A long line is cut to a window round the caret. */
static void render_excerpt(Text *out, const char *line, Loc loc) {
    uint32_t first = loc.column > EXCERPT_COLUMNS - 20 ? loc.column - EXCERPT_COLUMNS / 2 : 1;
    Text marks = {.arena = out->arena};
    text_format(out, "%5u | ", loc.line);
    uint32_t column = 0;
    for (const char *c = line; *c; c++) {
        bool starts_character = (*c & 0xc0) != 0x80;
        column += starts_character;
        if (column < first || column >= first + EXCERPT_COLUMNS) continue;
        bool is_control = ((unsigned char)*c < ' ' && *c != '\t') || *c == 0x7f;
        text_append(out, is_control ? "?" : c, 1);
        if (!starts_character) continue;
        if (column < loc.column)
            text_add(&marks, *c == '\t' ? "\t" : " ");
        else if (column == loc.column || column < loc.column + loc.length)
            text_add(&marks, column == loc.column ? "^" : "~");
    }
    text_format(out, "\n      | %s%s\n", text_string(&marks), column < loc.column ? "^" : "");
}

void diag_render(const Diagnostics *diagnostics, Text *out) {
    static const char *const labels[] = {"error", "warning", "note"};
    for (size_t i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *diagnostic = &diagnostics->list.items[i];
        text_format(out, "%s: %s: %s\n", loc_string(out->arena, diagnostic->loc),
                    labels[diagnostic->severity], diagnostic->message);
        const char *line = loc_line(out->arena, diagnostic->loc);
        if (line) render_excerpt(out, line, diagnostic->loc);
    }
}

void internal_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tlc: internal error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(70);
}
