/* memory.h: aligned blocks from the host's allocator or the default one. */
#ifndef TL_MEMORY_H
#define TL_MEMORY_H

#include <stdint.h>

enum { TL_ALIGNMENT = 64 };

/* No tensor or block is larger, so sums of a few sizes cannot overflow. */
#define TL_MAX_BYTES (PTRDIFF_MAX / 16)

static inline int64_t tl_align_up(int64_t size) {
    return (size + TL_ALIGNMENT - 1) & -TL_ALIGNMENT;
}

/* Null, with no message, when there is no room. */
void *tl_memory_allocate(int64_t size);
void tl_memory_release(void *memory);

#endif
