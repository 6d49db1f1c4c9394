/* call.c: a call from entry to return: its frame, scratch memory and failure. */
#include "runtime/error.h"
#include "runtime/frame.h"
#include "runtime/host.h"
#include "runtime/memory.h"
#include "runtime/scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS_ON_STACK = 32 };

static _Thread_local int64_t last_scratch_bytes;

int64_t tl_last_scratch_bytes(void) { return last_scratch_bytes; }

void *tl_empty_storage(void) {
    static _Alignas(TL_ALIGNMENT) char nothing[TL_ALIGNMENT];
    return nothing;
}

int tl_call(const tl_signature *signature, int (*body)(tl_frame *), void *const *arguments) {
    tl_slot slots[SLOTS_ON_STACK];
    tl_frame frame = {.signature = signature,
                      .slots = slots,
                      .workers = tl_threads(),
                      .temporaries.lock = PTHREAD_MUTEX_INITIALIZER};
    if (signature->max_threads > 0 && signature->max_threads < frame.workers)
        frame.workers = signature->max_threads;
    if (signature->count > SLOTS_ON_STACK)
        frame.slots = tl_scratch_take(signature->count * (int64_t)sizeof *slots);
    if (!frame.slots)
        return tl_fail(TL_ERROR_MEMORY, "%s: error: out of memory", signature->location);

    (void)tl_host_take_failure(); /* one that was raised outside any kernel */
    int64_t mark = tl_host_mark();
    int status = tl_arguments_open(&frame, arguments);
    if (status == TL_OK) status = body(&frame);
    if (frame.status != TL_OK) status = frame.status;
    if (status == TL_OK) status = tl_arguments_copy_strings(&frame);
    tl_arguments_close(&frame, arguments, status == TL_OK);

    tl_host_sweep(mark);
    tl_temporaries_close(&frame);
    tl_scratch_give_back(frame.scratch);
    if (frame.slots != slots) tl_scratch_give_back(frame.slots);
    last_scratch_bytes = frame.scratch_bytes + frame.temporaries.peak_bytes;
    return status;
}

int64_t tl_frame_workers(tl_frame *frame) { return frame->workers; }

static void *fail_scratch(tl_frame *frame, int64_t bytes) {
    const tl_signature *signature = frame->signature;
    if (bytes < 0)
        tl_fail(TL_ERROR_MEMORY, "%s: error: '%s' needs temporaries of negative or too large size",
                signature->location, signature->name);
    else
        tl_fail(TL_ERROR_MEMORY,
                "%s: error: '%s' needs %" PRId64 " bytes for temporaries: out of memory",
                signature->location, signature->name, bytes);
    tl_frame_note_failure(frame, TL_ERROR_MEMORY);
    return NULL;
}

void *tl_frame_scratch(tl_frame *frame, int64_t shared_bytes, int64_t bytes_per_worker) {
    if (shared_bytes < 0 || shared_bytes > TL_MAX_BYTES ||
        tl_size_product(bytes_per_worker, frame->workers) < 0)
        return fail_scratch(frame, -1);
    shared_bytes = tl_align_up(shared_bytes);
    bytes_per_worker = tl_align_up(bytes_per_worker);
    int64_t total = shared_bytes + bytes_per_worker * frame->workers;

    /* The slack makes element 0 of an empty buffer at the very end readable. */
    tl_scratch_give_back(frame->scratch);
    frame->scratch = total ? tl_scratch_take(total + TL_ALIGNMENT) : NULL;
    char *shared = total ? frame->scratch : tl_empty_storage();
    if (!shared) return fail_scratch(frame, total);
    frame->scratch_bytes = total;
    frame->worker_scratch = shared + shared_bytes;
    frame->bytes_per_worker = bytes_per_worker;
    return shared;
}

/* Null when out of memory. */
static char *fill_placeholders(const char *message, const int64_t *values) {
    /* The longest number has ten times the length of its placeholder. */
    size_t capacity = 10 * strlen(message) + 1, length = 0;
    char *text = malloc(capacity);
    if (!text) return NULL;
    while (*message) {
        if (message[0] == '{' && message[1] == '}') {
            length += (size_t)snprintf(text + length, capacity - length, "%" PRId64, *values++);
            message += 2;
        } else {
            text[length++] = *message++;
        }
    }
    text[length] = '\0';
    return text;
}

int tl_frame_fail(tl_frame *frame, int64_t status, const char *location, const char *message,
                  const int64_t *values) {
    char *filled = values ? fill_placeholders(message, values) : NULL;
    tl_fail((int)status, "%s: error: %s", location, filled ? filled : message);
    free(filled);
    return tl_frame_note_failure(frame, (int)status);
}

int tl_frame_resume(tl_frame *frame, const char *location) {
    int status = tl_host_take_failure();
    return status == TL_OK ? TL_OK : tl_frame_fail(frame, status, location, tl_last_error(), NULL);
}
