/* weights.h: the language's safetensors handles, each for the tensors of a file or of all the
 * shards of a folder. These functions are externs: they fail by tl_raise. */
#ifndef TL_WEIGHTS_H
#define TL_WEIGHTS_H

#include "tl_files.h"

int64_t tl_weights_open(tl_string path);
/* The memory goes once no running kernel has a tensor of it. */
void tl_weights_close(int64_t handle);

/* The tensors of the files, in strcmp order. Those that tl_weights_put added are not listed. */
int64_t tl_weights_count(int64_t handle);
tl_string tl_weights_name(int64_t handle, int64_t index);

bool tl_weights_has(int64_t handle, tl_string name);
tl_string tl_weights_type(int64_t handle, tl_string name);
int64_t tl_weights_rank(int64_t handle, tl_string name);
int64_t tl_weights_size(int64_t handle, tl_string name, int64_t axis);

/* Lends a tensor of this element type to the pending result. */
void tl_weights_load(int64_t handle, tl_string name, tl_string type, tl_tensor *pending);
/* Keeps a copy of a row-major tensor under a new name. */
void tl_weights_put(int64_t handle, tl_string name, const tl_tensor *tensor);
/* Reads the files now, which is quicker than a page at a time. */
void tl_weights_preload(int64_t handle);
/* Gives the files' resident pages back to the system, which reads them again if need be. */
void tl_weights_trim(int64_t handle);

/* TensaLang's names. */
int64_t tensalang_safetensors_open(tl_string path);
void tensalang_safetensors_close(int64_t handle);

/* shards.c */
typedef struct {
    tl_safetensors **files;
    int64_t count;
} tl_shards;

/* Opens a file, an index of shards, or a folder with either. Closing is due even on failure. */
int tl_shards_open(const char *path, tl_shards *shards);
void tl_shards_close(tl_shards *shards);

/* store.c: memory that lasts until all of it goes at once. A zeroed store is empty. */
typedef struct {
    struct tl_store_part *newest;
    size_t used; /* of the newest part */
} tl_store;

/* Aligned room, or null if there is none or the size is negative. */
void *tl_store_take(tl_store *store, int64_t bytes);
void tl_store_close(tl_store *store);

/* convert.c: fills a tensor of another float type. Counts the elements whose value changed. */
int64_t tl_convert_floats(const tl_tensor *from, tl_tensor *to);

#endif
