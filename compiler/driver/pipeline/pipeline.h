/* pipeline.h: takes the input files through the target's passes. */
#ifndef TLC_PIPELINE_H
#define TLC_PIPELINE_H

#include "backends/llvm/llvm.h"
#include "compiler/driver/driver.h"
#include "compiler/ir/sx.h"

void pipeline_list_passes(Driver *d, Text *out);

/* Describes the machine, then gives a program for each input file: checked, unless --after stops it
 * sooner or it was already further on, with -e and -D applied. To run, and for Tensix, a program
 * keeps one function. */
Program *pipeline_load(Driver *d);
/* Runs the passes that are left, up to --after. */
bool pipeline_lower(Driver *d, Program *program);

static inline LlvmTarget llvm_target(const Driver *d) {
    return (LlvmTarget){d->options.triple, d->cpus.items[0].name};
}

#endif
