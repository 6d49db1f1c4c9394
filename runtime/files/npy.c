/* npy.c: NumPy's format. A magic string, a version and a length lead to a Python literal,
 *   {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
 * which the data follows. */
#include "runtime/files/tensor_file.h"
#include "runtime/memory.h"
#include "runtime/os/failure.h"
#include "runtime/tensor.h"
#include "tl_files.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MAGIC_SIZE = sizeof TL_NPY_MAGIC - 1, MAX_HEADER_SIZE = 1 << 20, WORD_SIZE = 32 };

static const struct {
    char letter;
    uint8_t code;
} kinds[] = {{'b', TL_BOOL}, {'i', TL_INT}, {'u', TL_UINT}, {'f', TL_FLOAT}};
enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

typedef struct {
    char descr[WORD_SIZE];
    bool has_fields, fortran_order;
    int32_t ndim; /* may exceed what `shape` holds */
    int64_t shape[TL_MAX_RANK];
} Header;

static bool take(const char **text, const char *token) {
    *text += strspn(*text, " \t\r\n");
    if (strncmp(*text, token, strlen(token)) != 0) return false;
    *text += strlen(token);
    return true;
}

static bool take_string(const char **text, char word[WORD_SIZE]) {
    if (!take(text, "'") && !take(text, "\"")) return false;
    const char *end = strchr(*text, (*text)[-1]);
    if (!end || end - *text >= WORD_SIZE) return false;
    snprintf(word, WORD_SIZE, "%.*s", (int)(end - *text), *text);
    *text = end + 1;
    return true;
}

static bool take_shape(const char **text, Header *header) {
    if (!take(text, "(")) return false;
    for (header->ndim = 0; !take(text, ")");) {
        if (!isdigit((unsigned char)**text)) return false;
        char *end;
        int64_t extent = strtoll(*text, &end, 10); /* saturates, and is then too large */
        if (header->ndim < TL_MAX_RANK) header->shape[header->ndim] = extent;
        header->ndim++;
        *text = end;
        take(text, "L"); /* Python 2's long integers */
        if (!take(text, ",")) return take(text, ")");
    }
    return true;
}

/* Returns a bit of its own for each of the three keys, or 0. */
static int take_entry(const char **text, Header *header) {
    char key[WORD_SIZE];
    if (!take_string(text, key) || !take(text, ":")) return 0;
    if (strcmp(key, "descr") == 0) {
        header->has_fields = take(text, "[");
        return !header->has_fields && take_string(text, header->descr) ? 1 : 0;
    }
    if (strcmp(key, "fortran_order") == 0) {
        header->fortran_order = take(text, "True");
        return header->fortran_order || take(text, "False") ? 2 : 0;
    }
    return strcmp(key, "shape") == 0 && take_shape(text, header) ? 4 : 0;
}

static bool parse_header(const char *text, const char *end, Header *header) {
    if (!take(&text, "{")) return false;
    int seen = 0;
    for (int i = 0; i < 3; i++) {
        int key = take_entry(&text, header);
        if (!key || (!take(&text, ",") && i < 2)) return false;
        seen |= key;
    }
    return seen == 7 && take(&text, "}") && take(&text, "") && text == end;
}

static int read_header(tl_reader *reader, Header *header) {
    const char *path = reader->path;
    if (memcmp(reader->opening, TL_NPY_MAGIC, MAGIC_SIZE) != 0)
        return tl_reader_reject(reader, ".npy");
    int major = reader->opening[MAGIC_SIZE], minor = reader->opening[MAGIC_SIZE + 1];
    if (major < 1 || major > 3 || minor != 0)
        return TL_FILE_FAIL(path, ".npy version %d.%d is not one of 1.0, 2.0 and 3.0", major,
                            minor);

    uint32_t size = 0;
    int status = tl_reader_read(reader, &size, major == 1 ? 2 : 4, "header's length");
    if (status != TL_OK) return status;
    if (size > MAX_HEADER_SIZE)
        return TL_FILE_FAIL(path, "the header's %" PRIu32 " bytes exceed the limit of %d", size,
                            MAX_HEADER_SIZE);
    char *text;
    status = tl_reader_header(reader, size, &text);
    if (status == TL_OK && !parse_header(text, text + size, header))
        status = TL_FILE_FAIL(path, header->has_fields
                                        ? "the array has named fields; save one field alone"
                                        : "the .npy header is damaged");
    free(text);
    return status;
}

static int find_dtype(const char *path, const char *descr, tl_dtype *dtype) {
    const char *type = descr + (strspn(descr, "<>|=") > 0);
    for (int i = 0; i < KIND_COUNT; i++) {
        if (type[0] != kinds[i].letter || !isdigit((unsigned char)type[1]) || type[2]) continue;
        *dtype = (tl_dtype){kinds[i].code, (uint8_t)(8 * (type[1] - '0')), 1};
        if (tl_dtype_name(*dtype)) return TL_OK;
    }
    bool is_narrow = type[0] == 'V' || !strcmp(type, "f1"); /* as ml_dtypes saves them */
    return TL_FILE_FAIL(path, "the element type '%s' is not supported; %s", descr,
                        is_narrow ? "for bf16 and 8-bit floats, use a .safetensors file"
                                  : "use bool, integers or floats of up to 64 bits");
}

