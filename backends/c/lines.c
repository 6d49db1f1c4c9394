/* lines.c: lines and helpers, and which of them are needed. */
#include "backends/c/emitter.h"
#include "backends/c/spelling.h"

#include <string.h>

Symbol *new_symbol(Emitter *e, const char *wish, const char *type) {
    Symbol *symbol = arena_alloc(&e->cx->arena, sizeof *symbol);
    *symbol = (Symbol){.name = names_declare(&e->names, wish), .type = type};
    return symbol;
}

const char *need(Emitter *e, Symbol *symbol) {
    LIST_PUSH(&e->cx->arena, &e->noted, symbol);
    return symbol->name;
}

/* Takes what was noted since e->noted.count was `mark`. */
static Symbols take_needs(Emitter *e, size_t mark) {
    Symbols needs = {0};
    for (size_t i = mark; i < e->noted.count; i++)
        LIST_PUSH(&e->cx->arena, &needs, e->noted.items[i]);
    e->noted.count = mark;
    return needs;
}

static void add_line(Emitter *e, Line line) {
    line.depth = e->routine.depth;
    line.loc = e->routine.loc;
    LIST_PUSH(&e->cx->arena, &e->routine.lines, line);
}

void emit_line(Emitter *e, const char *format, ...) {
    Text code = {.arena = &e->cx->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&code, format, arguments);
    va_end(arguments);
    add_line(e, (Line){.code = text_string(&code), .needs = take_needs(e, 0)});
}

void emit_definition(Emitter *e, Symbol *symbol, const char *value, size_t mark) {
    add_line(e, (Line){.code = FORMAT(e, "%s%s = %s;", symbol->type, symbol->name, value),
                       .needs = take_needs(e, mark),
                       .subject = symbol,
                       .when_used = true});
}

void emit_discard(Emitter *e, Symbol *symbol) {
    add_line(e, (Line){.code = FORMAT(e, "(void)%s;", symbol->name), .subject = symbol});
}

bool need_helper(Emitter *e, const char *name) {
    for (size_t i = 0; i < e->helpers.count; i++) {
        if (strcmp(e->helpers.items[i].symbol->name, name) != 0) continue;
        need(e, e->helpers.items[i].symbol);
        return true;
    }
    return false;
}

void define_helper(Emitter *e, const char *name, size_t mark, Helper helper) {
    helper.symbol = arena_alloc(&e->cx->arena, sizeof(Symbol));
    *helper.symbol = (Symbol){.name = name, .needs = take_needs(e, mark)};
    if (!helper.portable) helper.portable = helper.native;
    LIST_PUSH(&e->cx->arena, &e->helpers, helper);
    need(e, helper.symbol);
}

static void mark_used(Symbols symbols) {
    for (size_t i = 0; i < symbols.count; i++) {
        if (symbols.items[i]->used) continue;
        symbols.items[i]->used = true;
        mark_used(symbols.items[i]->needs);
    }
}

static void cite(Emitter *e, const Line *line, Text *out) {
    enum { LONGEST_QUOTE = 72 };
    const char *path = line->loc.source->path;
    const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *source = loc_line(&e->cx->arena, line->loc);
    source = source ? source + strspn(source, " \t") : "";
    size_t length = strnlen(source, LONGEST_QUOTE);
    while (length && (source[length] & 0xc0) == 0x80) length--; /* inside a character */
    const char *citation = FORMAT(e, "%s:%u%s%.*s%s", file, line->loc.line, *source ? ": " : "",
                                  (int)length, source, source[length] ? "..." : "");
    text_format(out, "%*s/* %s */\n", 4 * line->depth, "", c_comment_text(&e->cx->arena, citation));
}

const char *finish_routine(Emitter *e) {
    Line *lines = e->routine.lines.items;
    for (size_t i = e->routine.lines.count; i-- > 0;) {
        if (lines[i].subject && lines[i].subject->used != lines[i].when_used)
            lines[i].code = NULL;
        else
            mark_used(lines[i].needs);
    }
    Text out = {.arena = &e->cx->arena};
    Loc cited = {0};
    for (size_t i = 0; i < e->routine.lines.count; i++) {
        if (!lines[i].code) continue;
        Loc loc = lines[i].loc;
        if (loc.source && loc.line && (loc.source != cited.source || loc.line != cited.line)) {
            cite(e, &lines[i], &out);
            cited = loc;
        }
        if (e->has_lines && cited.source)
            text_format(&out, "#line %u %s\n%*s%s\n", cited.line,
                        c_string_literal(&e->cx->arena, cited.source->path), 4 * lines[i].depth, "",
                        lines[i].code);
        else
            c_add_line(&out, lines[i].depth, lines[i].code);
    }
    if (e->has_lines) text_add(&out, "#line 1 \"<tlc>\"\n");
    return text_string(&out);
}
