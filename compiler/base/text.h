/* text.h: strings under construction, and the files that a compilation yields. */
#ifndef TLC_TEXT_H
#define TLC_TEXT_H

#include "compiler/base/arena.h"

#include <stdarg.h>
#include <stdbool.h>

/* Starts as (Text){.arena = arena}. It may hold any bytes. */
typedef struct {
    Arena *arena;
    char *data;
    size_t length, capacity;
} Text;

void text_append(Text *text, const char *bytes, size_t length);
void text_add(Text *text, const char *string);
void text_format(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(Text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* NUL-terminated and never null. */
const char *text_string(const Text *text);

bool starts_with(const char *text, const char *start);
/* An ASCII letter, a digit or _. */
bool is_name_character(char c);

/* Of the well-formed character that starts here, or 0. */
size_t utf8_length(const char *text);
/* A string of JSON, in which a byte that is not UTF-8 becomes U+FFFD. */
const char *json_quote(Arena *arena, const char *text);

typedef LIST(const char *) Strings;
/* "a, b and c", without repeats. */
const char *list_in_words(Arena *arena, Strings items);

/* In the first line of each source file that tlc writes, so that it can tell them from a user's. */
#define GENERATED_MARK "Written by tlc."

typedef struct {
    const char *path;
    Text contents;
} OutputFile;
typedef LIST(OutputFile) OutputFiles;

/* Keeps the candidate closest to a misspelt word. Starts as (Suggestion){.word = word}. */
typedef struct {
    const char *word;
    const char *best; /* null while none is close enough */
    size_t distance;
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *candidate);

#endif
