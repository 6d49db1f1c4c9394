/* loader.h: what the files that read tokenizer.json share. A refusal does not return: it jumps
 * back to tl_tokenizer_load, which releases all that hangs from the loader. */
#ifndef TL_LOADER_H
#define TL_LOADER_H

#include "runtime/text/tokenizer.h"

#include <setjmp.h>

typedef struct {
    const char *path;
    const char *part; /* of the file, for messages: "normalizer" */
    cJSON *root;
    tl_tokenizer *tokenizer;
    pcre2_match_data *work;
    tl_buffer scratch;
    jmp_buf refusal;
} tl_loader;

/* loader.c. False if `read` refused. */
bool tl_load_try(tl_loader *l, void (*read)(tl_loader *));
_Noreturn void tl_load_refuse(tl_loader *l, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* These last as the tokenizer does. Memory is zeroed, and a NUL follows text. */
void *tl_load_allocate(tl_loader *l, size_t count, size_t size);
tl_span tl_load_keep(tl_loader *l, tl_span text);
void tl_load_release_blocks(tl_tokenizer *tokenizer);
void tl_load_reserve(tl_loader *l, tl_table *table, size_t count);
pcre2_code *tl_load_pattern(tl_loader *l, tl_span source, bool is_literal);

/* A string of the tree, with its NULs restored in place. Call it once for each. */
tl_span tl_load_decode(tl_loader *l, char *string);

/* Members of an object. Only the first and the last take one that is missing or null. */
const cJSON *tl_load_member(const cJSON *object, const char *name);
const cJSON *tl_load_list(tl_loader *l, const cJSON *object, const char *name);
tl_span tl_load_text(tl_loader *l, const cJSON *object, const char *name);
bool tl_load_flag(tl_loader *l, const cJSON *object, const char *name, bool fallback);

int32_t tl_load_id(tl_loader *l, const cJSON *value);
/* The place of a member's string among CHOICES("a", "b"). */
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
int tl_load_choice(tl_loader *l, const cJSON *object, const char *name, const char *const *choices);
/* `known` has a space after each name. */
void tl_load_only(tl_loader *l, const cJSON *object, const char *known);

/* load_steps.c: the normalizer, pre_tokenizer, post_processor and decoder. */
void tl_load_steps(tl_loader *l);

#endif
