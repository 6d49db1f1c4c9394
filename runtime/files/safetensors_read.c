/* safetensors_read.c: opening checks the whole header; tensors are then views of the mapped file.
 * One that the language cannot hold is an error only when it is asked for. */
#include "runtime/files/json.h"
#include "runtime/files/safetensors.h"
#include "runtime/files/tensor_file.h"
#include "runtime/memory.h"
#include "runtime/os/failure.h"
#include "runtime/tensor.h"
#include "tl_files.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const char *name, *type_name;
    int64_t begin, end;
    int64_t shape[TL_MAX_RANK];
    tl_tensor tensor; /* gets its data when first asked for */
    void *aligned_copy;
} Entry;

struct tl_safetensors {
    char *path;
    cJSON *header;  /* owns the names */
    Entry *entries; /* sorted by name */
    int64_t count;
    char *data;
    void *mapping; /* null if the data was read instead */
    size_t mapping_size;
    pthread_mutex_t lock;
};

static bool read_size(const cJSON *number, int64_t *size) {
    return tl_json_integer(number, size) && *size >= 0;
}

static bool read_shape(const cJSON *list, Entry *entry) {
    if (!cJSON_IsArray(list)) return false;
    for (const cJSON *number = list->child; number; number = number->next) {
        int64_t extent;
        if (!read_size(number, &extent)) return false;
        if (entry->tensor.ndim < TL_MAX_RANK) entry->shape[entry->tensor.ndim] = extent;
        entry->tensor.ndim++;
    }
    return true;
}

static bool read_offsets(const cJSON *list, Entry *entry) {
    return cJSON_IsArray(list) && cJSON_GetArraySize(list) == 2 &&
           read_size(list->child, &entry->begin) && read_size(list->child->next, &entry->end) &&
           entry->begin <= entry->end;
}

static int read_entry(const char *path, const cJSON *item, Entry *entry) {
    entry->name = item->string;
    entry->type_name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(item, "dtype"));
    const char *bad = NULL;
    if (!entry->type_name)
        bad = "dtype";
    else if (!read_shape(cJSON_GetObjectItemCaseSensitive(item, "shape"), entry))
        bad = "shape";
    else if (!read_offsets(cJSON_GetObjectItemCaseSensitive(item, "data_offsets"), entry))
        bad = "data_offsets";
    if (bad) return TL_FILE_FAIL(path, "tensor '%.200s' has no valid \"%s\"", entry->name, bad);

    tl_tensor *tensor = &entry->tensor;
    for (int i = 0; i < TL_SAFETENSORS_TYPE_COUNT; i++)
        if (strcmp(tl_safetensors_types[i].name, entry->type_name) == 0)
            tensor->dtype = tl_safetensors_types[i].dtype;
    if (tensor->dtype.bits == 0 || tensor->ndim > TL_MAX_RANK ||
        tl_shape_bytes(tensor->dtype, tensor->ndim, entry->shape) == entry->end - entry->begin)
        return TL_OK;
    return TL_FILE_FAIL(path, "tensor '%.200s' has %" PRId64 " bytes, which does not match %s %s",
                        entry->name, entry->end - entry->begin, entry->type_name,
                        tl_shape_format(tensor->ndim, entry->shape).text);
}

static int check_metadata(const char *path, const cJSON *metadata) {
    bool valid = cJSON_IsObject(metadata) || cJSON_IsNull(metadata);
    for (const cJSON *value = metadata->child; value; value = value->next)
        valid = valid && cJSON_IsString(value);
    return valid ? TL_OK : TL_FILE_FAIL(path, TL_METADATA_KEY " must map names to strings");
}

static int parse_header(tl_safetensors *file, char *text, size_t size) {
    size_t valid = tl_utf8_valid_size(text, size);
    if (valid < size)
        return TL_FILE_FAIL(file->path, "the header is not UTF-8: see byte %zu",
                            sizeof(uint64_t) + valid);
    const char *stop;
    file->header = tl_json_parse(text, size, &stop);
    if (cJSON_IsObject(file->header)) return TL_OK;
    return TL_FILE_FAIL(file->path, "the header is not a JSON object: see byte %zu",
                        sizeof(uint64_t) + (size_t)(stop - text));
}

