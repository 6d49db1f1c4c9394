/* load_steps.c: each part that tokenizer.json can name, as steps. A table for each stage lists the
 * types and their members, and anything else is refused. */
#include "runtime/text/loader.h"

#include <string.h>
#include <utf8proc.h>

#define BYTE_LEVEL_WORDS \
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"
#define BYTE_LEVEL_MEMBERS "type add_prefix_space trim_offsets use_regex "
#define METASPACE_MEMBERS "type replacement str_rep add_prefix_space prepend_scheme split "

enum { MAX_TYPES = 16 };

typedef struct Stage Stage;

typedef struct {
    const char *name, *members;
    void (*read)(Stage *stage, const cJSON *part); /* or null, if it changes no id and no text */
} Type;

struct Stage {
    tl_loader *loader;
    const Type *types;
    const char *list; /* the member that a Sequence has */
    tl_steps *steps;
    bool is_fused; /* a decoder has joined the tokens */
};

static tl_step *add_step(Stage *s, tl_step step) {
    if (s->steps->count == TL_MAX_STEPS)
        tl_load_refuse(s->loader, "there are more than %d steps", TL_MAX_STEPS);
    s->steps->items[s->steps->count] = step;
    return &s->steps->items[s->steps->count++];
}

typedef struct {
    tl_span source;
    bool is_literal;
} Pattern;

static Pattern regex(const char *source) { return (Pattern){tl_span_of(source), false}; }

static Pattern literal(tl_span source) { return (Pattern){source, true}; }

static Pattern pattern_of(Stage *s, const cJSON *part) {
    const cJSON *pattern = tl_load_member(part, "pattern");
    tl_load_only(s->loader, pattern, "String Regex ");
    bool is_literal = tl_load_member(pattern, "String") != NULL;
    return (Pattern){tl_load_text(s->loader, pattern, is_literal ? "String" : "Regex"), is_literal};
}

static tl_step *add_matching(Stage *s, tl_step step, Pattern pattern) {
    tl_step *added = add_step(s, step);
    added->pattern = tl_load_pattern(s->loader, pattern.source, pattern.is_literal);
    return added;
}

static tl_step *add_replacement(Stage *s, Pattern pattern, tl_span text) {
    return add_matching(s, (tl_step){.kind = TL_STEP_REPLACE, .text = text}, pattern);
}

static tl_step *add_split(Stage *s, Pattern pattern, tl_split behaviour) {
    return add_matching(s, (tl_step){.kind = TL_STEP_SPLIT, .options = (int)behaviour}, pattern);
}

static void read_part(Stage *s, const cJSON *part) {
    const char *names[MAX_TYPES + 1] = {0};
    for (size_t i = 0; s->types[i].name; i++) names[i] = s->types[i].name;
    const Type *type = &s->types[tl_load_choice(s->loader, part, "type", names)];
    tl_load_only(s->loader, part, type->members);
    if (type->read) type->read(s, part);
}

static void read_sequence(Stage *s, const cJSON *part) {
    for (const cJSON *item = tl_load_list(s->loader, part, s->list)->child; item; item = item->next)
        read_part(s, item);
}

static tl_span character_of(Stage *s, const cJSON *part, const char *name) {
    tl_span text = tl_load_text(s->loader, part, name);
    if (!text.size || tl_utf8_previous(text, text.size))
        tl_load_refuse(s->loader, "'%s' must be one character", name);
    return text;
}

/* Normalisers */

