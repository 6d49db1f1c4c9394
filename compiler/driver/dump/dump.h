/* dump.h: --dump-ir, which writes the IR after each pass, and a page that shows them all. */
#ifndef TLC_DUMP_H
#define TLC_DUMP_H

#include "compiler/driver/driver.h"
#include "compiler/ir/sx.h"

/* The program has just left the pass with this number. `is_final` if no other can follow. */
void dump_stage(Driver *d, const Program *program, size_t number, bool is_final);
/* Once the command has done its work. */
bool dump_page(Driver *d);

#endif
