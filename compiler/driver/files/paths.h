/* paths.h: the names of files, and what stands under them. */
#ifndef TLC_DRIVER_PATHS_H
#define TLC_DRIVER_PATHS_H

#include "compiler/driver/driver.h"

/* Without regard to case. */
bool has_suffix(const char *path, const char *suffix);
const char *path_join(Driver *d, const char *folder, const char *name);
/* The last component. */
const char *path_name(const char *path);
const char *path_folder(Driver *d, const char *path); /* with its last slash, or empty */
/* `suffix` replaces that of the last component, if it has one. */
const char *path_with_suffix(Driver *d, const char *path, const char *suffix);
/* Whole and without links; or as it is, if there is no such file. */
const char *real_path_of(Arena *arena, const char *path);

/* Whether both name one regular file. Either may be null. */
bool is_same_file(const char *path, const char *other);
/* Whether it is a regular file that is not empty. */
bool holds_data(const char *path);
bool is_folder(const char *path);
/* Adds the .tl files, in order of name, but none that is hidden or behind a link. It looks at no
 * more than `limit` entries. False if it could not read a folder. */
bool find_sources(Driver *d, const char *folder, size_t limit, Strings *files);

#endif
