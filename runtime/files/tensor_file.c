/* tensor_file.c: reading with a cause for each way that a file can fall short. */
#include "runtime/files/tensor_file.h"

#include "runtime/os/failure.h"
#include "runtime/tensor.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>

void tl_file_report(const char *path, const char *format, ...) {
    char cause[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    for (char *next = cause; *next; next++)
        if ((unsigned char)*next < ' ') *next = '?';
    tl_fail(TL_ERROR_FILE, "%s: error: %s", path, cause);
}

int tl_reader_open(tl_reader *reader, const char *path) {
    *reader = (tl_reader){.path = path, .stream = fopen(path, "rbe")};
    struct stat about;
    if (!reader->stream || fstat(fileno(reader->stream), &about) != 0)
        return tl_os_fail(path, "open", errno);
    reader->size = S_ISREG(about.st_mode) ? about.st_size : -1;
    reader->position = (int64_t)fread(reader->opening, 1, sizeof reader->opening, reader->stream);
    if (ferror(reader->stream)) return tl_os_fail(path, "read", errno);
    if (reader->position == 0) return TL_FILE_FAIL(path, "the file is empty");
    if (reader->position < (int64_t)sizeof reader->opening)
        return TL_FILE_FAIL(path, "the file is truncated: it has only %" PRId64 " byte%s",
                            reader->position, reader->position == 1 ? "" : "s");
    return TL_OK;
}

void tl_reader_close(tl_reader *reader) {
    if (reader->stream) fclose(reader->stream);
}

int tl_reader_reject(const tl_reader *reader, const char *format_name) {
    static const struct {
        const char *opening, *kind;
    } lookalikes[] = {
        {"version ", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
        {"PK\3\4", "a zip archive, as .npz and PyTorch files are; save it as safetensors"},
        {"\x1f\x8b", "gzip data; decompress it first"},
        {TL_NPY_MAGIC, "a .npy file"},
        {"GGUF", "a GGUF file"},
        {"<!", "a web page; download the file itself"},
        {"<html", "a web page; download the file itself"},
    };
    for (size_t i = 0; i < sizeof lookalikes / sizeof *lookalikes; i++)
        if (memcmp(reader->opening, lookalikes[i].opening, strlen(lookalikes[i].opening)) == 0)
            return TL_FILE_FAIL(reader->path, "not a %s file: it looks like %s", format_name,
                                lookalikes[i].kind);
    return TL_FILE_FAIL(reader->path, "not a %s file", format_name);
}

static int fail_truncated(const tl_reader *reader, int64_t size, int64_t left, const char *part) {
    return TL_FILE_FAIL(reader->path,
                        "the file is truncated: it has %" PRId64 " of the %" PRId64
                        " bytes of its %s",
                        left, size, part);
}

int tl_reader_expect(const tl_reader *reader, int64_t size, const char *part) {
    int64_t left = reader->size - reader->position;
    return reader->size >= 0 && left < size ? fail_truncated(reader, size, left, part) : TL_OK;
}

int tl_reader_read(tl_reader *reader, void *data, int64_t size, const char *part) {
    int64_t count = (int64_t)fread(data, 1, (size_t)size, reader->stream);
    if (ferror(reader->stream)) return tl_os_fail(reader->path, "read", errno);
    reader->position += count;
    return count < size ? fail_truncated(reader, size, count, part) : TL_OK;
}

int tl_reader_header(tl_reader *reader, int64_t size, char **text) {
    *text = NULL;
    int status = tl_reader_expect(reader, size, "header");
    if (status != TL_OK) return status;
    *text = calloc((size_t)size + 1, 1);
    if (!*text) return tl_os_fail(reader->path, "read", ENOMEM);
    return tl_reader_read(reader, *text, size, "header");
}

int tl_reader_finish(tl_reader *reader) {
    bool more = reader->size < 0 ? fgetc(reader->stream) != EOF : reader->size > reader->position;
    if (!more) return TL_OK;
    return TL_FILE_FAIL(reader->path,
                        "the file is longer than the %" PRId64 " bytes that its header describes",
                        reader->position);
}

int tl_dense_part(const char *path, const tl_tensor *tensor, tl_os_part *part, void **copy) {
    *part = (tl_os_part){tl_tensor_start(tensor), (size_t)tl_tensor_bytes(tensor)};
    *copy = NULL;
    if (tl_tensor_is_row_major(tensor)) return TL_OK;
    part->data = *copy = malloc(part->size);
    if (!*copy) return tl_os_fail(path, "write", ENOMEM);
    tl_tensor_gather(tensor, *copy);
    return TL_OK;
}
