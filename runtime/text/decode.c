/* decode.c: ids to text, one at a time. A token gives bytes, which leave as whole characters. */
#include "runtime/error.h"
#include "runtime/text/tokenizer.h"
#include "tl.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

typedef struct {
    const tl_decoder *decoder;
    tl_stream *stream;
    tl_buffer *text;
} Output;

static void put_character(Output out, tl_span character) {
    if (!*character.data) character = tl_span_of(REPLACEMENT_CHARACTER); /* strings end at a NUL */
    if (!out.stream->has_text && out.stream->stripped_count < out.decoder->strip_count &&
        tl_span_starts_with(character, out.decoder->stripped)) {
        out.stream->stripped_count++;
        return;
    }
    out.stream->has_text = true;
    tl_buffer_add(out.text, character.data, character.size);
}

/* A character that was cut short gives one mark, or one for each byte that was a token. */
static void give_up_held(Output out) {
    int marks = out.stream->held_count;
    if (marks && out.decoder->bytes != TL_BYTES_NUMBERED) marks = 1;
    while (marks--) put_character(out, tl_span_of(REPLACEMENT_CHARACTER));
    out.stream->held_count = 0;
}

/* 0 for a byte that starts no character. */
static size_t character_size(uint8_t first) {
    if (first < 0xc2) return first < 0x80;
    return first < 0xe0 ? 2 : first < 0xf0 ? 3 : first < 0xf5 ? 4 : 0;
}

static bool continues(const tl_stream *stream, uint8_t byte) {
    uint8_t first = stream->held_count == 1 ? stream->held[0] : 0;
    uint8_t lowest = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    return byte >= lowest && byte <= highest;
}

static void put_byte(Output out, uint8_t byte) {
    tl_stream *stream = out.stream;
    if (!continues(stream, byte)) give_up_held(out);
    stream->held[stream->held_count++] = byte;
    size_t size = character_size(stream->held[0]);
    if (!size) {
        give_up_held(out);
    } else if (stream->held_count >= size) {
        put_character(out, (tl_span){(const char *)stream->held, size});
        stream->held_count = 0;
    }
}

static void put_bytes(Output out, tl_span bytes) {
    for (size_t i = 0; i < bytes.size; i++) put_byte(out, (uint8_t)bytes.data[i]);
}

static bool spells_bytes(tl_span token) {
    for (size_t offset = 0; offset < token.size;)
        if (tl_byte_of_character(tl_utf8_next(token, &offset)) < 0) return false;
    return true;
}

static bool is_numbered_byte(tl_span token) {
    return token.size == strlen("<0x00>") && tl_span_starts_with(token, tl_span_of("<0x")) &&
           isxdigit((uint8_t)token.data[3]) && isxdigit((uint8_t)token.data[4]) &&
           token.data[5] == '>';
}

static void put_token(Output out, tl_span token) {
    if (out.decoder->bytes == TL_BYTES_SPELT && spells_bytes(token))
        for (size_t offset = 0; offset < token.size;)
            put_byte(out, (uint8_t)tl_byte_of_character(tl_utf8_next(token, &offset)));
    else if (out.decoder->bytes == TL_BYTES_NUMBERED && is_numbered_byte(token))
        put_byte(out, (uint8_t)strtoul(token.data + strlen("<0x"), NULL, 16));
    else
        put_bytes(out, token);
}

bool tl_decode(const tl_tokenizer *tokenizer, tl_stream *stream, int64_t id, bool shows_special,
               tl_buffer *text) {
    if (id < 0) {
        tl_fail(TL_ERROR_CHECK, "the token id %" PRId64 " is negative", id);
        return false;
    }
    /* Models pad their vocabularies with ids that have no text. */
    const tl_token *token = id < tokenizer->token_count ? &tokenizer->tokens[id] : NULL;
    if (!token || !token->data || (token->is_special && !shows_special)) return true;

    Output out = {&tokenizer->decoder, stream, text};
    pcre2_match_data *work = pcre2_match_data_create(1, NULL);
    tl_buffer rewritten = {.has_failed = !work};
    size_t lead = stream->has_token ? 0 : token->size;
    bool is_done = tl_steps_rewrite(&out.decoder->steps, work, (tl_span){token->data, token->size},
                                    &lead, &rewritten);
    if (stream->has_token) put_bytes(out, out.decoder->separator);
    if (is_done) put_token(out, tl_buffer_span(&rewritten));
    stream->has_token = true;
    free(rewritten.data);
    pcre2_match_data_free(work);
    return is_done && tl_buffer_check(text);
}

bool tl_decode_flush(const tl_tokenizer *tokenizer, tl_stream *stream, tl_buffer *text) {
    give_up_held((Output){&tokenizer->decoder, stream, text});
    *stream = (tl_stream){0};
    return tl_buffer_check(text);
}
