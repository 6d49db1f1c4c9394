/* outputs.h: collects what a command writes, so that all of it appears or none. */
#ifndef TLC_OUTPUTS_H
#define TLC_OUTPUTS_H

#include "compiler/driver/driver.h"
#include "compiler/driver/files/ownership.h"

/* Whether the path is no input, and holds nothing or a file of this kind. The next five ask that.
 */
bool outputs_may_replace(Driver *d, const char *path, FileKind kind);
bool outputs_add(Driver *d, const char *path, FileKind kind, Text contents);
bool outputs_add_executable(Driver *d, const char *path, Text contents);
/* Replaces the Tensix program in a folder. */
bool outputs_add_program(Driver *d, const char *folder, OutputFiles files);
/* For a file that other code writes: the name to write it under, or null. */
const char *outputs_reserve(Driver *d, const char *path, FileKind kind);
/* Asks outputs_may_replace of the files of --out, --stats, --trace and --html, before a long call.
 */
bool outputs_may_replace_reports(Driver *d);
bool outputs_commit(Driver *d);
/* Whether the path is no input, and can be written; for a command that takes long. */
bool outputs_can_write(Driver *d, const char *path);

/* The folders that `files` need, and the files under `folder`. */
void outputs_place(Driver *d, Outputs *outputs, const char *folder, OutputFiles files);
/* Writes the folders and the files of any Outputs at once. */
bool outputs_write(Driver *d, Outputs *outputs);

/* The files that shape the code: sources, their imports, and those of --tuning and --link. */
Strings build_inputs(Driver *d);

#endif
