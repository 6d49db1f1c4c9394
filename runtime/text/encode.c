/* encode.c: text to ids. Each piece goes through all the later stages before the next is cut off:
 *   added tokens as written -> normaliser -> added tokens normalised -> pre-tokenizer -> BPE */
#include "runtime/error.h"
#include "runtime/text/tokenizer.h"
#include "tl.h"

#include <stdlib.h>

typedef struct {
    const tl_tokenizer *tokenizer;
    pcre2_match_data *work;
    tl_buffer *ids;
} Encoder;

typedef struct {
    tl_span text;
    size_t lead; /* as tl_step_rewrite counts it */
} Piece;

static Piece part_of(Piece piece, size_t begin, size_t end) {
    return (Piece){tl_span_part(piece.text, begin, end),
                   piece.lead > begin ? piece.lead - begin : 0};
}

static bool pre_tokenize(Encoder *e, size_t step_index, Piece piece);

/* A split sees its text as segments, each a delimiter or not, and gathers them into parts. */
typedef struct {
    size_t step_index;
    Piece whole;
    size_t begin, end; /* of the part so far */
    bool is_delimiter; /* its last segment */
} Splitter;

static bool joins(tl_split behaviour, bool is_left_delimiter, bool is_right_delimiter) {
    switch (behaviour) {
    case TL_SPLIT_WITH_PREVIOUS: return !is_left_delimiter && is_right_delimiter;
    case TL_SPLIT_WITH_NEXT: return is_left_delimiter && !is_right_delimiter;
    case TL_SPLIT_CONTIGUOUS: return is_left_delimiter == is_right_delimiter;
    case TL_SPLIT_ISOLATED:
    case TL_SPLIT_REMOVED: break;
    }
    return false;
}

static bool end_part(Encoder *e, Splitter *s) {
    const tl_step *step = &e->tokenizer->pre_tokenizer.items[s->step_index];
    Piece part = part_of(s->whole, s->begin, s->end);
    s->begin = s->end;
    if (s->is_delimiter && step->options == TL_SPLIT_REMOVED) return true;
    return pre_tokenize(e, s->step_index + 1, part);
}

static bool add_segment(Encoder *e, Splitter *s, size_t end, bool is_match) {
    const tl_step *step = &e->tokenizer->pre_tokenizer.items[s->step_index];
    bool is_delimiter = is_match != step->is_inverted;
    if (!is_match && end == s->end) return true;
    if (!joins((tl_split)step->options, s->is_delimiter, is_delimiter) && !end_part(e, s))
        return false;
    s->end = end;
    s->is_delimiter = is_delimiter;
    return true;
}

static bool split(Encoder *e, size_t step_index, Piece piece) {
    const tl_step *step = &e->tokenizer->pre_tokenizer.items[step_index];
    Splitter s = {.step_index = step_index, .whole = piece};
    tl_search search = {.pattern = step->pattern, .work = e->work, .text = piece.text};
    while (tl_search_next(&search))
        if (!add_segment(e, &s, search.begin, false) || !add_segment(e, &s, search.end, true))
            return false;
    return !search.has_failed && add_segment(e, &s, piece.text.size, false) && end_part(e, &s);
}

static bool pre_tokenize(Encoder *e, size_t step_index, Piece piece) {
    const tl_steps *steps = &e->tokenizer->pre_tokenizer;
    if (!piece.text.size) return true;
    if (step_index == steps->count) return tl_bpe_encode(&e->tokenizer->bpe, piece.text, e->ids);
    const tl_step *step = &steps->items[step_index];
    if (step->kind == TL_STEP_SPLIT) return split(e, step_index, piece);
    tl_buffer text = {0};
    bool is_done = tl_step_rewrite(step, e->work, piece.text, &piece.lead, &text) &&
                   pre_tokenize(e, step_index + 1, (Piece){tl_buffer_span(&text), piece.lead});
    free(text.data);
    return is_done;
}

