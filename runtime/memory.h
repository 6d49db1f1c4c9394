/* memory.h: aligned blocks from the host's allocator or the default one. */
#ifndef TL_MEMORY_H
#define TL_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

enum { TL_ALIGNMENT = 64 };

/* No tensor or block is larger, so sums of a few sizes cannot overflow. */
#define TL_MAX_BYTES (PTRDIFF_MAX / 16)

static inline int64_t tl_align_up(int64_t size) {
    return (size + TL_ALIGNMENT - 1) & -TL_ALIGNMENT;
}

/* -1 if either size is negative, or the product is above TL_MAX_BYTES. */
static inline int64_t tl_size_product(int64_t a, int64_t b) {
    if (a < 0 || b < 0) return -1;
    if ((a | b) > INT32_MAX && b > 0 && a > TL_MAX_BYTES / b) return -1;
    return a * b <= TL_MAX_BYTES ? a * b : -1;
}

/* Whether the host has replaced the allocator. */
bool tl_memory_is_hosted(void);

/* Null, with no message, when there is no room. */
void *tl_memory_allocate(int64_t size);
/* The same in whole huge pages, never from the host. It is slow, and rounds `size` up. */
void *tl_memory_allocate_pages(int64_t *size);
void tl_memory_release(void *memory);

#endif
