/* tensalang_arena.c: TensaLang's arena has nothing to do, since compiled code reuses its memory in
 * each iteration of a loop. */
#include "runtime/text/externs.h"

void tensalang_arena_begin(void) {}
void tensalang_arena_reset(void) {}
void tensalang_arena_end(void) {}
