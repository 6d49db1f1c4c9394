/* shards.c: the safetensors files of a model, as a Hugging Face folder holds them. */
#include "runtime/files/json.h"
#include "runtime/files/tensor_file.h"
#include "runtime/files/weights.h"
#include "runtime/os/failure.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && !strcmp(text + length - tail, suffix);
}

static int add_file(const char *path, tl_shards *shards) {
    tl_safetensors **files = (tl_safetensors **)realloc(
        (void *)shards->files, (size_t)(shards->count + 1) * sizeof(tl_safetensors *));
    if (!files) return tl_os_fail(path, "read", ENOMEM);
    shards->files = files;
    int status = tl_safetensors_open(path, &files[shards->count]);
    shards->count += status == TL_OK;
    return status;
}

/* The folder is the first `length` bytes of a path. */
static int open_within(const char *folder, size_t length, const char *name, tl_shards *shards) {
    char *path;
    const char *slash = length && folder[length - 1] != '/' ? "/" : "";
    if (asprintf(&path, "%.*s%s%s", (int)length, folder, slash, name) < 0)
        return tl_os_fail(folder, "read", ENOMEM);
    int status = ends_with(name, ".json") ? tl_shards_open(path, shards) : add_file(path, shards);
    free(path);
    return status;
}

static bool is_first_mention(const cJSON *map, const cJSON *item) {
    /* Backwards, since neighbours tend to share a shard. */
    for (const cJSON *other = item; other != map->child; other = other->prev)
        if (!strcmp(other->prev->valuestring, item->valuestring)) return false;
    return true;
}

static int open_listed(const char *path, const cJSON *map, tl_shards *shards) {
    if (!cJSON_IsObject(map) || !map->child)
        return TL_FILE_FAIL(path, "not an index of shards: it has no \"weight_map\"");
    const char *slash = strrchr(path, '/');
    int status = TL_OK;
    for (const cJSON *item = map->child; item && status == TL_OK; item = item->next) {
        const char *name = cJSON_GetStringValue(item);
        if (!name || strchr(name, '/') || ends_with(name, ".json"))
            return TL_FILE_FAIL(path, "tensor '%.200s' is not given a shard in the same folder",
                                item->string);
        if (is_first_mention(map, item))
            status = open_within(path, slash ? (size_t)(slash + 1 - path) : 0, name, shards);
    }
    return status;
}

static int open_index(const char *path, tl_shards *shards) {
    cJSON *index;
    int status = tl_json_read(path, &index);
    if (status == TL_OK)
        status = open_listed(path, cJSON_GetObjectItemCaseSensitive(index, "weight_map"), shards);
    cJSON_Delete(index);
    return status;
}

static int is_candidate(const struct dirent *entry) {
    return entry->d_name[0] != '.' && (ends_with(entry->d_name, ".safetensors") ||
                                       ends_with(entry->d_name, ".safetensors.index.json"));
}

/* The names that transformers looks for come first. Failing those, all the files are one model. */
static int open_folder(const char *path, tl_shards *shards) {
    static const char *const usual[] = {"model.safetensors.index.json", "model.safetensors"};
    struct dirent **entries;
    int count = scandir(path, &entries, is_candidate, alphasort);
    if (count < 0) return tl_os_fail(path, "read", errno);
    const char *chosen = NULL;
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        for (int j = 0; j < count; j++)
            if (!strcmp(entries[j]->d_name, usual[i])) chosen = usual[i];
    int status = chosen ? open_within(path, strlen(path), chosen, shards) : TL_OK;
    for (int i = 0; i < count; i++) {
        if (!chosen && status == TL_OK && ends_with(entries[i]->d_name, ".safetensors"))
            status = open_within(path, strlen(path), entries[i]->d_name, shards);
        free(entries[i]);
    }
    free((void *)entries);
    if (status == TL_OK && !shards->count)
        return TL_FILE_FAIL(path, "the folder has no .safetensors file");
    return status;
}

int tl_shards_open(const char *path, tl_shards *shards) {
    struct stat about;
    if (stat(path, &about) == 0 && S_ISDIR(about.st_mode)) return open_folder(path, shards);
    return ends_with(path, ".json") ? open_index(path, shards) : add_file(path, shards);
}

void tl_shards_close(tl_shards *shards) {
    for (int64_t i = 0; i < shards->count; i++) tl_safetensors_close(shards->files[i]);
    free((void *)shards->files);
    *shards = (tl_shards){0};
}
