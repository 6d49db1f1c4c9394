/* units.h: figures, as people read them. */
#ifndef TLC_UNITS_H
#define TLC_UNITS_H

#include "compiler/base/arena.h"

#include <stdint.h>

/* Such as "12,345" and "1.5 MiB". */
const char *with_commas(Arena *arena, int64_t number);
const char *in_bytes(Arena *arena, int64_t bytes);
/* Such as "1.92 ms": three digits, and a prefix to suit. */
const char *in_units(Arena *arena, double amount, const char *unit);
/* "1 thread" or "8 threads". */
const char *threads_in_words(Arena *arena, int count);

#endif
