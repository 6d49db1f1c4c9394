/* weights.c: handles. Tensors are lent, not copied, and each loan keeps its handle's memory. */
#include "runtime/files/weights.h"

#include "runtime/error.h"
#include "runtime/files/handles.h"
#include "runtime/files/safetensors.h"
#include "runtime/files/tensor_file.h"
#include "runtime/host.h"
#include "runtime/os/failure.h"
#include "runtime/tensor.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#define KIND "safetensors file"

/* A tensor that the handle owns: one that was converted, or put. */
typedef struct Kept {
    struct Kept *next;
    tl_tensor tensor;
    int64_t shape[TL_MAX_RANK];
    char name[];
} Kept;

typedef struct {
    const char *name;
    tl_safetensors *file; /* null for one that was put, which is the last of `kept` */
    Kept *kept;
} Named;

typedef struct {
    atomic_int_fast64_t users; /* the loans, and one until it is closed */
    char *path;
    tl_shards shards;
    Named *named; /* sorted; those of the files come first, and then, sorted apart, the rest */
    int64_t stored_count, count;
    tl_store store; /* of the elements of all that is kept */
    bool has_warned;
} Weights;

static void release(void *owner) {
    Weights *weights = owner;
    if (!weights || --weights->users) return;
    for (int64_t i = 0; i < weights->count; i++) {
        for (Kept *kept = weights->named[i].kept, *next; kept; kept = next) {
            next = kept->next;
            free(kept);
        }
    }
    tl_store_close(&weights->store);
    tl_shards_close(&weights->shards);
    free(weights->named);
    free(weights->path);
    free(weights);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const Named *)left)->name, ((const Named *)right)->name);
}

static int index_shards(Weights *weights) {
    size_t total = 1;
    for (int64_t i = 0; i < weights->shards.count; i++)
        total += (size_t)tl_safetensors_count(weights->shards.files[i]);
    Named *named = weights->named = calloc(total, sizeof *named);
    if (!named) return tl_os_fail(weights->path, "read", ENOMEM);
    for (int64_t i = 0; i < weights->shards.count; i++) {
        tl_safetensors *file = weights->shards.files[i];
        for (int64_t j = 0; j < tl_safetensors_count(file); j++)
            named[weights->count++] = (Named){.name = tl_safetensors_name(file, j), .file = file};
    }
    weights->stored_count = weights->count;
    qsort(named, (size_t)weights->count, sizeof *named, compare_names);
    for (int64_t i = 1; i < weights->count; i++)
        if (!compare_names(&named[i - 1], &named[i]))
            return TL_FILE_FAIL(weights->path, "two files have a tensor named '%.200s'",
                                named[i].name);
    return TL_OK;
}

int64_t tl_weights_open(tl_string path) {
    Weights *weights = calloc(1, sizeof *weights);
    if (!weights) return tl_host_fail(tl_os_fail(path, "read", ENOMEM)), 0;
    weights->users = 1;
    weights->path = strdup(path);
    int status =
        weights->path ? tl_shards_open(path, &weights->shards) : tl_os_fail(path, "read", ENOMEM);
    if (status == TL_OK) status = index_shards(weights);
    if (status != TL_OK) tl_host_fail(status);
    int64_t handle = status == TL_OK ? tl_handle_new(KIND, weights) : 0;
    if (!handle) release(weights);
    return handle;
}

void tl_weights_close(int64_t handle) { release(tl_handle_remove(KIND, handle)); }

static Weights *enter(int64_t handle) { return tl_handle_enter(KIND, handle); }

static void leave(int status) {
    tl_handle_leave();
    if (status != TL_OK) tl_host_fail(status);
}

static Named *find(const Weights *weights, const char *name) {
    Named key = {.name = name};
    size_t stored = (size_t)weights->stored_count;
    Named *found = bsearch(&key, weights->named + stored, (size_t)weights->count - stored,
                           sizeof key, compare_names);
    return found ? found : bsearch(&key, weights->named, stored, sizeof key, compare_names);
}

/* The tensor in the type that it came in. */
static int get(const Weights *weights, const char *name, Named **named, tl_tensor *tensor) {
    *named = find(weights, name);
    if (!*named) return TL_FILE_FAIL(weights->path, "no tensor is named '%.200s'", name);
    if ((*named)->file) return tl_safetensors_view((*named)->file, name, tensor);
    for (const Kept *kept = (*named)->kept; kept; kept = kept->next) *tensor = kept->tensor;
    return TL_OK;
}

int64_t tl_weights_count(int64_t handle) {
    const Weights *weights = enter(handle);
    if (!weights) return 0;
    int64_t count = weights->stored_count;
    leave(TL_OK);
    return count;
}

tl_string tl_weights_name(int64_t handle, int64_t index) {
    const Weights *weights = enter(handle);
    if (!weights) return NULL;
    bool exists = index >= 0 && index < weights->stored_count;
    tl_string name = exists ? weights->named[index].name : NULL;
    leave(exists ? TL_OK : TL_FILE_FAIL(weights->path, "there is no tensor %" PRId64, index));
    return name;
}

bool tl_weights_has(int64_t handle, tl_string name) {
    const Weights *weights = enter(handle);
    if (!weights) return false;
    bool has = find(weights, name);
    leave(TL_OK);
    return has;
}

static tl_tensor describe(int64_t handle, const char *name) {
    const Weights *weights = enter(handle);
    if (!weights) return (tl_tensor){0};
    Named *named;
    tl_tensor tensor = {0};
    leave(get(weights, name, &named, &tensor));
    return tensor;
}

