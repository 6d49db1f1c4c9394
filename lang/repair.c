/* repair.c: parses source that is being typed. A declaration that fails is tried again without the
 * line at fault, or with the brace that it lacks, so the rest of it keeps its meaning and place. */
#include "lang/editor.h"
#include "lang/lang.h"
#include "lang/parser.h"

#include <string.h>

enum { MAX_REPAIRS = 8 };

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static Strings lines_of(Arena *arena, Excerpt part) {
    Strings lines = {0};
    const char *text = part.source->text;
    for (size_t begin = part.begin, end = begin; begin < part.end; begin = ++end) {
        while (end < part.end && text[end] != '\n') end++;
        LIST_PUSH(arena, &lines, arena_copy(arena, text + begin, end - begin));
    }
    return lines;
}

/* The braces that a line closes and leaves open. */
typedef struct {
    int closed, opened;
} Braces;

static Braces braces_of(const char *line) {
    Braces braces = {0};
    for (bool is_quoted = false; *line && (is_quoted || *line != '#'); line++) {
        is_quoted ^= *line == '"';
        if (is_quoted && *line == '\\' && line[1]) line++;
        if (is_quoted) continue;
        braces.closed += *line == '}' && !braces.opened;
        braces.opened += (*line == '{') - (*line == '}' && braces.opened);
    }
    return braces;
}

/* A line that parses, and does to the blocks what this one did. */
static const char *stand_in(Arena *arena, const char *line, const char *function) {
    Braces braces = braces_of(line);
    Text text = {.arena = arena};
    while (braces.closed--) text_add(&text, "};");
    if (function && braces.opened) text_format(&text, "fn %s() {", function);
    for (int i = function != NULL; i < braces.opened; i++) text_add(&text, "if true {");
    return text_string(&text);
}

/* The word that follows the keywords of a declaration. */
static const char *declared_name(Arena *arena, const char *line) {
    if (starts_with(line, "extern ")) line += strlen("extern ");
    line += strspn(line, NAME_CHARACTERS);
    line += strspn(line, " \t");
    return arena_copy(arena, line, strspn(line, NAME_CHARACTERS));
}

/* The lexer copies what it reads, and places name only the source, so that is lent the text. */
static Node *try_parse(Context *cx, Excerpt part, Strings lines, uint32_t *line_at_fault) {
    Text text = {.arena = &cx->arena};
    int unclosed = 0;
    for (size_t i = 0; i < lines.count; i++) {
        Braces braces = braces_of(lines.items[i]);
        unclosed += braces.opened - braces.closed;
        text_format(&text, "%s\n", lines.items[i]);
    }
    while (unclosed-- > 0) text_add(&text, "}");

    Source *source = (Source *)part.source, own = *source;
    Diagnostics before = cx->diagnostics;
    *source = (Source){own.path, text_string(&text), text.length};
    Node *file = parse_excerpt(cx, (Excerpt){source, 0, text.length, part.line});
    if (!file) *line_at_fault = cx->diagnostics.list.items[before.list.count].loc.line;
    *source = own;
    cx->diagnostics = before;
    return file;
}

static Node *repair(Context *cx, Excerpt part, Damage *damage) {
    Strings lines = lines_of(&cx->arena, part);
    if (!lines.count) return NULL;
    Wound wound = {part.source, part.line, part.line + (uint32_t)lines.count - 1,
                   declared_name(&cx->arena, lines.items[0])};
    LIST_PUSH(&cx->arena, &damage->wounds, wound);
    bool has_body = starts_with(lines.items[0], "fn ") || starts_with(lines.items[0], "kernel ");
    for (int repairs = 0; repairs < MAX_REPAIRS; repairs++) {
        uint32_t line = 0;
        Node *file = try_parse(cx, part, lines, &line);
        if (file) return file;
        size_t at = line - part.line < lines.count ? line - part.line : lines.count - 1;
        if (starts_with(lines.items[at], "const ")) {
            wound.name = declared_name(&cx->arena, lines.items[at]);
            LIST_PUSH(&cx->arena, &damage->wounds, wound);
        }
        /* Where a line has nothing left to lose, the fault lies in one above. */
        for (;; at--) {
            const char *function = !at && has_body && *wound.name ? wound.name : NULL;
            const char *simpler = stand_in(&cx->arena, lines.items[at], function);
            bool is_new = strcmp(simpler, lines.items[at]) != 0;
            lines.items[at] = simpler;
            if (is_new) break;
            if (!at) return NULL;
        }
    }
    return NULL;
}

Node *lang_parse_unfinished(Context *cx, const Source *source, Damage *damage) {
    bool is_refused = is_too_long(cx, source);
    Node *whole = is_refused ? NULL : lang_parse(cx, source);
    if (whole) return whole;
    Nodes declarations = {0};
    for (Excerpt part = {source, 0, 0, 1}; part.end < source->length && !is_refused;) {
        part = next_declaration(part);
        Diagnostics before = cx->diagnostics;
        Node *file = parse_excerpt(cx, part);
        cx->diagnostics = before;
        if (!file) file = repair(cx, part, damage);
        if (file) nodes_append(cx, &declarations, file->args, file->count);
    }
    Loc start = {.source = source, .line = 1, .column = 1};
    return ir_syntax(cx, (Head){.op = OP_FILE}, start, declarations.items, declarations.count);
}
