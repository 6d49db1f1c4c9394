/* tensalang.c: TensaLang's externs for text. Its tokenizer is one for the process. */
#include "runtime/text/externs.h"
#include "runtime/text/tokenizer.h"

#include <string.h>

static int64_t tokenizer;
static _Thread_local uint64_t state;

void tensalang_use_tokenizer(tl_string path) {
    int64_t opened = tl_tokenizer_open(path);
    if (!opened) return;
    if (tokenizer) tl_tokenizer_close(tokenizer);
    tokenizer = opened;
    state = 0;
}

static bool has_tokenizer(void) {
    if (!tokenizer) tl_raise("there is no tokenizer; name its file with --tokenizer");
    return tokenizer != 0;
}

void tensalang_tokenize(tl_string text, tl_tensor *result) {
    state = 0;
    if (has_tokenizer()) tl_tokenizer_encode(tokenizer, text, true, result);
}

tl_string tensalang_decode(int32_t token) {
    /* A token stands within a text, so it keeps a space that would be stripped from the start. */
    if (!state) memcpy(&state, &(tl_stream){.has_token = true, .has_text = true}, sizeof state);
    return has_tokenizer() ? tl_tokenizer_stream(tokenizer, token, &state, false) : NULL;
}
