/* frame.h: the state of one call. */
#ifndef TL_FRAME_H
#define TL_FRAME_H

#include "tl_kernel.h"

#include <pthread.h>
#include <stdatomic.h>

/* One argument. A scalar is described as a tensor of rank 0. */
typedef struct {
    tl_tensor tensor; /* the caller's description, or the new result's */
    char *data;       /* what the body sees; null for a result that it has not asked for yet */
    int64_t bytes;
    tl_string string; /* where the body keeps a string that it gives back */
    enum { TL_SLOT_DIRECT, TL_SLOT_STAGED, TL_SLOT_NEW } storage;
} tl_slot;

/* The memory that tl_frame_allocate has handed out. */
typedef struct {
    pthread_mutex_t lock;
    struct tl_temporary *newest;
    int64_t bytes, peak_bytes;
} tl_temporaries;

struct tl_frame {
    const tl_signature *signature;
    tl_slot *slots;
    atomic_int status; /* of the first failure; its message is the failing thread's */
    int workers;
    void *scratch;
    int64_t scratch_bytes;
    char *worker_scratch;
    int64_t bytes_per_worker;
    tl_temporaries temporaries;
};

/* Notes a failure whose message is set already, and returns `status`. */
static inline int tl_frame_note_failure(tl_frame *frame, int status) {
    int none = TL_OK;
    atomic_compare_exchange_strong(&frame->status, &none, status);
    return status;
}

/* A valid, aligned address for storage of no bytes. */
void *tl_empty_storage(void);

/* Checks the arguments, and fills the slots. Closing is due even if opening fails: it delivers
 * what a successful call wrote, and releases the rest. */
int tl_arguments_open(tl_frame *frame, void *const *arguments);
void tl_arguments_close(tl_frame *frame, void *const *arguments, bool succeeded);
/* Between a body that succeeded and closing: copies the strings that go to the caller. */
int tl_arguments_copy_strings(tl_frame *frame);

/* Releases every temporary that is left. */
void tl_temporaries_close(tl_frame *frame);

#endif