static void swap_byte_order(const tl_tensor *tensor) {
    int size = tensor->dtype.bits / 8;
    char *element = tensor->data;
    for (int64_t left = tl_element_count(tensor); left > 0; left--, element += size) {
        for (int low = 0, high = size - 1; low < high; low++, high--) {
            char byte = element[low];
            element[low] = element[high];
            element[high] = byte;
        }
    }
}

static int reorder_from_fortran(const char *path, tl_tensor *tensor) {
    int64_t strides[TL_MAX_RANK], stride = 1;
    for (int32_t axis = 0; axis < tensor->ndim; axis++) {
        strides[axis] = stride;
        stride *= tensor->shape[axis];
    }
    tl_tensor columns = *tensor;
    columns.strides = strides;
    if (tl_alloc(tensor, columns.dtype, columns.ndim, columns.shape) != TL_OK)
        return tl_os_fail(path, "read", ENOMEM);
    tl_tensor_gather(&columns, tensor->data);
    tl_free(&columns);
    return TL_OK;
}

static int read_data(tl_reader *reader, const Header *header, tl_tensor *tensor) {
    const char *path = reader->path;
    tl_dtype dtype;
    int status = find_dtype(path, header->descr, &dtype);
    if (status != TL_OK) return status;
    if (header->ndim > TL_MAX_RANK)
        return TL_FILE_FAIL(path, "the array has rank %d, and the limit is %d", header->ndim,
                            TL_MAX_RANK);
    int64_t bytes = tl_shape_bytes(dtype, header->ndim, header->shape);
    if (bytes < 0) return TL_FILE_FAIL(path, "the array's shape is too large to address");
    status = tl_reader_expect(reader, bytes, "data");
    if (status != TL_OK) return status;
    if (tl_alloc(tensor, dtype, header->ndim, header->shape) != TL_OK)
        return tl_os_fail(path, "read", ENOMEM);

    status = tl_reader_read(reader, tensor->data, bytes, "data");
    if (status == TL_OK) status = tl_reader_finish(reader);
    if (status != TL_OK) return status;
    if (header->descr[0] == '>') swap_byte_order(tensor);
    return header->fortran_order && header->ndim > 1 ? reorder_from_fortran(path, tensor) : TL_OK;
}

int tl_npy_read(const char *path, tl_tensor *tensor) {
    tl_reader reader;
    Header header = {0};
    *tensor = (tl_tensor){0};
    int status = tl_reader_open(&reader, path);
    if (status == TL_OK) status = read_header(&reader, &header);
    if (status == TL_OK) status = read_data(&reader, &header, tensor);
    if (status != TL_OK) tl_free(tensor);
    tl_reader_close(&reader);
    return status;
}

enum { PREFIX_SIZE = MAGIC_SIZE + 4, HEADER_CAPACITY = 512 };

/* Version 1.0, padded so that the data is aligned. Returns the length. */
static size_t format_header(char text[HEADER_CAPACITY], const tl_tensor *tensor, char kind) {
    tl_shape_text shape = tl_shape_format(tensor->ndim, tensor->shape);
    int size = tensor->dtype.bits / 8;
    int length = PREFIX_SIZE;
    length += snprintf(text + length, HEADER_CAPACITY - PREFIX_SIZE,
                       "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%.*s%s), }",
                       size == 1 ? '|' : '<', kind, size, (int)strlen(shape.text) - 2,
                       shape.text + 1, tensor->ndim == 1 ? "," : "");
    int padded = (int)tl_align_up(length + 1);
    memset(text + length, ' ', (size_t)(padded - length));
    text[padded - 1] = '\n';
    uint16_t version_and_size[] = {1, (uint16_t)(padded - PREFIX_SIZE)};
    memcpy(text, TL_NPY_MAGIC, MAGIC_SIZE);
    memcpy(text + MAGIC_SIZE, version_and_size, sizeof version_and_size);
    return (size_t)padded;
}

int tl_npy_write(const char *path, const tl_tensor *tensor) {
    const char *flaw = tl_tensor_flaw(tensor);
    if (flaw) return tl_fail(TL_ERROR_ARGUMENT, "%s: error: the tensor %s", path, flaw);
    int kind = 0;
    while (kind < KIND_COUNT && kinds[kind].code != tensor->dtype.code) kind++;
    if (kind == KIND_COUNT)
        return tl_fail(TL_ERROR_ARGUMENT,
                       "%s: error: .npy cannot hold %s; write a .safetensors file instead", path,
                       tl_dtype_name(tensor->dtype));

    char header[HEADER_CAPACITY];
    tl_os_part parts[2] = {{header, format_header(header, tensor, kinds[kind].letter)}};
    void *copy;
    int status = tl_dense_part(path, tensor, &parts[1], &copy);
    if (status == TL_OK) status = tl_os_write(path, 2, parts);
    free(copy);
    return status;
}