static int read_header(tl_safetensors *file, tl_reader *reader) {
    uint64_t size;
    memcpy(&size, reader->opening, sizeof size);
    if (size < 2 || size > UINT32_MAX) return tl_reader_reject(reader, "safetensors");
    if (size > TL_SAFETENSORS_MAX_HEADER)
        return TL_FILE_FAIL(file->path, "the header's %" PRIu64 " bytes exceed the limit of %d",
                            size, TL_SAFETENSORS_MAX_HEADER);
    char *text;
    int status = tl_reader_header(reader, (int64_t)size, &text);
    if (status == TL_OK) status = parse_header(file, text, size);
    free(text);
    return status;
}

static int read_entries(tl_safetensors *file) {
    file->entries = calloc((size_t)cJSON_GetArraySize(file->header) + 1, sizeof(Entry));
    if (!file->entries) return tl_os_fail(file->path, "read", ENOMEM);
    int status = TL_OK;
    const cJSON *item;
    cJSON_ArrayForEach(item, file->header) {
        status = strcmp(item->string, TL_METADATA_KEY) == 0
                     ? check_metadata(file->path, item)
                     : read_entry(file->path, item, &file->entries[file->count++]);
        if (status != TL_OK) break;
    }
    return status;
}

static int compare_places(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

static int measure_data(tl_safetensors *file, int64_t *size) {
    qsort(file->entries, (size_t)file->count, sizeof(Entry), compare_places);
    *size = 0;
    for (int64_t i = 0; i < file->count; i++) {
        const Entry *entry = &file->entries[i];
        if (entry->begin != *size)
            return TL_FILE_FAIL(file->path, "tensor '%.200s' %s", entry->name,
                                entry->begin < *size ? "overlaps another" : "follows a gap");
        *size = entry->end;
    }
    return TL_OK;
}

static int index_names(tl_safetensors *file) {
    Entry *entries = file->entries;
    qsort(entries, (size_t)file->count, sizeof(Entry), compare_names);
    for (int64_t i = 1; i < file->count; i++)
        if (compare_names(&entries[i - 1], &entries[i]) == 0)
            return TL_FILE_FAIL(file->path, "two tensors are named '%.200s'", entries[i].name);
    return TL_OK;
}

static int load_data(tl_safetensors *file, tl_reader *reader, int64_t size) {
    int status = tl_reader_expect(reader, size, "data");
    if (status != TL_OK) return status;
    void *mapping = reader->size < 0 ? MAP_FAILED
                                     : mmap(NULL, (size_t)reader->size, PROT_READ, MAP_PRIVATE,
                                            fileno(reader->stream), 0);
    if (mapping != MAP_FAILED) {
        file->mapping = mapping;
        file->mapping_size = (size_t)reader->size;
        file->data = (char *)mapping + reader->position;
        reader->position += size;
        return TL_OK;
    }
    file->data = tl_memory_allocate(size);
    if (!file->data) return tl_os_fail(file->path, "read", ENOMEM);
    return tl_reader_read(reader, file->data, size, "data");
}

int tl_safetensors_open(const char *path, tl_safetensors **file) {
    *file = NULL;
    tl_safetensors *opened = malloc(sizeof *opened);
    if (!opened) return tl_os_fail(path, "read", ENOMEM);
    *opened = (tl_safetensors){.path = strdup(path), .lock = PTHREAD_MUTEX_INITIALIZER};

    tl_reader reader = {0};
    int64_t data_size = 0;
    int status = opened->path ? tl_reader_open(&reader, path) : tl_os_fail(path, "read", ENOMEM);
    if (status == TL_OK) status = read_header(opened, &reader);
    if (status == TL_OK) status = read_entries(opened);
    if (status == TL_OK) status = measure_data(opened, &data_size);
    if (status == TL_OK) status = index_names(opened);
    if (status == TL_OK) status = load_data(opened, &reader, data_size);
    if (status == TL_OK) status = tl_reader_finish(&reader);
    tl_reader_close(&reader);
    if (status == TL_OK)
        *file = opened;
    else
        tl_safetensors_close(opened);
    return status;
}

void tl_safetensors_close(tl_safetensors *file) {
    if (!file) return;
    for (int64_t i = 0; i < file->count; i++) tl_memory_release(file->entries[i].aligned_copy);
    if (file->mapping)
        munmap(file->mapping, file->mapping_size);
    else
        tl_memory_release(file->data);
    pthread_mutex_destroy(&file->lock);
    cJSON_Delete(file->header);
    free(file->entries);
    free(file->path);
    free(file);
}

/* All of it is advice, which an older system may not take. */
void tl_safetensors_preload(tl_safetensors *file) {
    if (!file->mapping) return;
#if defined(MADV_HUGEPAGE) && defined(MADV_POPULATE_READ)
    madvise(file->mapping, file->mapping_size, MADV_HUGEPAGE);
    if (madvise(file->mapping, file->mapping_size, MADV_POPULATE_READ) == 0) return;
#endif
    madvise(file->mapping, file->mapping_size, MADV_WILLNEED);
}

void tl_safetensors_trim(tl_safetensors *file, const tl_tensor *tensor) {
    size_t begin = tensor ? (uintptr_t)tensor->data - (uintptr_t)file->mapping : 0;
    if (!file->mapping || begin >= file->mapping_size) return;
    size_t end = tensor ? begin + (size_t)tl_tensor_bytes(tensor) : file->mapping_size;
    begin -= begin % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)file->mapping + begin, end - begin, MADV_DONTNEED);
}

