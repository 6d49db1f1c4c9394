/* targets.h: each reader of ours, as a function of any bytes. One that finds a fault does not
 * return. They work in a temporary folder, and pass over input that names a path outside it. */
#ifndef TEST_PARSERS_TARGETS_H
#define TEST_PARSERS_TARGETS_H

#include "compiler/driver/driver.h"

typedef void Reader(Driver *d, const char *bytes, size_t size);

/* Ends the process if there is none of this name. It changes the working folder. */
Reader *reader_named(const char *name);
void feed(Reader *reader, const void *bytes, size_t size);

#endif
