/* load.c: tokenizer.json as a whole, its model and its added tokens. */
#include "runtime/files/tensor_file.h"
#include "runtime/text/loader.h"

#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static void check_model(tl_loader *l, const cJSON *model) {
    /* The first files, such as GPT-2's, do not name their model. */
    if (tl_load_member(model, "type") || !tl_load_member(model, "merges"))
        tl_load_choice(l, model, "type", CHOICES("BPE"));
    tl_load_only(l, model,
                 "type vocab merges dropout unk_token fuse_unk byte_fallback ignore_merges "
                 "continuing_subword_prefix end_of_word_suffix ");
    const cJSON *dropout = tl_load_member(model, "dropout");
    if (dropout && cJSON_GetNumberValue(dropout) != 0)
        tl_load_refuse(l, "'dropout' is not supported, unless it is null or 0");
    for (const char *const *name = CHOICES("continuing_subword_prefix", "end_of_word_suffix");
         *name; name++)
        if (tl_load_member(model, *name) && tl_load_text(l, model, *name).size)
            tl_load_refuse(l, "'%s' is not supported, unless it is null or empty", *name);
}

static void name_token(tl_tokenizer *tokenizer, int32_t id, tl_span text, bool is_special) {
    tokenizer->tokens[id] = (tl_token){text.data, (uint32_t)text.size, is_special};
    if (id >= tokenizer->token_count) tokenizer->token_count = id + 1;
}

/* Gives the number of tokens, and leaves room for the added ones. */
static int32_t read_vocabulary(tl_loader *l, const cJSON *vocabulary, size_t added_count) {
    tl_tokenizer *tokenizer = l->tokenizer;
    if (!cJSON_IsObject(vocabulary))
        tl_load_refuse(l, "'vocab' must be an object, not %s", tl_json_describe(vocabulary).text);
    int32_t count = cJSON_GetArraySize(vocabulary), end = count;
    for (const cJSON *entry = vocabulary->child; entry; entry = entry->next)
        if (tl_load_id(l, entry) >= end) end = tl_load_id(l, entry) + 1;
    tokenizer->tokens = tl_load_allocate(l, (size_t)end + added_count, sizeof *tokenizer->tokens);
    tl_load_reserve(l, &tokenizer->bpe.ids, (size_t)count);
    for (const cJSON *entry = vocabulary->child; entry; entry = entry->next) {
        tl_span text = tl_load_keep(l, tl_load_decode(l, entry->string));
        tl_table_put(&tokenizer->bpe.ids, text, tl_load_id(l, entry));
        name_token(tokenizer, tl_load_id(l, entry), text, false);
    }
    return count;
}

static int32_t id_of(tl_loader *l, tl_span text) {
    int32_t id = tl_table_get(&l->tokenizer->bpe.ids, text);
    if (id < 0)
        tl_load_refuse(l, "a merge needs '%.*s', which is not in the vocabulary",
                       text.size < 64 ? (int)text.size : 64, text.data);
    return id;
}

/* A merge is spelt "a b" or ["a", "b"]. */
static void read_pair(tl_loader *l, const cJSON *merge, tl_span pair[2]) {
    if (cJSON_IsString(merge)) {
        tl_span text = tl_load_decode(l, merge->valuestring);
        const char *space = memchr(text.data, ' ', text.size);
        if (space && space == memrchr(text.data, ' ', text.size)) {
            pair[0] = tl_span_part(text, 0, (size_t)(space - text.data));
            pair[1] = tl_span_part(text, pair[0].size + 1, text.size);
            return;
        }
    } else if (cJSON_IsArray(merge) && cJSON_GetArraySize(merge) == 2 &&
               cJSON_IsString(merge->child) && cJSON_IsString(merge->child->next)) {
        pair[0] = tl_load_decode(l, merge->child->valuestring);
        pair[1] = tl_load_decode(l, merge->child->next->valuestring);
        return;
    }
    tl_load_refuse(l, "a merge must be two tokens, not %s", tl_json_describe(merge).text);
}

