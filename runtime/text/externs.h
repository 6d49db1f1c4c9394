/* externs.h: the C side of lang/std/text.tl. As externs, these fail by tl_raise. */
#ifndef TL_TEXT_EXTERNS_H
#define TL_TEXT_EXTERNS_H

#include "tl.h"

bool tl_file_exists(tl_string path);

int64_t tl_settings_open(tl_string path);
void tl_settings_close(int64_t handle);
bool tl_settings_has(int64_t handle, tl_string key);
int64_t tl_settings_length(int64_t handle, tl_string key);
int64_t tl_settings_integer(int64_t handle, tl_string key);
double tl_settings_float(int64_t handle, tl_string key);
bool tl_settings_bool(int64_t handle, tl_string key);
tl_string tl_settings_string(int64_t handle, tl_string key);
void tl_settings_integers(int64_t handle, tl_string key, tl_tensor *result);
void tl_settings_floats(int64_t handle, tl_string key, tl_tensor *result);

int64_t tl_tokenizer_open(tl_string path);
void tl_tokenizer_close(int64_t handle);
int64_t tl_tokenizer_size(int64_t handle);
int32_t tl_tokenizer_id(int64_t handle, tl_string token);
void tl_tokenizer_encode(int64_t handle, tl_string text, bool special, tl_tensor *result);
tl_string tl_tokenizer_decode(int64_t handle, const tl_tensor *ids, bool special);
tl_string tl_tokenizer_stream(int64_t handle, int64_t id, uint64_t *state, bool special);
tl_string tl_tokenizer_flush(int64_t handle, uint64_t *state);

/* TensaLang's names. The first is what --tokenizer calls, while no other thread uses the rest. */
void tensalang_use_tokenizer(tl_string path);
void tensalang_tokenize(tl_string text, tl_tensor *result);
tl_string tensalang_decode(int32_t token);
void tensalang_arena_begin(void);
void tensalang_arena_reset(void);
void tensalang_arena_end(void);

#endif
