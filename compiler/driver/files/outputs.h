/* outputs.h: collects what a command writes, so that all of it appears or none. */
#ifndef TLC_OUTPUTS_H
#define TLC_OUTPUTS_H

#include "compiler/driver/driver.h"

void outputs_add(Driver *d, const char *path, Text contents);
/* These two replace only a file that tlc wrote. */
bool outputs_add_own(Driver *d, const char *path, Text contents);
bool outputs_add_executable(Driver *d, const char *path, Text contents);
/* Replaces the Tensix program in a folder. */
bool outputs_add_program(Driver *d, const char *folder, OutputFiles files);
/* For a file that other code writes: the name to write it under, or null. */
const char *outputs_reserve(Driver *d, const char *path);
/* For a command that takes long to learn what it will write. */
bool outputs_can_write(Driver *d, const char *path);
/* Whether there is nothing there, or a file of tlc's own. */
bool outputs_may_replace(Driver *d, const char *path);
bool outputs_commit(Driver *d);

/* The folders that `files` need, and the files under `folder`. */
void outputs_place(Driver *d, Outputs *outputs, const char *folder, OutputFiles files);
/* Writes the folders and the files of any Outputs at once. */
bool outputs_write(Driver *d, Outputs *outputs);

#endif