tl_string tl_weights_type(int64_t handle, tl_string name) {
    return tl_dtype_name(describe(handle, name).dtype);
}

int64_t tl_weights_rank(int64_t handle, tl_string name) { return describe(handle, name).ndim; }

int64_t tl_weights_size(int64_t handle, tl_string name, int64_t axis) {
    const Weights *weights = enter(handle);
    if (!weights) return 0;
    Named *named;
    tl_tensor tensor = {0};
    int status = get(weights, name, &named, &tensor);
    bool exists = axis >= 0 && axis < tensor.ndim;
    if (status == TL_OK && !exists)
        status = TL_FILE_FAIL(weights->path, "tensor '%.200s' has no axis %" PRId64, name, axis);
    int64_t size = exists ? tensor.shape[axis] : 0;
    leave(status);
    return size;
}

/* Room for a tensor of this shape. Null if there is none. */
static Kept *new_kept(Weights *weights, const char *name, const tl_tensor *like, tl_dtype dtype) {
    size_t length = strlen(name) + 1;
    Kept *kept = calloc(1, sizeof *kept + length);
    if (!kept) return NULL;
    memcpy(kept->name, name, length);
    for (int32_t axis = 0; axis < like->ndim; axis++) kept->shape[axis] = like->shape[axis];
    kept->tensor = (tl_tensor){
        .data = tl_store_take(&weights->store, tl_shape_bytes(dtype, like->ndim, like->shape)),
        .device = {TL_CPU, 0},
        .ndim = like->ndim,
        .dtype = dtype,
        .shape = kept->shape};
    if (kept->tensor.data) return kept;
    free(kept);
    return NULL;
}

/* Replaces *tensor by its equal in `dtype`, which is made the first time. */
static int convert(Weights *weights, Named *named, tl_dtype dtype, tl_tensor *tensor) {
    const tl_tensor *stored = tensor;
    for (const Kept *kept = named->kept; kept; kept = kept->next) {
        if (!tl_dtype_equals(kept->tensor.dtype, dtype)) continue;
        *tensor = kept->tensor;
        return TL_OK;
    }
    const char *from = tl_dtype_name(stored->dtype), *to = tl_dtype_name(dtype);
    if (!tl_dtype_is_float(dtype) || !tl_dtype_is_float(stored->dtype))
        return TL_FILE_FAIL(weights->path, "tensor '%.200s' holds %s, but should hold %s",
                            named->name, from, to);
    Kept *kept = new_kept(weights, "", stored, dtype);
    if (!kept) return tl_os_fail(weights->path, "convert", ENOMEM);
    int64_t changed = tl_convert_floats(stored, &kept->tensor);
    if (changed && !weights->has_warned)
        fprintf(stderr,
                "%s: warning: tensor '%.200s' loses digits in %" PRId64 " of its %" PRId64
                " values, as it is stored as %s and loaded as %s; others may too\n",
                weights->path, named->name, changed, tl_element_count(stored), from, to);
    weights->has_warned |= changed > 0;
    if (named->file) tl_safetensors_trim(named->file, stored);
    kept->next = named->kept;
    named->kept = kept;
    *tensor = kept->tensor;
    return TL_OK;
}

void tl_weights_load(int64_t handle, tl_string name, tl_string type, tl_tensor *pending) {
    Weights *weights = enter(handle);
    if (!weights) return;
    Named *named;
    tl_tensor tensor = {0};
    int status = get(weights, name, &named, &tensor);
    if (status == TL_OK && strcmp(tl_dtype_name(tensor.dtype), type) != 0) {
        tl_dtype dtype = {0};
        tl_dtype_from_name(type, &dtype);
        status = convert(weights, named, dtype, &tensor);
    }
    if (status == TL_OK) {
        weights->users++;
        tl_pending_lend(pending, &tensor, (tl_loan){release, weights, weights->path, named->name});
    }
    leave(status);
}

static int insert(Weights *weights, const char *name, const tl_tensor *tensor) {
    Named *named = realloc(weights->named, (size_t)(weights->count + 1) * sizeof *named);
    if (named) weights->named = named;
    Kept *kept = named ? new_kept(weights, name, tensor, tensor->dtype) : NULL;
    if (!kept) return tl_fail(TL_ERROR_MEMORY, "there is not enough memory to keep '%.200s'", name);
    tl_tensor_gather(tensor, kept->tensor.data);
    int64_t place = weights->count++;
    for (; place > weights->stored_count && strcmp(named[place - 1].name, name) > 0; place--)
        named[place] = named[place - 1];
    named[place] = (Named){.name = kept->name, .kept = kept};
    return TL_OK;
}

void tl_weights_put(int64_t handle, tl_string name, const tl_tensor *tensor) {
    Weights *weights = enter(handle);
    if (!weights) return;
    leave(find(weights, name)
              ? TL_FILE_FAIL(weights->path, "there is a tensor named '%.200s' already", name)
              : insert(weights, name, tensor));
}

void tl_weights_preload(int64_t handle) {
    const Weights *weights = enter(handle);
    if (!weights) return;
    for (int64_t i = 0; i < weights->shards.count; i++)
        tl_safetensors_preload(weights->shards.files[i]);
    leave(TL_OK);
}

void tl_weights_trim(int64_t handle) {
    const Weights *weights = enter(handle);
    if (!weights) return;
    for (int64_t i = 0; i < weights->shards.count; i++)
        tl_safetensors_trim(weights->shards.files[i], NULL);
    leave(TL_OK);
}

int64_t tensalang_safetensors_open(tl_string path) { return tl_weights_open(path); }

void tensalang_safetensors_close(int64_t handle) { tl_weights_close(handle); }