static void read_normal_form(Stage *s, const cJSON *part) {
    const char *name = tl_load_text(s->loader, part, "type").data;
    int options = (strchr(name, 'C') ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                  (strchr(name, 'K') ? UTF8PROC_COMPAT : 0) | UTF8PROC_STABLE;
    add_step(s, (tl_step){.kind = TL_STEP_UNICODE, .options = options});
}

static void read_lowercase(Stage *s, const cJSON *part) {
    (void)part;
    add_step(s, (tl_step){.kind = TL_STEP_LOWERCASE});
}

static void read_prepend(Stage *s, const cJSON *part) {
    tl_span text = tl_load_text(s->loader, part, "prepend");
    add_step(s, (tl_step){.kind = TL_STEP_PREPEND, .text = text});
}

static void read_replace(Stage *s, const cJSON *part) {
    Pattern pattern = pattern_of(s, part);
    add_replacement(s, pattern, tl_load_text(s->loader, part, "content"));
}

static void read_strip(Stage *s, const cJSON *part) {
    if (tl_load_flag(s->loader, part, "strip_left", true))
        add_replacement(s, regex("\\A\\s+"), tl_span_of(""));
    if (tl_load_flag(s->loader, part, "strip_right", true))
        add_replacement(s, regex("(?<!\\s)\\s++\\z"), tl_span_of(""));
}

static void read_strip_accents(Stage *s, const cJSON *part) {
    (void)part;
    add_replacement(s, regex("\\p{M}"), tl_span_of(""));
}

static const Type normalizers[] = {
    {"NFC", "type ", read_normal_form},
    {"NFD", "type ", read_normal_form},
    {"NFKC", "type ", read_normal_form},
    {"NFKD", "type ", read_normal_form},
    {"Lowercase", "type ", read_lowercase},
    {"Prepend", "type prepend ", read_prepend},
    {"Replace", "type pattern content ", read_replace},
    {"Strip", "type strip_left strip_right ", read_strip},
    {"StripAccents", "type ", read_strip_accents},
    {"Sequence", "type normalizers ", read_sequence},
    {0},
};

/* Pre-tokenizers */

static tl_split behaviour_of(Stage *s, const cJSON *part) {
    if (!tl_load_member(part, "behavior")) return TL_SPLIT_ISOLATED;
    return (tl_split)tl_load_choice(
        s->loader, part, "behavior",
        CHOICES("Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"));
}

static void read_byte_level(Stage *s, const cJSON *part) {
    if (tl_load_flag(s->loader, part, "add_prefix_space", true))
        add_step(s, (tl_step){.kind = TL_STEP_START_WITH, .text = tl_span_of(" ")});
    if (tl_load_flag(s->loader, part, "use_regex", true))
        add_split(s, regex(BYTE_LEVEL_WORDS), TL_SPLIT_ISOLATED);
    add_step(s, (tl_step){.kind = TL_STEP_SPELL_BYTES});
}

static void read_split(Stage *s, const cJSON *part) {
    Pattern pattern = pattern_of(s, part);
    tl_step *step = add_split(s, pattern, behaviour_of(s, part));
    step->is_inverted = tl_load_flag(s->loader, part, "invert", false);
}

typedef enum { PREPEND_ALWAYS, PREPEND_FIRST, PREPEND_NEVER } Scheme;

static Scheme scheme_of(Stage *s, const cJSON *part) {
    if (!tl_load_flag(s->loader, part, "add_prefix_space", true)) return PREPEND_NEVER;
    if (!tl_load_member(part, "prepend_scheme")) return PREPEND_ALWAYS;
    return (Scheme)tl_load_choice(s->loader, part, "prepend_scheme",
                                  CHOICES("always", "first", "never"));
}

static void read_metaspace(Stage *s, const cJSON *part) {
    tl_span mark = character_of(s, part, "replacement");
    Scheme scheme = scheme_of(s, part);
    add_replacement(s, regex(" "), mark);
    if (scheme != PREPEND_NEVER)
        add_step(s, (tl_step){.kind = TL_STEP_START_WITH,
                              .text = mark,
                              .is_only_first = scheme == PREPEND_FIRST});
    if (tl_load_flag(s->loader, part, "split", true))
        add_split(s, literal(mark), TL_SPLIT_WITH_NEXT);
}

static void read_digits(Stage *s, const cJSON *part) {
    bool is_each_alone = tl_load_flag(s->loader, part, "individual_digits", false);
    add_split(s, regex("\\p{N}"), is_each_alone ? TL_SPLIT_ISOLATED : TL_SPLIT_CONTIGUOUS);
}

static void read_punctuation(Stage *s, const cJSON *part) {
    add_split(s, regex("[\\p{P}$+<=>^`|~]"), behaviour_of(s, part));
}

static void read_whitespace(Stage *s, const cJSON *part) {
    (void)part;
    Pattern words = regex("[\\w\\p{Join_Control}]+|[^\\w\\p{Join_Control}\\s]+");
    add_split(s, words, TL_SPLIT_REMOVED)->is_inverted = true;
}

static void read_whitespace_split(Stage *s, const cJSON *part) {
    (void)part;
    add_split(s, regex("\\s"), TL_SPLIT_REMOVED);
}

static const Type pre_tokenizers[] = {
    {"ByteLevel", BYTE_LEVEL_MEMBERS, read_byte_level},
    {"Split", "type pattern behavior invert ", read_split},
    {"Metaspace", METASPACE_MEMBERS, read_metaspace},
    {"Digits", "type individual_digits ", read_digits},
    {"Punctuation", "type behavior ", read_punctuation},
    {"Whitespace", "type ", read_whitespace},
    {"WhitespaceSplit", "type ", read_whitespace_split},
    {"Sequence", "type pretokenizers ", read_sequence},
    {0},
};

/* Post-processors */

static void add_id(Stage *s, tl_buffer *ids, const cJSON *value) {
    int32_t id = tl_load_id(s->loader, value);
    tl_buffer_add(ids, &id, sizeof id);
    if (ids->has_failed) tl_load_refuse(s->loader, "out of memory");
}

static void expect_no_ids_yet(Stage *s) {
    if (s->loader->tokenizer->before.size || s->loader->tokenizer->after.size)
        tl_load_refuse(s->loader, "a second processor that adds tokens is not supported");
}

static void read_template(Stage *s, const cJSON *part) {
    tl_loader *l = s->loader;
    expect_no_ids_yet(s);
    int texts = 0;
    for (const cJSON *item = tl_load_list(l, part, "single")->child; item; item = item->next) {
        tl_load_only(l, item, "Sequence SpecialToken ");
        if (tl_load_member(item, "Sequence")) {
            tl_load_choice(l, tl_load_member(item, "Sequence"), "id", CHOICES("A"));
            texts++;
            continue;
        }
        const char *name = tl_load_text(l, tl_load_member(item, "SpecialToken"), "id").data;
        const cJSON *special = tl_load_member(tl_load_member(part, "special_tokens"), name);
        if (!special) tl_load_refuse(l, "'%.48s' is not among the 'special_tokens'", name);
        for (const cJSON *id = tl_load_list(l, special, "ids")->child; id; id = id->next)
            add_id(s, texts ? &l->tokenizer->after : &l->tokenizer->before, id);
    }
    if (texts != 1) tl_load_refuse(l, "'single' must hold the text once, not %d times", texts);
}

static void read_cls_and_sep(Stage *s, const cJSON *part) {
    tl_loader *l = s->loader;
    expect_no_ids_yet(s);
    add_id(s, &l->tokenizer->before, cJSON_GetArrayItem(tl_load_list(l, part, "cls"), 1));
    add_id(s, &l->tokenizer->after, cJSON_GetArrayItem(tl_load_list(l, part, "sep"), 1));
}

static const Type post_processors[] = {
    {"ByteLevel", BYTE_LEVEL_MEMBERS, NULL},
    {"TemplateProcessing", "type single pair special_tokens ", read_template},
    {"RobertaProcessing", "type sep cls trim_offsets add_prefix_space ", read_cls_and_sep},
    {"BertProcessing", "type sep cls ", read_cls_and_sep},
    {"Sequence", "type processors ", read_sequence},
    {0},
};

/* Decoders. To stream, they must rewrite single tokens first, then read bytes, then strip. */

static void expect_single_tokens(Stage *s, const cJSON *part) {
    if (s->is_fused || s->loader->tokenizer->decoder.bytes != TL_BYTES_NONE)
        tl_load_refuse(s->loader, "%s is not supported after tokens have been joined",
                       tl_load_text(s->loader, part, "type").data);
}

static void read_token_replace(Stage *s, const cJSON *part) {
    expect_single_tokens(s, part);
    read_replace(s, part);
}

static void read_token_metaspace(Stage *s, const cJSON *part) {
    expect_single_tokens(s, part);
    Pattern mark = literal(character_of(s, part, "replacement"));
    if (scheme_of(s, part) != PREPEND_NEVER)
        add_replacement(s, mark, tl_span_of(""))->is_only_first = true;
    add_replacement(s, mark, tl_span_of(" "));
}

static void read_spelt_bytes(Stage *s, const cJSON *part) {
    expect_single_tokens(s, part);
    s->loader->tokenizer->decoder.bytes = TL_BYTES_SPELT;
    s->is_fused = true;
}

static void read_numbered_bytes(Stage *s, const cJSON *part) {
    expect_single_tokens(s, part);
    s->loader->tokenizer->decoder.bytes = TL_BYTES_NUMBERED;
}

static void read_fuse(Stage *s, const cJSON *part) {
    (void)part;
    s->is_fused = true;
}

static void read_text_strip(Stage *s, const cJSON *part) {
    tl_decoder *decoder = &s->loader->tokenizer->decoder;
    int64_t start, stop;
    if (!s->is_fused || decoder->strip_count ||
        !tl_json_integer(tl_load_member(part, "start"), &start) || start < 0 || start > UINT8_MAX ||
        !tl_json_integer(tl_load_member(part, "stop"), &stop) || stop)
        tl_load_refuse(s->loader, "Strip is supported once, after Fuse, with a 'start' of at most "
                                  "255 and a 'stop' of 0");
    decoder->stripped = character_of(s, part, "content");
    decoder->strip_count = (uint8_t)start;
}

static const Type decoders[] = {
    {"ByteLevel", BYTE_LEVEL_MEMBERS, read_spelt_bytes},
    {"ByteFallback", "type ", read_numbered_bytes},
    {"Metaspace", METASPACE_MEMBERS, read_token_metaspace},
    {"Replace", "type pattern content ", read_token_replace},
    {"Fuse", "type ", read_fuse},
    {"Strip", "type content start stop ", read_text_strip},
    {"Sequence", "type decoders ", read_sequence},
    {0},
};

static void read_stage(tl_loader *l, const char *name, const Type *types, const char *list,
                       tl_steps *steps) {
    const cJSON *part = tl_load_member(l->root, name);
    l->part = name;
    if (part) read_part(&(Stage){l, types, list, steps, false}, part);
    l->part = NULL;
}

void tl_load_steps(tl_loader *l) {
    tl_tokenizer *tokenizer = l->tokenizer;
    read_stage(l, "normalizer", normalizers, "normalizers", &tokenizer->normalizer);
    read_stage(l, "pre_tokenizer", pre_tokenizers, "pretokenizers", &tokenizer->pre_tokenizer);
    read_stage(l, "post_processor", post_processors, "processors", NULL);
    read_stage(l, "decoder", decoders, "decoders", &tokenizer->decoder.steps);
    tokenizer->decoder.separator = tl_span_of(tl_load_member(l->root, "decoder") ? "" : " ");
}
