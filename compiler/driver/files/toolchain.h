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

/* Replaces the text with what the tool prints when it reads that. `arguments` ends with null. */
bool filter_through(Driver *d, const char *tool, const char *const *arguments, Text *text);
/* The first line that it prints for --version. */
const char *tool_version(Driver *d, const char *tool);

/* Both replace the bytes of an object file with those of a library. */
bool link_archive(Driver *d, const char *member_name, Text *contents);
bool link_shared_library(Driver *d, Text *contents);
/* Gives the path of a library that takes libtl from the process that loads it. `name` says
 * whether the contents are C or an object file. */
const char *build_plugin(Driver *d, const char *name, Text contents, bool has_lines);

/* Whether each file of --link can be read, and is of a kind that the linker takes. */
bool links_are_usable(Driver *d);
bool is_shared_library(const char *path);
/* The same kind of library, from the files of --link that are not shared libraries already. */
const char *link_user_plugin(Driver *d);
/* Writes an executable from an object file, the C of its `main`, and the files of --link. */
bool link_executable(Driver *d, Text object, Text main_source, const char *path);

#endif
