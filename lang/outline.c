/* outline.c: a declaration as a reader wants to be reminded of it. */
#include "lang/checker.h"

#include <string.h>

static size_t line_start(const char *text, size_t offset) {
    while (offset && text[offset - 1] != '\n') offset--;
    return offset;
}

static const char *comment_above(Arena *arena, const char *text, size_t begin) {
    size_t first = begin;
    while (first && text[line_start(text, first - 1)] == '#') first = line_start(text, first - 1);
    Text comment = {.arena = arena};
    for (size_t i = first; i < begin; i++) {
        if (i == first || text[i - 1] == '\n')
            i += text[i + 1] == ' ';
        else
            text_append(&comment, &text[i], i + 1 < begin);
    }
    return text_string(&comment);
}

/* A function ends before its body or its hints, and the others where their brackets close. */
static size_t head_length(const char *text, size_t length) {
    bool is_function = !strncmp(text, "fn ", 3) || !strncmp(text, "kernel ", 7);
    size_t end = 0;
    for (int depth = 0; end < length; end++) {
        char next = text[end];
        bool ends_line = next == '\n' || next == '#';
        size_t blanks = 0;
        while (end + blanks < length && strchr(" \t\n", text[end + blanks])) blanks++;
        const char *after = text + end + blanks;
        size_t left = length - end - blanks;
        if (!depth && ends_line && (left < 2 || memcmp(after, "->", 2) != 0)) break;
        if (!depth && is_function &&
            (next == '{' || (blanks && left > 5 && !memcmp(after, "with ", 5))))
            break;
        depth += (next == '(' || next == '[' || next == '{') -
                 (next == ')' || next == ']' || next == '}');
        if (blanks) end += blanks - 1;
    }
    while (end && strchr(" \t\n", text[end - 1])) end--;
    return end;
}

static Summary summarise_at(Context *cx, const Source *source, size_t begin) {
    enum { LONGEST_HEAD = 1000 };
    const char *text = source->text + begin;
    size_t left = source->length - begin;
    size_t length = head_length(text, left < LONGEST_HEAD ? left : LONGEST_HEAD);
    return (Summary){arena_copy(&cx->arena, text, length),
                     comment_above(&cx->arena, source->text, begin)};
}

Summary lang_summarise(Context *cx, const Source *source, uint32_t line) {
    size_t begin = 0;
    for (; line > 1 && begin < source->length; begin++) line -= source->text[begin] == '\n';
    return summarise_at(cx, source, begin);
}

LibraryEntries lang_library_entries(Context *cx) {
    Checker *c = arena_alloc(&cx->arena, sizeof *c);
    c->cx = cx;
    module_from_library(c, &c->library);
    LibraryEntries entries = {0};
    for (size_t i = 0; i < c->library.declarations.count; i++) {
        const Declaration *declaration = &c->library.declarations.items[i];
        Summary summary = summarise_at(cx, declaration->text.source, declaration->text.begin);
        const char *symbol = strstr(summary.head, " = tl_");
        if (symbol) /* that it is written in C is no concern of its callers */
            summary.head = arena_copy(&cx->arena, summary.head + strlen("extern "),
                                      (size_t)(symbol - summary.head) - strlen("extern "));
        if (*declaration->name != '_')
            LIST_PUSH(&cx->arena, &entries, (LibraryEntry){declaration->name, summary});
    }
    list_builtins(cx, &entries);
    return entries;
}