int64_t tl_safetensors_count(const tl_safetensors *file) { return file->count; }

const char *tl_safetensors_name(const tl_safetensors *file, int64_t index) {
    return index >= 0 && index < file->count ? file->entries[index].name : NULL;
}

static int fail_missing(const tl_safetensors *file, const char *name) {
    enum { SHOWN = 6, NAME_WIDTH = 80 };
    char names[SHOWN * (NAME_WIDTH + sizeof ", ''")] = "none";
    for (size_t i = 0, length = 0; i < SHOWN && (int64_t)i < file->count; i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s'%.*s'", i ? ", " : "",
                                   NAME_WIDTH, file->entries[i].name);
    return TL_FILE_FAIL(file->path, "no tensor is named '%.200s'; the file has %s%s", name, names,
                        file->count > SHOWN ? " and more" : "");
}

/* Not every writer pads its header or orders its tensors so that they are aligned. */
static int attach_data(const tl_safetensors *file, Entry *entry) {
    char *data = file->data + entry->begin;
    if ((uintptr_t)data % (entry->tensor.dtype.bits / 8U) != 0) {
        entry->aligned_copy = tl_memory_allocate(entry->end - entry->begin);
        if (!entry->aligned_copy) return tl_os_fail(file->path, "read", ENOMEM);
        data = memcpy(entry->aligned_copy, data, (size_t)(entry->end - entry->begin));
    }
    entry->tensor.data = data;
    entry->tensor.device.type = TL_CPU;
    entry->tensor.shape = entry->shape;
    return TL_OK;
}

static int find_entry(const tl_safetensors *file, const char *name, Entry **found) {
    Entry *entry = *found = bsearch(&(Entry){.name = name}, file->entries, (size_t)file->count,
                                    sizeof(Entry), compare_names);
    if (!entry) return fail_missing(file, name);
    if (entry->tensor.dtype.bits == 0)
        return TL_FILE_FAIL(file->path, "tensor '%.200s' has type %.40s, which is not supported",
                            name, entry->type_name);
    if (entry->tensor.ndim > TL_MAX_RANK)
        return TL_FILE_FAIL(file->path, "tensor '%.200s' has rank %d, and the limit is %d", name,
                            entry->tensor.ndim, TL_MAX_RANK);
    return TL_OK;
}

int tl_safetensors_get(tl_safetensors *file, const char *name, const tl_tensor **tensor) {
    *tensor = NULL;
    Entry *entry;
    int status = find_entry(file, name, &entry);
    if (status != TL_OK) return status;
    pthread_mutex_lock(&file->lock);
    if (!entry->tensor.data) status = attach_data(file, entry);
    pthread_mutex_unlock(&file->lock);
    if (status == TL_OK) *tensor = &entry->tensor;
    return status;
}

int tl_safetensors_view(tl_safetensors *file, const char *name, tl_tensor *view) {
    Entry *entry;
    int status = find_entry(file, name, &entry);
    if (status != TL_OK) return status;
#if defined(__x86_64__) || defined(__aarch64__)
    *view = (tl_tensor){.data = file->data + entry->begin,
                        .device = {TL_CPU, 0},
                        .ndim = entry->tensor.ndim,
                        .dtype = entry->tensor.dtype,
                        .shape = entry->shape};
#else
    const tl_tensor *aligned;
    status = tl_safetensors_get(file, name, &aligned);
    if (status == TL_OK) *view = *aligned;
#endif
    return status;
}
