#include "runtime/text/pattern.h"

#include "runtime/error.h"
#include "tl.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORD_CHARACTERS "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}"
/* Outside a class, Oniguruma adds the powers and fractions of Latin-1. */
#define BARE_WORD_CHARACTERS WORD_CHARACTERS "\\xb2\\xb3\\xb9\\xbc-\\xbe"

typedef struct {
    const char *in;
    tl_buffer out;
    int depth; /* of character classes */
} Translation;

static void report(int error) {
    uint8_t cause[128];
    pcre2_get_error_message(error, cause, sizeof cause);
    tl_fail(TL_ERROR_FILE, "%s", (const char *)cause);
}

static pcre2_code *compile(tl_span source, uint32_t options) {
    int error;
    size_t offset;
    pcre2_code *pattern = pcre2_compile((PCRE2_SPTR)source.data, source.size, options | PCRE2_UTF,
                                        &error, &offset, NULL);
    if (!pattern) report(error);
    return pattern;
}

static bool is_script(const char *name, int length) {
    char probe[64];
    snprintf(probe, sizeof probe, "\\p{sc:%.*s}", length, name);
    pcre2_code *pattern = compile(tl_span_of(probe), 0);
    bool exists = pattern != NULL;
    pcre2_code_free(pattern);
    return exists;
}

static bool copy(Translation *t, size_t size) {
    tl_buffer_add(&t->out, t->in, size);
    t->in += size;
    return true;
}

static bool respell(Translation *t, size_t size, const char *spelling) {
    tl_buffer_add(&t->out, spelling, strlen(spelling));
    t->in += size;
    return true;
}

static bool translate_escape(Translation *t) {
    char letter = t->in[1];
    switch (letter) {
    case 's': return respell(t, 2, "\\p{White_Space}"); /* PCRE2's own has U+180E too */
    case 'S': return respell(t, 2, "\\P{White_Space}");
    case 'w': return respell(t, 2, t->depth ? WORD_CHARACTERS : "[" BARE_WORD_CHARACTERS "]");
    case 'W': return !t->depth && respell(t, 2, "[^" BARE_WORD_CHARACTERS "]");
    case 'u':
        if (strspn(t->in + 2, "0123456789abcdefABCDEF") < 4) return false;
        return respell(t, 2, "\\x{") && copy(t, 4) && respell(t, 0, "}");
    case 'p':
    case 'P':
    case 'x': {
        const char *end = t->in[2] == '{' ? strchr(t->in, '}') : NULL;
        if (!end) return letter == 'x' && t->in[2] < '8' && copy(t, 2);
        copy(t, 3);
        /* By its bare name, PCRE2 would add the characters that a script shares with others. */
        if (letter != 'x' && is_script(t->in, (int)(end - t->in))) respell(t, 0, "sc:");
        return copy(t, (size_t)(end + 1 - t->in));
    }
    default:
        return letter && (!isalnum((uint8_t)letter) || strchr("dDtnrfaeAzZ", letter)) && copy(t, 2);
    }
}

/* A class within a class adds its members. */
static bool translate_in_class(Translation *t) {
    if (t->in[0] == '&' && t->in[1] == '&') return false;
    if (*t->in == '[') return !strchr("^:]-", t->in[1]) && ++t->depth && respell(t, 1, "");
    if (*t->in != ']') return copy(t, 1);
    return --t->depth ? t->in[1] != '-' && respell(t, 1, "") : copy(t, 1);
}

static bool translate_count(Translation *t) {
    size_t inside = strspn(t->in + 1, "0123456789,");
    if (!inside || t->in[inside + 1] != '}') return copy(t, 1);
    /* After a count, Oniguruma reads these as a second quantifier. */
    char next = t->in[inside + 2];
    if (next == '+' || (next == '?' && !memchr(t->in, ',', inside + 1))) return false;
    return respell(t, 1, t->in[1] == ',' ? "{0" : "{") && copy(t, inside + 1);
}

/* Takes one element. False for one that the two dialects would read differently. */
static bool translate_next(Translation *t) {
    if (*t->in == '\\') return translate_escape(t);
    if (t->depth) return translate_in_class(t);
    if (*t->in == '{') return translate_count(t);
    if (*t->in == '[') {
        t->depth = 1;
        copy(t, t->in[1] == '^' ? 2 : 1);
        return *t->in != ']' || copy(t, 1);
    }
    if (t->in[0] == '(' && t->in[1] == '?' && !strchr(":=!<>", t->in[2]) &&
        strncmp(t->in, "(?i:", 4) != 0 && (t->out.size || strncmp(t->in, "(?i)", 4) != 0))
        return false;
    return copy(t, 1);
}

pcre2_code *tl_pattern_compile(tl_span source, bool is_literal) {
    if (is_literal) return compile(source, PCRE2_LITERAL);
    Translation t = {.in = source.data};
    bool is_shared = true;
    while (is_shared && t.in < source.data + source.size) is_shared = translate_next(&t);
    pcre2_code *pattern = NULL;
    if (!is_shared)
        tl_fail(TL_ERROR_FILE, "the syntax at '%.8s' is not supported", t.in);
    else if (t.out.has_failed)
        tl_fail(TL_ERROR_MEMORY, "out of memory");
    else
        pattern = compile(tl_buffer_span(&t.out), PCRE2_UCP | PCRE2_MULTILINE);
    free(t.out.data);
    return pattern;
}

bool tl_search_next(tl_search *search) {
    for (size_t from = search->end;; tl_utf8_next(search->text, &from)) {
        int found = pcre2_match(search->pattern, (PCRE2_SPTR)search->text.data, search->text.size,
                                from, PCRE2_NO_UTF_CHECK, search->work, NULL);
        if (found < 0) {
            search->has_failed = found != PCRE2_ERROR_NOMATCH;
            if (search->has_failed) report(found);
            return false;
        }
        const size_t *ends = pcre2_get_ovector_pointer(search->work);
        /* An empty match does not count where the last one ended. */
        if (ends[1] > search->end || !search->has_matched) {
            search->begin = ends[0];
            search->end = ends[1];
            return search->has_matched = true;
        }
        if (from == search->text.size) return false;
    }
}
