/* emit.h: --emit, which writes the program as IR or as source instead of compiling it. */
#ifndef TLC_EMIT_H
#define TLC_EMIT_H

#include "compiler/driver/driver.h"
#include "compiler/ir/sx.h"

bool emit_program(Driver *d, const Program *program);

#endif
