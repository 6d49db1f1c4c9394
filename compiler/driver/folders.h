/* folders.h: the sources under a folder. */
#ifndef TLC_DRIVER_FOLDERS_H
#define TLC_DRIVER_FOLDERS_H

#include "compiler/driver/driver.h"

bool is_folder(const char *path);
/* Adds the .tl files, in order of name, but none that is hidden or behind a link. It looks at no
 * more than `limit` entries. False if it could not read a folder. */
bool find_sources(Driver *d, const char *folder, size_t limit, Strings *files);

#endif
