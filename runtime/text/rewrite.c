/* rewrite.c: the steps that turn one text into another. */
#include "runtime/error.h"
#include "runtime/text/tokenizer.h"
#include "tl.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { CAPITAL_I_WITH_DOT = 0x130, COMBINING_DOT = 0x307 };

bool tl_buffer_check(const tl_buffer *buffer) {
    if (buffer->has_failed) tl_fail(TL_ERROR_MEMORY, "out of memory");
    return !buffer->has_failed;
}

static void normalize(tl_span text, int options, tl_buffer *result) {
    uint8_t *normal;
    ptrdiff_t size = utf8proc_map((const uint8_t *)text.data, (ptrdiff_t)text.size, &normal,
                                  (utf8proc_option_t)options);
    result->has_failed |= size < 0;
    tl_buffer_add(result, normal, (size_t)size);
    free(normal);
}

static void lowercase(tl_span text, tl_buffer *result) {
    for (size_t offset = 0; offset < text.size;) {
        int32_t character = tl_utf8_next(text, &offset);
        tl_buffer_add_character(result, utf8proc_tolower(character));
        if (character == CAPITAL_I_WITH_DOT) tl_buffer_add_character(result, COMBINING_DOT);
    }
}

/* A replacement counts as made from the last character of its match. */
static bool replace(const tl_step *step, tl_search search, size_t *lead, tl_buffer *result) {
    size_t given = *lead;
    for (size_t done = 0;; done = search.end) {
        bool has_match = tl_search_next(&search);
        size_t kept = (has_match ? search.begin : search.text.size) - done;
        if (done < given) *lead = result->size + (kept < given - done ? kept : given - done);
        tl_buffer_add(result, search.text.data + done, kept);
        if (!has_match) return !search.has_failed && tl_buffer_check(result);
        tl_buffer_add(result, step->text.data, step->text.size);
        if (given && search.end <= given) *lead = result->size;
    }
}

static void convert(const tl_step *step, tl_span text, tl_buffer *result) {
    switch (step->kind) {
    case TL_STEP_UNICODE: normalize(text, step->options, result); break;
    case TL_STEP_LOWERCASE: lowercase(text, result); break;
    case TL_STEP_PREPEND:
    case TL_STEP_START_WITH:
        if (step->kind == TL_STEP_PREPEND || !tl_span_starts_with(text, step->text))
            tl_buffer_add(result, step->text.data, step->text.size);
        tl_buffer_add(result, text.data, text.size);
        break;
    case TL_STEP_SPELL_BYTES:
        for (size_t i = 0; i < text.size; i++)
            tl_buffer_add_character(result, tl_character_of_byte((uint8_t)text.data[i]));
        break;
    case TL_STEP_REPLACE:
    case TL_STEP_SPLIT: break;
    }
}

bool tl_step_rewrite(const tl_step *step, pcre2_match_data *work, tl_span text, size_t *lead,
                     tl_buffer *result) {
    if (!text.size) return true;
    if (step->is_only_first && !*lead) {
        tl_buffer_add(result, text.data, text.size);
        return tl_buffer_check(result);
    }
    if (step->kind == TL_STEP_REPLACE)
        return replace(step, (tl_search){.pattern = step->pattern, .work = work, .text = text},
                       lead, result);
    if (*lead) {
        /* Composing may have joined the lead to what follows it. */
        size_t end = 0;
        while (end < *lead && end < text.size) tl_utf8_next(text, &end);
        convert(step, tl_span_part(text, 0, end), result);
        *lead = result->size;
        result->size = 0;
    }
    convert(step, text, result);
    return tl_buffer_check(result);
}

bool tl_steps_rewrite(const tl_steps *steps, pcre2_match_data *work, tl_span text, size_t *lead,
                      tl_buffer *result) {
    tl_buffer_add(result, text.data, text.size);
    bool is_done = tl_buffer_check(result);
    for (size_t i = 0; is_done && i < steps->count; i++) {
        tl_buffer next = {0};
        is_done = tl_step_rewrite(&steps->items[i], work, tl_buffer_span(result), lead, &next);
        free(result->data);
        *result = next;
    }
    return is_done;
}
