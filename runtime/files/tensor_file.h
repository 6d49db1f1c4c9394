/* tensor_file.h: what the readers and writers of both formats share. */
#ifndef TL_TENSOR_FILE_H
#define TL_TENSOR_FILE_H

#include "runtime/os/os.h"
#include "tl.h"

#include <stdio.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host must be little-endian");

#define TL_NPY_MAGIC "\x93NUMPY"

/* Reports "PATH: error: CAUSE" on one line, whatever bytes of the file it quotes. */
void tl_file_report(const char *path, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define TL_FILE_FAIL(...) (tl_file_report(__VA_ARGS__), TL_ERROR_FILE)

/* A file or a pipe, read from front to back. Both formats open with eight telling bytes. */
typedef struct {
    const char *path;
    FILE *stream;
    int64_t size; /* -1 for a pipe */
    int64_t position;
    unsigned char opening[8];
} tl_reader;

/* Reads the opening. Closing is due even after a failure. */
int tl_reader_open(tl_reader *reader, const char *path);
void tl_reader_close(tl_reader *reader);

/* Reports that the file is not of this format, and what its opening suggests instead. */
int tl_reader_reject(const tl_reader *reader, const char *format_name);

/* `part` names the bytes, for the message about a file that ends too soon. */
int tl_reader_expect(const tl_reader *reader, int64_t size, const char *part);
int tl_reader_read(tl_reader *reader, void *data, int64_t size, const char *part);
/* The caller frees *text, which ends with a NUL. */
int tl_reader_header(tl_reader *reader, int64_t size, char **text);
/* Refuses bytes that the header did not announce: they mean that the data has shifted. */
int tl_reader_finish(tl_reader *reader);

/* A tensor's row-major bytes. They are its own, or else *copy, which the caller frees. */
int tl_dense_part(const char *path, const tl_tensor *tensor, tl_os_part *part, void **copy);

#endif
