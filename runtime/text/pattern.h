/* pattern.h: the patterns of tokenizer.json, which are written for Oniguruma and run on PCRE2. */
#ifndef TL_PATTERN_H
#define TL_PATTERN_H

#include "runtime/text/bytes.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Null on failure, with the bare cause in tl_last_error(). pcre2_code_free releases it. */
pcre2_code *tl_pattern_compile(tl_span source, bool is_literal);

/* The matches in valid UTF-8, from left to right. Set the first three fields, and zero the rest. */
typedef struct {
    const pcre2_code *pattern;
    pcre2_match_data *work;
    tl_span text;
    size_t begin, end; /* of the latest match */
    bool has_matched;
    bool has_failed; /* with the bare cause in tl_last_error() */
} tl_search;

bool tl_search_next(tl_search *search);

#endif
