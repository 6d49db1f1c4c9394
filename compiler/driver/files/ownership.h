/* ownership.h: tells the files that tlc wrote from those of its user. */
#ifndef TLC_OWNERSHIP_H
#define TLC_OWNERSHIP_H

#include "compiler/base/text.h"

#include <stdbool.h>

bool is_written_by_tlc(const char *path);
/* C that marks an executable, even once that is stripped. */
void add_executable_mark(Text *source);

#endif
