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

void diag_too_many(Diagnostics *diagnostics, Loc loc) {
    diag_note(diagnostics, (Loc){.source = loc.source}, "there are more errors than these %d",
              MAX_ERRORS);
}

static const struct {
    const char *label, *colour;
} severities[] = {{"error", "1;31"}, {"warning", "1;35"}, {"note", "1;36"}};

static const char *painted(const Diagnostics *diagnostics, const char *colour, const char *text) {
    if (!diagnostics->has_colour) return text;
    return arena_format(diagnostics->arena, "\033[%sm%s\033[0m", colour, text);
}

enum { EXCERPT_COLUMNS = 160, TAB_COLUMNS = 8 };

static size_t character_bytes(const char *text) {
    size_t length = 1;
    while ((text[length] & 0xc0) == 0x80) length++;
    return length;
}

/* In a terminal, marks that combine take no room, and East Asian signs and emoji take double. */
static size_t character_width(const char *text, size_t bytes) {
    static const struct {
        uint32_t first, last, width;
    } unusual[] = {{0x300, 0x36f, 0},    {0x1100, 0x115f, 2}, {0x200b, 0x200f, 0},
                   {0x2e80, 0xa4cf, 2},  {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2},
                   {0xfe00, 0xfe0f, 0},  {0xff01, 0xff60, 2}, {0x1f300, 0x1faff, 2},
                   {0x20000, 0x3fffd, 2}};
    if (bytes > 4) return 1;
    uint32_t code = (unsigned char)*text & (0xffU >> (bytes + 1));
    for (size_t i = 1; i < bytes; i++) code = (code << 6) | (text[i] & 0x3f);
    for (size_t i = 0; i < COUNT_OF(unusual); i++)
        if (code >= unusual[i].first && code <= unusual[i].last) return unusual[i].width;
    return 1;
}

/* A long line is cut to a window round the caret. */
static void render_excerpt(const Diagnostics *diagnostics, Text *out, const char *line, Loc loc) {
    uint32_t first = loc.column > EXCERPT_COLUMNS - 20 ? loc.column - EXCERPT_COLUMNS / 2 : 1;
    Text marks = {.arena = out->arena};
    text_format(out, "%5u | ", loc.line);
    uint32_t column = 0;
    size_t shown = 0; /* the width so far */
    for (const char *c = line; *c; c += character_bytes(c)) {
        column++;
        if (column < first || column >= first + EXCERPT_COLUMNS) continue;
        size_t bytes = character_bytes(c);
        bool is_tab = *c == '\t';
        bool is_control =
            ((unsigned char)*c < ' ' && !is_tab) || *c == 0x7f || utf8_length(c) != bytes;
        text_append(out, is_control ? "?" : c, is_control ? 1 : bytes);
        size_t width = is_tab ? TAB_COLUMNS - (shown % TAB_COLUMNS) : character_width(c, bytes);
        shown += width;
        if (column > loc.column && column >= loc.column + loc.length) continue;
        if (column + loc.before < loc.column)
            text_format(&marks, "%*s", is_tab ? 1 : (int)width, is_tab ? "\t" : "");
        else
            for (size_t i = 0; i < width; i++)
                text_add(&marks, column == loc.column && !i ? "^" : "~");
    }
    if (column < loc.column) text_add(&marks, "^");
    text_format(out, "\n      | %s\n", painted(diagnostics, "1;32", text_string(&marks)));
}

void diag_render(const Diagnostics *diagnostics, Text *out) {
    for (size_t i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *diagnostic = &diagnostics->list.items[i];
        Severity severity = diagnostic->severity;
        text_format(out, "%s: %s: %s\n",
                    painted(diagnostics, "1", loc_string(out->arena, diagnostic->loc)),
                    painted(diagnostics, severities[severity].colour, severities[severity].label),
                    painted(diagnostics, "1", diagnostic->message));
        const char *line = loc_line(out->arena, diagnostic->loc);
        bool is_shown = i && diagnostic->severity == SEVERITY_NOTE &&
                        loc_equal(diagnostic[-1].loc, diagnostic->loc);
        if (line && !is_shown) render_excerpt(diagnostics, out, line, diagnostic->loc);
    }
}

size_t diag_group_size(const Diagnostics *diagnostics, size_t first) {
    const Diagnostic *all = diagnostics->list.items;
    size_t end = first + 1;
    while (all[first].severity != SEVERITY_NOTE && end < diagnostics->list.count &&
           all[end].severity == SEVERITY_NOTE)
        end++;
    return end - first;
}

static void render_members(const Diagnostic *diagnostic, Text *out) {
    Loc loc = diagnostic->loc;
    text_format(out, "\"message\": %s", json_quote(out->arena, diagnostic->message));
    if (loc.source) text_format(out, ", \"file\": %s", json_quote(out->arena, loc.source->path));
    if (loc.source && loc.line)
        text_format(out, ", \"line\": %u, \"column\": %u, \"columns\": [%u, %u]", loc.line,
                    loc.column, loc.column - loc.before,
                    loc.column + (loc.length ? loc.length : 1));
}

void diag_render_json(const Diagnostics *diagnostics, Text *out) {
    for (size_t i = 0, size; i < diagnostics->list.count; i += size) {
        const Diagnostic *group = &diagnostics->list.items[i];
        size = diag_group_size(diagnostics, i);
        text_format(out, "{\"version\": 1, \"severity\": \"%s\", ",
                    severities[group->severity].label);
        render_members(group, out);
        text_add(out, ", \"notes\": [");
        for (size_t note = 1; note < size; note++) {
            text_add(out, note > 1 ? ", {" : "{");
            render_members(&group[note], out);
            text_add(out, "}");
        }
        text_add(out, "]}\n");
    }
}

/* Faults are met where no context is at hand. */
static const char *volatile fault_note = "";

void internal_error_set_note(const char *note) { fault_note = note; }
const char *internal_error_note(void) { return fault_note; }

void internal_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tlc: internal error: ", stderr);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n%s", fault_note);
    va_end(arguments);
    exit(EXIT_INTERNAL_ERROR);
}
