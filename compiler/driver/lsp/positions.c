/* positions.c: between the compiler's places, in characters from 1, and the protocol's. */
#include "compiler/driver/lsp/lsp.h"

#include <string.h>

/* Of UTF-16, that this byte of UTF-8 adds. */
static uint32_t units_of(char byte) {
    return (byte & 0xc0) == 0x80 ? 0 : (byte & 0xf8) == 0xf0 ? 2 : 1;
}

Page page_new(Arena *arena, const Source *source) {
    Page page = {.source = source};
    LIST_PUSH(arena, &page.line_starts, 0);
    for (size_t i = 0; i < source->length; i++)
        if (source->text[i] == '\n') LIST_PUSH(arena, &page.line_starts, i + 1);
    return page;
}

const Page *find_page(const Analysis *analysis, const Source *source) {
    for (size_t i = 0; i < analysis->pages.count; i++)
        if (analysis->pages.items[i].source == source) return &analysis->pages.items[i];
    return NULL;
}

const char *page_line(const Page *page, uint32_t line, size_t *length) {
    *length = 0;
    if (!line || line > page->line_starts.count) return "";
    size_t begin = page->line_starts.items[line - 1];
    bool is_last = line == page->line_starts.count;
    *length = (is_last ? page->source->length : page->line_starts.items[line] - 1) - begin;
    return page->source->text + begin;
}

size_t byte_of_column(const char *line, size_t length, uint32_t column) {
    size_t byte = 0;
    for (; column > 1 && byte < length; column--) do
            byte++;
        while (byte < length && !units_of(line[byte]));
    return byte;
}

static uint32_t whole_number(const cJSON *value) {
    return cJSON_IsNumber(value) && value->valueint > 0 ? (uint32_t)value->valueint : 0;
}

size_t offset_of_position(const char *text, const cJSON *position) {
    const char *c = text;
    for (uint32_t line = whole_number(member(position, "line")); line && *c; line--) {
        c += strcspn(c, "\r\n");
        c += starts_with(c, "\r\n") ? 2 : *c != '\0';
    }
    uint32_t wanted = whole_number(member(position, "character")), units = 0;
    while (*c && *c != '\r' && *c != '\n' && (units += units_of(*c)) <= wanted) c++;
    return (size_t)(c - text);
}

static uint32_t units_before(const Page *page, uint32_t line) {
    return line <= 1 && page->has_mark;
}

/* A column past the end of its line means that end. */
Loc read_position(const Page *page, const cJSON *position) {
    Loc loc = {
        .source = page->source, .line = whole_number(member(position, "line")) + 1, .column = 1};
    uint32_t wanted = whole_number(member(position, "character"));
    uint32_t units = units_before(page, loc.line);
    size_t length;
    const char *line = page_line(page, loc.line, &length);
    for (size_t i = 0; i < length && (units += units_of(line[i])) <= wanted; i++)
        loc.column += units_of(line[i]) != 0;
    return loc;
}

const char *position_json(Arena *arena, const Page *page, uint32_t line, uint32_t column) {
    if (line > page->line_starts.count) {
        line = (uint32_t)page->line_starts.count;
        column = UINT32_MAX;
    }
    size_t length;
    const char *text = page_line(page, line, &length);
    uint32_t units = units_before(page, line);
    for (size_t i = byte_of_column(text, length, column); i--;) units += units_of(text[i]);
    return arena_format(arena, "{\"line\":%u,\"character\":%u}", line ? line - 1 : 0, units);
}

const char *range_json(Arena *arena, const Analysis *analysis, Loc loc) {
    const Page *page = find_page(analysis, loc.source);
    return arena_format(arena, "{\"start\":%s,\"end\":%s}",
                        position_json(arena, page, loc.line, loc.column - loc.before),
                        position_json(arena, page, loc.line, loc.column + loc.length));
}

const char *location_json(Arena *arena, const Analysis *analysis, Loc loc) {
    return arena_format(arena, "{\"uri\":%s,\"range\":%s}",
                        json_quote(arena, find_page(analysis, loc.source)->uri),
                        range_json(arena, analysis, loc));
}

Loc name_loc(const Node *syntax) {
    Loc loc = syntax->loc;
    loc.before = 0;
    loc.length = (uint32_t)strlen(syntax->text);
    return loc;
}
