#include "compiler/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static char *make_room(Text *text, size_t length) {
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 64;
        char *data = arena_alloc(text->arena, text->capacity);
        if (text->length) memcpy(data, text->data, text->length);
        text->data = data;
    }
    char *end = text->data + text->length;
    text->length += length;
    end[length] = '\0';
    return end;
}

void text_append(Text *text, const char *bytes, size_t length) {
    if (length) memcpy(make_room(text, length), bytes, length);
}

void text_add(Text *text, const char *string) { text_append(text, string, strlen(string)); }

void text_vformat(Text *text, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    vsnprintf(make_room(text, length), length + 1, format, arguments);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text) { return text->data ? text->data : ""; }

bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

bool is_name_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

const char *list_in_words(Arena *arena, Strings items) {
    Strings distinct = {0};
    for (size_t i = 0; i < items.count; i++) {
        size_t j = 0;
        while (j < distinct.count && strcmp(distinct.items[j], items.items[i]) != 0) j++;
        if (j == distinct.count) LIST_PUSH(arena, &distinct, items.items[i]);
    }
    Text list = {.arena = arena};
    for (size_t i = 0; i < distinct.count; i++) {
        if (i) text_add(&list, i + 1 < distinct.count ? ", " : " and ");
        text_add(&list, distinct.items[i]);
    }
    return text_string(&list);
}

enum { LONGEST_WORD = 40 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* Edits that turn one word into the other; swapping neighbours is one, and case is free. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = smaller(best, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_consider(Suggestion *suggestion, const char *candidate) {
    size_t length = strlen(suggestion->word);
    size_t candidate_length = strlen(candidate);
    if (length > LONGEST_WORD || candidate_length > LONGEST_WORD) return;
    size_t distance = edit_distance(suggestion->word, length, candidate, candidate_length);
    if (distance <= (length + 1) / 3 && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

size_t utf8_length(const char *text) {
    const unsigned char *c = (const unsigned char *)text;
    size_t length = *c < 0x80   ? 1
                    : *c < 0xc2 ? 0
                    : *c < 0xe0 ? 2
                    : *c < 0xf0 ? 3
                    : *c < 0xf5 ? 4
                                : 0;
    for (size_t i = 1; i < length; i++)
        if ((c[i] & 0xc0) != 0x80) return 0;
    bool is_misspelt = (*c == 0xe0 && c[1] < 0xa0) || (*c == 0xed && c[1] > 0x9f) ||
                       (*c == 0xf0 && c[1] < 0x90) || (*c == 0xf4 && c[1] > 0x8f);
    return is_misspelt ? 0 : length;
}

const char *json_quote(Arena *arena, const char *text) {
    Text out = {.arena = arena};
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        size_t length = utf8_length((const char *)c);
        if (length == 0 || *c < ' ' || *c == '"' || *c == '\\')
            text_format(&out, "\\u%04x", length ? *c : 0xfffd);
        else
            text_append(&out, (const char *)c, length);
        c += length ? length : 1;
    }
    return arena_format(arena, "\"%s\"", text_string(&out));
}