static void read_merges(tl_loader *l, const cJSON *merges) {
    tl_bpe *bpe = &l->tokenizer->bpe;
    size_t count = (size_t)cJSON_GetArraySize(merges);
    bpe->merges = tl_load_allocate(l, count, sizeof *bpe->merges);
    tl_load_reserve(l, &bpe->ranks, count);
    int32_t rank = 0;
    for (const cJSON *item = merges->child; item; item = item->next) {
        if (cJSON_IsString(item) && !strncmp(item->valuestring, "#version", strlen("#version")))
            continue; /* the heading of a merges.txt */
        tl_span pair[2];
        read_pair(l, item, pair);
        tl_merge *merge = &bpe->merges[rank];
        l->scratch.size = 0;
        for (int side = 0; side < 2; side++) {
            merge->pair[side] = id_of(l, pair[side]);
            tl_buffer_add(&l->scratch, pair[side].data, pair[side].size);
        }
        if (l->scratch.has_failed) tl_load_refuse(l, "out of memory");
        merge->merged = id_of(l, tl_buffer_span(&l->scratch));
        tl_table_put(&bpe->ranks, (tl_span){(const char *)merge->pair, sizeof merge->pair}, rank++);
    }
}

static void read_model_options(tl_loader *l, const cJSON *model) {
    tl_bpe *bpe = &l->tokenizer->bpe;
    bpe->fuses_unknown = tl_load_flag(l, model, "fuse_unk", false);
    bpe->falls_back_on_bytes = tl_load_flag(l, model, "byte_fallback", false);
    bpe->ignores_merges = tl_load_flag(l, model, "ignore_merges", false);
    bool is_named = tl_load_member(model, "unk_token");
    bpe->unknown = is_named ? tl_table_get(&bpe->ids, tl_load_text(l, model, "unk_token")) : -1;
    bpe->lacks_unknown = is_named && bpe->unknown < 0;
}

static void reserve_added(tl_loader *l, tl_added_tokens *added, size_t count) {
    tl_load_reserve(l, &added->table, count);
    added->tokens = tl_load_allocate(l, count, sizeof *added->tokens);
    added->sizes = tl_load_allocate(l, count, sizeof *added->sizes);
}

static void add_token(tl_added_tokens *added, tl_span text, tl_added_token token) {
    if (!text.size) return;
    added->tokens[added->count] = token;
    tl_table_put(&added->table, text, (int32_t)added->count++);
    added->starts[(uint8_t)*text.data] = true;
    size_t place = 0, *sizes = added->sizes;
    while (place < added->size_count && sizes[place] > text.size) place++;
    if (place < added->size_count && sizes[place] == text.size) return;
    memmove(sizes + place + 1, sizes + place, (added->size_count++ - place) * sizeof *sizes);
    sizes[place] = text.size;
}

static tl_span normalized(tl_loader *l, tl_span text) {
    size_t lead = 0;
    l->scratch.size = 0;
    if (!tl_steps_rewrite(&l->tokenizer->normalizer, l->work, text, &lead, &l->scratch))
        tl_load_refuse(l, "%s", tl_last_error());
    return tl_load_keep(l, tl_buffer_span(&l->scratch));
}

/* A token that the vocabulary lacks takes the next id, whichever the file gives it: so it was when
 * the model was trained. */
