/* memory.c: each block remembers who releases it, so the allocator may change while blocks live,
 * and one copy of libtl may release what another allocated. */
#include "runtime/memory.h"

#include "tl.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

typedef struct {
    _Alignas(TL_ALIGNMENT) void (*release)(void *context, void *memory); /* null for free() */
    void *context;
} BlockHeader;

static tl_allocator host_allocator;

void tl_set_allocator(const tl_allocator *allocator) {
    bool complete = allocator && allocator->allocate && allocator->release;
    host_allocator = complete ? *allocator : (tl_allocator){0};
}

bool tl_memory_is_hosted(void) { return host_allocator.allocate != NULL; }

/* Packed panels and large tensors outrun the TLB on small pages. The advice covers whole huge
 * pages only; asking malloc for their alignment would make it map fresh memory on every call. */
static void advise_huge_pages(char *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t skip = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= skip + HUGE_PAGE)
        madvise(memory + skip, (size - skip) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#else
    (void)memory;
    (void)size;
#endif
}

static void *allocate_by_default(size_t size) {
    void *memory = aligned_alloc(TL_ALIGNMENT, size);
    if (memory) advise_huge_pages(memory, size);
    return memory;
}

void *tl_memory_allocate(int64_t size) {
    if (size < 0 || size > 2 * TL_MAX_BYTES) return NULL;
    size_t total = sizeof(BlockHeader) + (size_t)tl_align_up(size);
    tl_allocator host = host_allocator;
    BlockHeader *header = host.allocate ? host.allocate(host.context, total, TL_ALIGNMENT)
                                        : allocate_by_default(total);
    if (!header) return NULL;
    header->release = host.release;
    header->context = host.context;
    return header + 1;
}

void tl_memory_release(void *memory) {
    if (!memory) return;
    BlockHeader *header = (BlockHeader *)memory - 1;
    if (header->release)
        header->release(header->context, header);
    else
        free(header);
}
