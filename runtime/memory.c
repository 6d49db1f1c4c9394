/* memory.c: each block remembers who releases it, so the allocator may change while blocks live,
 * and one copy of libtl may release what another allocated. */
#include "runtime/memory.h"

#include "tl.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

typedef struct {
    _Alignas(TL_ALIGNMENT) void (*release)(void *context, void *memory); /* null for free() */
    void *context;                                                       /* or what to free */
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

/* glibc's aligned_alloc is slow, and cannot reuse a freed block for one of the same size. */
static void *allocate_by_default(size_t size) {
    char *memory = malloc(size + TL_ALIGNMENT);
    if (!memory) return NULL;
    advise_huge_pages(memory, size);
    BlockHeader *header = (BlockHeader *)(memory + -(uintptr_t)memory % TL_ALIGNMENT);
    *header = (BlockHeader){.context = memory};
    return header + 1;
}

void *tl_memory_allocate_pages(int64_t *size) {
    if (*size < 0 || *size > 2 * TL_MAX_BYTES) return NULL;
    size_t total = (sizeof(BlockHeader) + (size_t)*size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    BlockHeader *header = aligned_alloc(HUGE_PAGE, total);
    if (!header) return NULL;
    advise_huge_pages((char *)header, total);
    *header = (BlockHeader){.context = header};
    *size = (int64_t)(total - sizeof *header);
    return header + 1;
}

void *tl_memory_allocate(int64_t size) {
    if (size < 0 || size > 2 * TL_MAX_BYTES) return NULL;
    size_t total = sizeof(BlockHeader) + (size_t)tl_align_up(size);
    tl_allocator host = host_allocator;
    if (!host.allocate) return allocate_by_default(total);
    BlockHeader *header = host.allocate(host.context, total, TL_ALIGNMENT);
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
        free(header->context);
}
