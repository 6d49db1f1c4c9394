/* cpus.h: the CPUs that --cpu lists. Each gets code of its own, and a call runs the first that its
 * machine can. */
#ifndef TLC_CPUS_H
#define TLC_CPUS_H

#include "backends/llvm/llvm.h"
#include "compiler/driver/driver.h"

/* Fills d->cpus, the one with most extensions first, and selects that. A command that makes a call
 * keeps only the best that runs here. */
bool cpus_describe(Driver *d);
/* For the passes to come. */
void cpus_select(Driver *d, size_t position);

/* These emit the module that each of d->cpus has been given. */
bool cpus_emit_native(Driver *d, const Exports *exports, LlvmFormat format, Text *out);
void cpus_emit_c(Driver *d, const Exports *exports, Text *out);
/* Where there is one CPU. */
void cpus_emit_one_c(Driver *d, Node *module, const Exports *exports, Text *out);

#endif
