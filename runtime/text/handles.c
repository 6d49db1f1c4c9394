#include "runtime/text/handles.h"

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

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry *newest;
static int64_t next_handle = FIRST_HANDLE;

int64_t tl_handle_new(const char *kind, void *object) {
    Entry *entry = malloc(sizeof *entry);
    if (!entry) {
        tl_raise("out of memory");
        return 0;
    }
    pthread_mutex_lock(&lock);
    int64_t handle = next_handle++;
    *entry = (Entry){newest, handle, kind, object};
    newest = entry;
    pthread_mutex_unlock(&lock);
    return handle;
}

static void *find(const char *kind, int64_t handle, bool removes) {
    pthread_mutex_lock(&lock);
    Entry **link = &newest;
    while (*link && (*link)->handle != handle) link = &(*link)->older;
    Entry *entry = *link;
    void *object = entry && !strcmp(entry->kind, kind) ? entry->object : NULL;
    if (object && removes) {
        *link = entry->older;
        free(entry);
    }
    pthread_mutex_unlock(&lock);
    if (object) return object;
    tl_fail(TL_ERROR_ARGUMENT, "the handle %" PRId64 " is not an open %s", handle, kind);
    tl_raise(tl_last_error());
    return NULL;
}

void *tl_handle_object(const char *kind, int64_t handle) { return find(kind, handle, false); }

void *tl_handle_remove(const char *kind, int64_t handle) { return find(kind, handle, true); }
