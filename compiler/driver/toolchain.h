/* toolchain.h: tlc's own support files, and the system's tools. */
#ifndef TLC_TOOLCHAIN_H
#define TLC_TOOLCHAIN_H

#include "compiler/driver/driver.h"

/* A path under the prefix that tlc is installed in. */
const char *installed_path(Driver *d, const char *relative);
/* Writes files into the folder that lasts as long as the command, and gives its path. */
const char *write_temporaries(Driver *d, OutputFiles files);
/* The environment variable's value, unless that is blank. */
const char *tool_name(const char *variable, const char *fallback);

/* Both replace the bytes of an object file with those of a library. */
bool link_archive(Driver *d, const char *member_name, Text *contents);
bool link_shared_library(Driver *d, Text *contents);
/* Gives the path of a library that takes libtl from the process that loads it. */
const char *compile_c_plugin(Driver *d, Text source);

#endif
