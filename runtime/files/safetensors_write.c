/* safetensors_write.c: a padded header, then the widest elements first, keeps all data aligned. */
#include "runtime/files/json.h"
#include "runtime/files/safetensors.h"
#include "runtime/files/tensor_file.h"
#include "runtime/memory.h"
#include "runtime/os/failure.h"
#include "runtime/tensor.h"
#include "tl_files.h"

#include <stdlib.h>

enum { LENGTH_PART, HEADER_PART, PADDING_PART, FIRST_TENSOR_PART };

typedef struct {
    const char *path;
    cJSON *header;
    tl_os_part *parts;
    void **copies; /* one for each part */
    size_t part_count;
    int64_t data_size;
} Writer;

static const char *type_name(tl_dtype dtype) {
    for (int i = 0; i < TL_SAFETENSORS_TYPE_COUNT; i++)
        if (tl_dtype_equals(tl_safetensors_types[i].dtype, dtype))
            return tl_safetensors_types[i].name;
    return NULL;
}

static int check_tensors(const char *path, int64_t count, const char *const *names,
                         const tl_tensor *tensors) {
    for (int64_t i = 0; i < count; i++) {
        const char *flaw = tl_tensor_flaw(&tensors[i]);
        if (strcmp(names[i], TL_METADATA_KEY) == 0) flaw = "has a name that the format reserves";
        if (tl_utf8_valid_size(names[i], strlen(names[i])) < strlen(names[i]))
            flaw = "has a name that is not UTF-8";
        for (int64_t earlier = 0; earlier < i && !flaw; earlier++)
            if (strcmp(names[earlier], names[i]) == 0) flaw = "is given twice";
        if (flaw)
            return tl_fail(TL_ERROR_ARGUMENT, "%s: error: tensor '%s' %s", path, names[i], flaw);
    }
    return TL_OK;
}

static int add_tensor(Writer *writer, const char *name, const tl_tensor *tensor) {
    int64_t offsets[] = {writer->data_size, writer->data_size + tl_tensor_bytes(tensor)};
    writer->data_size = offsets[1];
    /* Raw text, because cJSON would print large integers with an exponent. */
    cJSON *entry = cJSON_AddObjectToObject(writer->header, name);
    if (!cJSON_AddStringToObject(entry, "dtype", type_name(tensor->dtype)) ||
        !cJSON_AddRawToObject(entry, "shape", tl_shape_format(tensor->ndim, tensor->shape).text) ||
        !cJSON_AddRawToObject(entry, "data_offsets", tl_shape_format(2, offsets).text))
        return tl_os_fail(writer->path, "write", ENOMEM);
    size_t part = writer->part_count++;
    return tl_dense_part(writer->path, tensor, &writer->parts[part], &writer->copies[part]);
}

static int write_file(Writer *writer) {
    char *text = cJSON_PrintUnformatted(writer->header);
    if (!text) return tl_os_fail(writer->path, "write", ENOMEM);
    char padding[TL_ALIGNMENT];
    memset(padding, ' ', sizeof padding);
    size_t length = strlen(text);
    uint64_t padded = (uint64_t)tl_align_up((int64_t)(sizeof padded + length)) - sizeof padded;
    writer->parts[LENGTH_PART] = (tl_os_part){&padded, sizeof padded};
    writer->parts[HEADER_PART] = (tl_os_part){text, length};
    writer->parts[PADDING_PART] = (tl_os_part){padding, padded - length};
    int status = padded > TL_SAFETENSORS_MAX_HEADER
                     ? TL_FILE_FAIL(writer->path, "the header would exceed the limit of %d bytes",
                                    TL_SAFETENSORS_MAX_HEADER)
                     : tl_os_write(writer->path, writer->part_count, writer->parts);
    cJSON_free(text);
    return status;
}

int tl_safetensors_write(const char *path, int64_t count, const char *const *names,
                         const tl_tensor *tensors) {
    if (count < 0) return tl_fail(TL_ERROR_ARGUMENT, "%s: error: the count is negative", path);
    int status = check_tensors(path, count, names, tensors);
    if (status != TL_OK) return status;

    size_t capacity = FIRST_TENSOR_PART + (size_t)count;
    Writer writer = {.path = path,
                     .header = cJSON_CreateObject(),
                     .parts = calloc(capacity, sizeof *writer.parts),
                     .copies = calloc(capacity, sizeof *writer.copies),
                     .part_count = FIRST_TENSOR_PART};
    if (!writer.header || !writer.parts || !writer.copies)
        status = tl_os_fail(path, "write", ENOMEM);
    for (int bits = 64; bits >= 8; bits /= 2)
        for (int64_t i = 0; i < count && status == TL_OK; i++)
            if (tensors[i].dtype.bits == bits) status = add_tensor(&writer, names[i], &tensors[i]);
    if (status == TL_OK) status = write_file(&writer);

    for (size_t i = FIRST_TENSOR_PART; i < writer.part_count; i++) free(writer.copies[i]);
    free(writer.copies);
    free(writer.parts);
    cJSON_Delete(writer.header);
    return status;
}
