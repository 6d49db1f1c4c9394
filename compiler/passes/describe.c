#include "compiler/passes/describe.h"

#include <string.h>

enum { LONGEST_QUOTE = 40 };

static const char *past_word(const char *text, const char *word) {
    size_t length = strlen(word);
    if (strncmp(text, word, length) != 0 || is_name_character(text[length])) return NULL;
    return text + length + strspn(text + length, " \t");
}

static bool assigns(const char *line, const char *name) {
    line += strspn(line, " \t");
    const char *declared = past_word(line, "const");
    if (!declared) declared = past_word(line, "var");
    return past_word(declared ? declared : line, name) != NULL;
}

static const char *skip_characters(const char *text, uint32_t count) {
    for (; *text && count; text++) count -= (text[1] & 0xc0) != 0x80;
    return text;
}

const char *describe_variable(Context *cx, const Node *variable, Loc loc) {
    const char *line = cx->remarks.wanted ? loc_line(&cx->arena, loc) : NULL;
    uint32_t length = loc.before + loc.length;
    /* A loop stands for what it carries. */
    const char *at = line ? skip_characters(line, loc.column - 1) : "";
    if (!line || past_word(at, "for") || past_word(at, "parallel") ||
        assigns(line, variable->text) || loc.before >= loc.column || length < 2)
        return arena_format(&cx->arena, "'%s'", variable->text);
    const char *first = skip_characters(line, loc.column - 1 - loc.before);
    const char *end = skip_characters(first, length < LONGEST_QUOTE ? length : LONGEST_QUOTE);
    if (past_word(first, "return")) return "the result";
    return arena_format(&cx->arena, "'%.*s%s'", (int)(end - first), first,
                        length > LONGEST_QUOTE ? "..." : "");
}

const char *describe_lets(Context *cx, Nodes lets) {
    Strings descriptions = {0};
    for (size_t i = 0; i < lets.count; i++)
        LIST_PUSH(&cx->arena, &descriptions, describe_let(cx, lets.items[i]));
    return list_in_words(&cx->arena, descriptions);
}