static bool is_at(const Encoder *e, const pcre2_code *kind, tl_span text, size_t offset) {
    if (offset == text.size) return false;
    size_t end = offset;
    tl_utf8_next(text, &end);
    return tl_search_next(
        &(tl_search){.pattern = kind, .work = e->work, .text = tl_span_part(text, offset, end)});
}

static bool is_before(const Encoder *e, const pcre2_code *kind, tl_span text, size_t offset) {
    return offset && is_at(e, kind, text, tl_utf8_previous(text, offset));
}

/* The longest that starts at *offset, which then moves past it, or else on by a byte. */
static const tl_added_token *added_token_at(const tl_added_tokens *added, tl_span text,
                                            size_t *offset) {
    size_t begin = (*offset)++;
    if (!added->starts[(uint8_t)text.data[begin]]) return NULL;
    for (size_t i = 0; i < added->size_count; i++) {
        size_t end = begin + added->sizes[i];
        if (end > text.size) continue;
        int32_t index = tl_table_get(&added->table, tl_span_part(text, begin, end));
        if (index < 0) continue;
        *offset = end;
        return &added->tokens[index];
    }
    return NULL;
}

static bool split_at_added(Encoder *e, const tl_added_tokens *added, Piece piece,
                           bool (*encode_between)(Encoder *, Piece)) {
    const pcre2_code *word = e->tokenizer->word_character, *space = e->tokenizer->space_character;
    tl_span text = piece.text;
    size_t done = 0;
    for (size_t offset = 0; offset < text.size;) {
        size_t begin = offset;
        const tl_added_token *token = added_token_at(added, text, &offset);
        if (!token || (token->is_single_word &&
                       (is_before(e, word, text, begin) || is_at(e, word, text, offset))))
            continue;
        while (token->strips_left && begin > done && is_before(e, space, text, begin))
            begin = tl_utf8_previous(text, begin);
        if (begin > done && !encode_between(e, part_of(piece, done, begin))) return false;
        tl_buffer_add(e->ids, &token->id, sizeof token->id);
        done = offset;
        while (token->strips_right && is_at(e, space, text, done)) tl_utf8_next(text, &done);
    }
    return done == text.size || encode_between(e, part_of(piece, done, text.size));
}

static bool encode_normalized(Encoder *e, Piece piece) { return pre_tokenize(e, 0, piece); }

static bool encode_as_written(Encoder *e, Piece piece) {
    const tl_tokenizer *tokenizer = e->tokenizer;
    tl_buffer text = {0};
    bool is_done =
        tl_steps_rewrite(&tokenizer->normalizer, e->work, piece.text, &piece.lead, &text) &&
        split_at_added(e, &tokenizer->normalized, (Piece){tl_buffer_span(&text), piece.lead},
                       encode_normalized);
    free(text.data);
    return is_done;
}

bool tl_encode(const tl_tokenizer *tokenizer, tl_span text, bool adds_special, tl_buffer *ids) {
    size_t valid = tl_utf8_valid_size(text.data, text.size);
    if (valid < text.size) {
        tl_fail(TL_ERROR_CHECK, "the text is not UTF-8: it has the byte 0x%02x at offset %zu",
                (uint8_t)text.data[valid], valid);
        return false;
    }
    Piece whole = {text, 0};
    if (text.size) tl_utf8_next(text, &whole.lead);
    Encoder e = {tokenizer, pcre2_match_data_create(1, NULL), ids};
    ids->has_failed |= !e.work;
    if (adds_special) tl_buffer_add(ids, tokenizer->before.data, tokenizer->before.size);
    bool is_done = tl_buffer_check(ids) &&
                   split_at_added(&e, &tokenizer->as_written, whole, encode_as_written);
    if (adds_special) tl_buffer_add(ids, tokenizer->after.data, tokenizer->after.size);
    pcre2_match_data_free(e.work);
    return is_done && tl_buffer_check(ids);
}
