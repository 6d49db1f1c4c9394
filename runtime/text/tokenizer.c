/* tokenizer.c: tokenizers as externs. */
#include "runtime/text/tokenizer.h"

#include "runtime/error.h"
#include "runtime/files/handles.h"
#include "runtime/host.h"
#include "runtime/text/externs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define KIND "tokenizer"

_Static_assert(sizeof(tl_stream) == sizeof(uint64_t), "a kernel holds a stream as a u64");

int64_t tl_tokenizer_open(tl_string path) {
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    const char *name = path[strlen(path) - is_folder] == '/' ? "tokenizer.json" : "/tokenizer.json";
    tl_tokenizer *tokenizer = tl_tokenizer_load(is_folder ? tl_string_join(path, name) : path);
    if (!tokenizer) {
        tl_host_fail(TL_ERROR_FILE);
        return 0;
    }
    int64_t handle = tl_handle_new(KIND, tokenizer);
    if (!handle) tl_tokenizer_release(tokenizer);
    return handle;
}

void tl_tokenizer_close(int64_t handle) { tl_tokenizer_release(tl_handle_remove(KIND, handle)); }

int64_t tl_tokenizer_size(int64_t handle) {
    const tl_tokenizer *tokenizer = tl_handle_object(KIND, handle);
    return tokenizer ? tokenizer->token_count : 0;
}

int32_t tl_tokenizer_id(int64_t handle, tl_string token) {
    const tl_tokenizer *tokenizer = tl_handle_object(KIND, handle);
    if (!tokenizer) return -1;
    int32_t id = tl_table_get(&tokenizer->added_ids, tl_span_of(token));
    return id >= 0 ? id : tl_table_get(&tokenizer->bpe.ids, tl_span_of(token));
}

void tl_tokenizer_encode(int64_t handle, tl_string text, bool special, tl_tensor *result) {
    const tl_tokenizer *tokenizer = tl_handle_object(KIND, handle);
    if (!tokenizer) return;
    tl_buffer ids = {0};
    bool is_encoded = tl_encode(tokenizer, tl_span_of(text), special, &ids);
    int64_t count = (int64_t)(ids.size / sizeof(int32_t));
    if (!is_encoded)
        tl_raise(tl_last_error());
    else if (tl_alloc(result, (tl_dtype){TL_INT, 32, 1}, 1, &count) != TL_OK)
        tl_raise("out of memory");
    else if (count)
        memcpy(result->data, ids.data, ids.size);
    free(ids.data);
}

/* A state that no call left is refused, since it says where the next byte goes. */
static bool read_stream(uint64_t state, tl_stream *stream) {
    memcpy(stream, &state, sizeof state);
    if (stream->held_count < sizeof stream->held && stream->has_token <= 1 &&
        (stream->has_token || !state))
        return true;
    tl_fail(TL_ERROR_CHECK, "the state of a stream must start at 0, and then be left alone");
    return false;
}

static tl_string decode(int64_t handle, const int64_t *ids, int64_t count, bool special,
                        uint64_t *state, bool flushes) {
    const tl_tokenizer *tokenizer = tl_handle_object(KIND, handle);
    if (!tokenizer) return NULL;
    tl_stream stream;
    tl_buffer text = {0};
    bool is_done = read_stream(*state, &stream);
    for (int64_t i = 0; is_done && i < count; i++)
        is_done = tl_decode(tokenizer, &stream, ids[i], special, &text);
    if (is_done && flushes) is_done = tl_decode_flush(tokenizer, &stream, &text);
    if (!is_done) tl_raise(tl_last_error());
    memcpy(state, &stream, sizeof stream);
    char *string = is_done ? tl_host_new_string(text.size) : NULL;
    if (string) memcpy(string, tl_buffer_span(&text).data, text.size);
    free(text.data);
    return string;
}

tl_string tl_tokenizer_decode(int64_t handle, const tl_tensor *ids, bool special) {
    return decode(handle, ids->data, ids->shape[0], special, &(uint64_t){0}, true);
}

tl_string tl_tokenizer_stream(int64_t handle, int64_t id, uint64_t *state, bool special) {
    return decode(handle, &id, 1, special, state, false);
}

tl_string tl_tokenizer_flush(int64_t handle, uint64_t *state) {
    return decode(handle, NULL, 0, false, state, true);
}