static void read_added_tokens(tl_loader *l, const cJSON *list, int32_t next_id) {
    tl_tokenizer *tokenizer = l->tokenizer;
    size_t count = (size_t)cJSON_GetArraySize(list);
    reserve_added(l, &tokenizer->as_written, count);
    reserve_added(l, &tokenizer->normalized, count);
    tl_load_reserve(l, &tokenizer->added_ids, count);
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        tl_load_only(l, item, "id content single_word lstrip rstrip normalized special ");
        tl_span text = tl_load_text(l, item, "content");
        if (!text.size) continue;
        tl_added_token token = {.id = tl_table_get(&tokenizer->added_ids, text),
                                .is_single_word = tl_load_flag(l, item, "single_word", false),
                                .strips_left = tl_load_flag(l, item, "lstrip", false),
                                .strips_right = tl_load_flag(l, item, "rstrip", false)};
        if (token.id < 0) token.id = tl_table_get(&tokenizer->bpe.ids, text);
        if (token.id < 0) token.id = next_id++;
        tl_table_put(&tokenizer->added_ids, text, token.id);
        bool is_special = tl_load_flag(l, item, "special", false);
        bool is_normalized = tl_load_flag(l, item, "normalized", !is_special);
        if (is_normalized) text = normalized(l, text);
        name_token(tokenizer, token.id, text, is_special);
        add_token(is_normalized ? &tokenizer->normalized : &tokenizer->as_written, text, token);
    }
}

static void read_tokenizer(tl_loader *l) {
    if (!l->tokenizer || !l->work) tl_load_refuse(l, "out of memory");
    const cJSON *root = l->root, *model = tl_load_member(root, "model");
    if (!cJSON_IsObject(model))
        tl_load_refuse(l, "this is not a tokenizer.json: it has no 'model'");
    if (tl_load_member(root, "version")) tl_load_choice(l, root, "version", CHOICES("1.0"));
    l->part = "model";
    check_model(l, model);
    l->part = NULL;
    tl_load_only(l, root,
                 "version added_tokens normalizer pre_tokenizer post_processor decoder model ");
    const cJSON *added =
        tl_load_member(root, "added_tokens") ? tl_load_list(l, root, "added_tokens") : NULL;
    tl_load_steps(l);
    l->tokenizer->word_character = tl_load_pattern(l, tl_span_of("[\\w\\p{Join_Control}]"), false);
    l->tokenizer->space_character = tl_load_pattern(l, tl_span_of("\\s"), false);

    l->part = "model";
    int32_t count =
        read_vocabulary(l, tl_load_member(model, "vocab"), (size_t)cJSON_GetArraySize(added));
    read_merges(l, tl_load_list(l, model, "merges"));
    read_model_options(l, model);
    l->part = "added_tokens";
    read_added_tokens(l, added, count);
}

tl_tokenizer *tl_tokenizer_load(const char *path) {
    tl_loader loader = {.path = path,
                        .tokenizer = calloc(1, sizeof *loader.tokenizer),
                        .work = pcre2_match_data_create(1, NULL)};
    bool is_read =
        tl_json_read(path, &loader.root) == TL_OK && tl_load_try(&loader, read_tokenizer);
    cJSON_Delete(loader.root);
#ifdef __GLIBC__
    malloc_trim(0); /* the tree was ten times the size of the file, and lies under what is kept */
#endif
    pcre2_match_data_free(loader.work);
    free(loader.scratch.data);
    if (is_read) return loader.tokenizer;
    tl_tokenizer_release(loader.tokenizer);
    return NULL;
}

static void release_steps(tl_steps *steps) {
    for (size_t i = 0; i < steps->count; i++) pcre2_code_free(steps->items[i].pattern);
}

void tl_tokenizer_release(tl_tokenizer *tokenizer) {
    if (!tokenizer) return;
    release_steps(&tokenizer->normalizer);
    release_steps(&tokenizer->pre_tokenizer);
    release_steps(&tokenizer->decoder.steps);
    pcre2_code_free(tokenizer->word_character);
    pcre2_code_free(tokenizer->space_character);
    free(tokenizer->as_written.table.slots);
    free(tokenizer->normalized.table.slots);
    free(tokenizer->added_ids.slots);
    free(tokenizer->bpe.ids.slots);
    free(tokenizer->bpe.ranks.slots);
    free(tokenizer->before.data);
    free(tokenizer->after.data);
    tl_load_release_blocks(tokenizer);
    free(tokenizer);
}
