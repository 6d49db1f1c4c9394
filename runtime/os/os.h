/* os.h: files and processes, for the runtime and for tlc. Failures go through tl_fail. */
#ifndef TL_OS_H
#define TL_OS_H

#include <stddef.h>

/* Reads a whole file of at most `limit` bytes, and adds a NUL. The caller frees *data. */
int tl_os_read(const char *path, size_t limit, char **data, size_t *size);
/* The same for the rest of an open file, which messages call `path`. */
int tl_os_read_descriptor(int descriptor, const char *path, size_t limit, char **data,
                          size_t *size);

/* Files that appear together or not at all. Each is written under a temporary name beside its
 * destination, and commit renames them all. A destination that is a device or a pipe, such as
 * /dev/stdout, is written through instead; a symbolic link is followed. */
typedef struct tl_os_outputs tl_os_outputs;

tl_os_outputs *tl_os_outputs_new(void);
/* Creates a folder and its parents now; discard removes those that it created. */
int tl_os_outputs_folder(tl_os_outputs *outputs, const char *path);
int tl_os_outputs_add(tl_os_outputs *outputs, const char *path, const void *data, size_t size);
/* For a file that other code writes: gives the temporary name, which lasts as `outputs` does.
 * The file exists and is empty; ar(1) refuses such a file, so remove it first for that. */
int tl_os_outputs_reserve(tl_os_outputs *outputs, const char *path, const char **temporary);
/* Both release `outputs`. */
int tl_os_outputs_commit(tl_os_outputs *outputs);
void tl_os_outputs_discard(tl_os_outputs *outputs);

/* Writes one file, whole or not at all, from parts that follow one another. */
typedef struct {
    const void *data;
    size_t size;
} tl_os_part;

int tl_os_write(const char *path, size_t count, const tl_os_part *parts);

/* A new, private folder under $TMPDIR. The caller frees *path. */
int tl_os_temporary_folder(char **path);
void tl_os_remove_tree(const char *path);

/* Runs commands, without a shell and as many at once as there are usable cores. Each is a
 * null-terminated argument list. The message for one that fails holds what it printed. */
int tl_os_run(size_t count, const char *const *const *commands);
/* Runs one, with files for its standard input and output. */
int tl_os_filter(const char *const *command, const char *input, const char *output);

#endif
