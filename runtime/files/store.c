/* store.c: the tensors that a handle keeps lie end to end in a few mappings. Most are too small for
 * huge pages of their own, and between malloc's other blocks they would pin the gaps. */
#include "runtime/files/weights.h"
#include "runtime/memory.h"

#include <sys/mman.h>

enum { SMALLEST_PART = 1 << 20, GROWTH = 16, LARGEST_GROWN_PART = 1 << 30 };

typedef struct tl_store_part {
    _Alignas(TL_ALIGNMENT) struct tl_store_part *older;
    size_t size;
} Part;

/* What is never touched costs only addresses, so parts can grow fast. */
static bool add_part(tl_store *store, size_t needed) {
    size_t size = store->newest ? store->newest->size * GROWTH : SMALLEST_PART;
    if (size > LARGEST_GROWN_PART) size = LARGEST_GROWN_PART;
    if (size < sizeof(Part) + needed) size = sizeof(Part) + needed;
    Part *part = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (part == MAP_FAILED) return false;
#ifdef MADV_HUGEPAGE
    madvise(part, size, MADV_HUGEPAGE);
#endif
    *part = (Part){store->newest, size};
    *store = (tl_store){part, sizeof *part};
    return true;
}

void *tl_store_take(tl_store *store, int64_t bytes) {
    if (bytes < 0) return NULL;
    size_t needed = (size_t)tl_align_up(bytes ? bytes : 1);
    bool fits = store->newest && needed <= store->newest->size - store->used;
    if (!fits && !add_part(store, needed)) return NULL;
    store->used += needed;
    return (char *)store->newest + store->used - needed;
}

void tl_store_close(tl_store *store) {
    for (Part *part = store->newest, *older; part; part = older) {
        older = part->older;
        munmap(part, part->size);
    }
    *store = (tl_store){0};
}
