/* scratch.c: each thread has a shelf, a stack of idle blocks, so that nested calls find theirs
 * again too. The shelves are listed, so that unloading the library can empty them all. */
#include "runtime/scratch.h"

#include "runtime/memory.h"
#include "tl.h"

#include <pthread.h>
#include <stdatomic.h>

enum { LARGE_BLOCK = 128 << 10 };

typedef struct ScratchBlock {
    _Alignas(TL_ALIGNMENT) struct ScratchBlock *below;
    int64_t capacity;
    bool kept;
} ScratchBlock;

typedef struct Shelf {
    _Atomic(ScratchBlock *) top; /* whoever swaps it for null owns the stack */
    struct Shelf *next;
    enum { SHELF_NEW, SHELF_LISTED, SHELF_GONE } state;
} Shelf;

static _Thread_local Shelf own_shelf;

static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    pthread_key_t thread_exit;
    atomic_bool open;
    Shelf *first;
} shelves = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static void empty_shelf(Shelf *shelf) {
    for (ScratchBlock *block = atomic_exchange(&shelf->top, NULL), *below; block; block = below) {
        below = block->below;
        tl_memory_release(block);
    }
}

static void lock_shelves(void) { pthread_mutex_lock(&shelves.lock); }
static void unlock_shelves(void) { pthread_mutex_unlock(&shelves.lock); }

static void remove_shelf(void *pointer) {
    Shelf *shelf = pointer;
    lock_shelves();
    Shelf **link = &shelves.first;
    while (*link && *link != shelf) link = &(*link)->next;
    if (*link) *link = shelf->next;
    unlock_shelves();
    shelf->state = SHELF_GONE;
    empty_shelf(shelf);
}

/* Only the thread that forked lives on in the child. */
static void remove_other_shelves(void) {
    for (Shelf *shelf = shelves.first; shelf; shelf = shelf->next)
        if (shelf != &own_shelf) empty_shelf(shelf);
    own_shelf.next = NULL;
    shelves.first = own_shelf.state == SHELF_LISTED ? &own_shelf : NULL;
    unlock_shelves();
}

static void open_shelves(void) {
    shelves.open = pthread_atfork(lock_shelves, unlock_shelves, remove_other_shelves) == 0 &&
                   pthread_key_create(&shelves.thread_exit, remove_shelf) == 0;
}

void tl_release_scratch(void) {
    if (!shelves.open) return;
    lock_shelves();
    for (Shelf *shelf = shelves.first; shelf; shelf = shelf->next) empty_shelf(shelf);
    unlock_shelves();
}

/* A thread that exits later must not run this library's code, which may be gone by then. */
__attribute__((destructor)) static void close_shelves(void) {
    tl_release_scratch();
    if (!atomic_exchange(&shelves.open, false)) return;
    lock_shelves();
    shelves.first = NULL;
    pthread_key_delete(shelves.thread_exit);
    unlock_shelves();
}

static bool list_own_shelf(void) {
    if (own_shelf.state == SHELF_NEW) {
        pthread_once(&shelves.once, open_shelves);
        if (!shelves.open || pthread_setspecific(shelves.thread_exit, &own_shelf) != 0)
            return false;
        lock_shelves();
        own_shelf.next = shelves.first;
        own_shelf.state = SHELF_LISTED;
        shelves.first = &own_shelf;
        unlock_shelves();
    }
    return own_shelf.state == SHELF_LISTED;
}

void *tl_scratch_take(int64_t size) {
    /* A host's allocator gets its memory back at once: it may not outlive this thread. */
    bool kept = !tl_memory_is_hosted() && list_own_shelf();
    ScratchBlock *block = kept ? atomic_exchange(&own_shelf.top, NULL) : NULL;
    if (block) {
        atomic_store_explicit(&own_shelf.top, block->below, memory_order_release);
        if (block->capacity >= size) return block + 1;
        tl_memory_release(block);
    }
    /* Small pages fall unevenly on the sets of L2, which packed operands are sized to fill. */
    int64_t total = (int64_t)sizeof *block + size;
    block =
        kept && size >= LARGE_BLOCK ? tl_memory_allocate_pages(&total) : tl_memory_allocate(total);
    if (!block) return NULL;
    block->capacity = total - (int64_t)sizeof *block;
    block->kept = kept;
    return block + 1;
}

void tl_scratch_give_back(void *memory) {
    if (!memory) return;
    ScratchBlock *block = (ScratchBlock *)memory - 1;
    if (!block->kept) {
        tl_memory_release(block);
        return;
    }
    block->below = atomic_exchange(&own_shelf.top, NULL);
    atomic_store_explicit(&own_shelf.top, block, memory_order_release);
}
