/* tokenizer.h: a tokenizer.json as a chain of small steps, then byte-pair encoding.
 *
 * Each of the file's normalisers and pre-tokenizers becomes a few steps, which rewrite a piece of
 * text or cut it up. A loaded tokenizer never changes, so threads may share it.
 */
#ifndef TL_TOKENIZER_H
#define TL_TOKENIZER_H

#include "runtime/files/json.h"
#include "runtime/text/pattern.h"
#include "runtime/text/table.h"

enum { TL_MAX_STEPS = 64, TL_MAX_TOKEN_ID = (1 << 24) - 1 };

typedef enum {
    TL_STEP_UNICODE,     /* a normal form, by utf8proc's `options` */
    TL_STEP_LOWERCASE,   /* one character at a time */
    TL_STEP_REPLACE,     /* each match of `pattern` by `text` */
    TL_STEP_PREPEND,     /* `text` */
    TL_STEP_START_WITH,  /* prepends `text`, unless it is there */
    TL_STEP_SPELL_BYTES, /* in the byte-level alphabet */
    TL_STEP_SPLIT,       /* round the matches of `pattern`, by the tl_split in `options` */
} tl_step_kind;

typedef enum {
    TL_SPLIT_ISOLATED,
    TL_SPLIT_REMOVED,
    TL_SPLIT_WITH_PREVIOUS,
    TL_SPLIT_WITH_NEXT,
    TL_SPLIT_CONTIGUOUS
} tl_split;

typedef struct {
    tl_step_kind kind;
    pcre2_code *pattern;
    tl_span text;
    int options;
    bool is_inverted;   /* a split takes what does not match for the delimiter */
    bool is_only_first; /* it applies only to a piece that has a lead */
} tl_step;

typedef struct {
    tl_step items[TL_MAX_STEPS];
    size_t count;
} tl_steps;

typedef struct {
    int32_t id;
    bool is_single_word, strips_left, strips_right;
} tl_added_token;

/* Tokens that are found in the text before it is split. */
typedef struct {
    tl_table table; /* to an index in `tokens` */
    tl_added_token *tokens;
    size_t count;
    size_t *sizes, size_count; /* each size once, longest first */
    bool starts[256];
} tl_added_tokens;

typedef struct {
    int32_t pair[2], merged;
} tl_merge;

typedef struct {
    tl_table ids;   /* by spelling */
    tl_table ranks; /* by pair, to an index in `merges` */
    tl_merge *merges;
    int32_t unknown;    /* or -1 */
    bool lacks_unknown; /* it is named, but has no id: an error once it is needed */
    bool fuses_unknown, falls_back_on_bytes, ignores_merges;
} tl_bpe;

typedef enum { TL_BYTES_NONE, TL_BYTES_SPELT, TL_BYTES_NUMBERED /* as <0x0A> */ } tl_byte_style;

typedef struct {
    tl_steps steps; /* on each token */
    tl_byte_style bytes;
    tl_span separator;
    tl_span stripped; /* from the start of the whole text, up to `strip_count` times */
    uint8_t strip_count;
} tl_decoder;

typedef struct {
    const char *data; /* null where no token has the id */
    uint32_t size;
    bool is_special;
} tl_token;

typedef struct {
    tl_added_tokens as_written, normalized;
    tl_steps normalizer, pre_tokenizer;
    tl_bpe bpe;
    tl_buffer before, after; /* the ids that the post-processor puts round a text */
    tl_decoder decoder;
    tl_token *tokens; /* by id */
    int32_t token_count;
    tl_table added_ids;
    pcre2_code *word_character, *space_character;
    struct tl_block *blocks; /* the memory that all this points into */
} tl_tokenizer;

/* load.c. Null on failure, with "PATH: error: CAUSE" in tl_last_error(). */
tl_tokenizer *tl_tokenizer_load(const char *path);
void tl_tokenizer_release(tl_tokenizer *tokenizer);

/* The rest give false on failure, with the bare cause in tl_last_error(). Ids are int32_t. */

/* rewrite.c: steps that do not split. `result` starts empty. *lead is kept up to date: it
 * counts the bytes at the start that were made from the first character of the whole text. */
bool tl_step_rewrite(const tl_step *step, pcre2_match_data *work, tl_span text, size_t *lead,
                     tl_buffer *result);
bool tl_steps_rewrite(const tl_steps *steps, pcre2_match_data *work, tl_span text, size_t *lead,
                      tl_buffer *result);
bool tl_buffer_check(const tl_buffer *buffer);

/* bpe.c */
bool tl_bpe_encode(const tl_bpe *bpe, tl_span word, tl_buffer *ids);

/* encode.c */
bool tl_encode(const tl_tokenizer *tokenizer, tl_span text, bool adds_special, tl_buffer *ids);

/* decode.c: both add whole characters to `text`. A stream starts zeroed, and flushing zeroes it. */
typedef struct {
    uint8_t held[4], held_count; /* the start of a character */
    uint8_t stripped_count;
    uint8_t has_token, has_text;
} tl_stream;

bool tl_decode(const tl_tokenizer *tokenizer, tl_stream *stream, int64_t id, bool shows_special,
               tl_buffer *text);
bool tl_decode_flush(const tl_tokenizer *tokenizer, tl_stream *stream, tl_buffer *text);

#endif
