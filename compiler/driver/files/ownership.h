/* ownership.h: tells the files that tlc may replace from those of its user. */
#ifndef TLC_OWNERSHIP_H
#define TLC_OWNERSHIP_H

#include "compiler/base/text.h"

#include <stdbool.h>

typedef enum {
    FILE_PRODUCT, /* code, source, IR, and whatever else shows that tlc wrote it */
    FILE_TENSORS,
    FILE_STATS,
    FILE_TRACE,
    FILE_PROFILE_PAGE,
    FILE_RULES,
} FileKind;

/* By what it holds, not by its name alone. */
bool file_is_of_kind(const char *path, FileKind kind);
/* C that marks an executable, even once that is stripped. */
void add_executable_mark(Text *source);

#endif
