#include "runtime/files/handles.h"

#include "runtime/error.h"
#include "tl.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Far from any count or index that might be passed by mistake. */
enum { FIRST_HANDLE = 1000000001 };

typedef struct Entry {
    struct Entry *older;
    int64_t handle;
    const char *kind;
    void *object;
} Entry;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry *newest;
static int64_t next_handle = FIRST_HANDLE;

static void take_lock(void) { pthread_mutex_lock(&lock); }

void tl_handle_leave(void) { pthread_mutex_unlock(&lock); }

/* Otherwise a child could inherit the lock from a thread that it does not have. */
static void watch_for_fork(void) { pthread_atfork(take_lock, tl_handle_leave, tl_handle_leave); }

static void lock_handles(void) {
    pthread_once(&once, watch_for_fork);
    take_lock();
}

int64_t tl_handle_new(const char *kind, void *object) {
    Entry *entry = malloc(sizeof *entry);
    if (!entry) {
        tl_raise("out of memory");
        return 0;
    }
    lock_handles();
    int64_t handle = next_handle++;
    *entry = (Entry){newest, handle, kind, object};
    newest = entry;
    tl_handle_leave();
    return handle;
}

/* Keeps the lock, unless it gives null. */
static Entry **find(const char *kind, int64_t handle) {
    lock_handles();
    for (Entry **link = &newest; *link; link = &(*link)->older)
        if ((*link)->handle == handle && !strcmp((*link)->kind, kind)) return link;
    tl_handle_leave();
    tl_fail(TL_ERROR_CHECK, "the handle %" PRId64 " is not an open %s", handle, kind);
    tl_raise(tl_last_error());
    return NULL;
}

void *tl_handle_enter(const char *kind, int64_t handle) {
    Entry **link = find(kind, handle);
    return link ? (*link)->object : NULL;
}

void *tl_handle_object(const char *kind, int64_t handle) {
    void *object = tl_handle_enter(kind, handle);
    if (object) tl_handle_leave();
    return object;
}

void *tl_handle_remove(const char *kind, int64_t handle) {
    Entry **link = find(kind, handle);
    if (!link) return NULL;
    Entry *entry = *link;
    void *object = entry->object;
    *link = entry->older;
    tl_handle_leave();
    free(entry);
    return object;
}
