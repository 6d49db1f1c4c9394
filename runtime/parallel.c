/* parallel.c: shares out a loop. Threads claim chunks in order, large ones first, so the loop ends
 * evenly even when a core is slow or joins late. */
#include "runtime/error.h"
#include "runtime/frame.h"
#include "runtime/memory.h"
#include "runtime/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The least work, in cycles, that pays for one more thread, and for claiming a chunk. */
enum { CYCLES_PER_THREAD = 16384, CYCLES_PER_CHUNK = 4096 };

typedef struct {
    _Alignas(TL_ALIGNMENT) _Atomic int64_t next;
    _Alignas(TL_ALIGNMENT) tl_frame *frame;
    tl_task task;
    const void *captures;
    int64_t count, smallest_chunk;
    int threads;

    pthread_mutex_t failure_lock;
    int64_t failed_begin;
    int status;
    char *message;
} Loop;

static bool claim_chunk(Loop *loop, int64_t *begin, int64_t *end) {
    *begin = atomic_load_explicit(&loop->next, memory_order_relaxed);
    do {
        int64_t left = loop->count - *begin, size = left / loop->threads / 2;
        if (left == 0) return false;
        if (size < loop->smallest_chunk) size = loop->smallest_chunk;
        *end = *begin + (size < left ? size : left);
    } while (!atomic_compare_exchange_weak_explicit(&loop->next, begin, *end, memory_order_relaxed,
                                                    memory_order_relaxed));
    return true;
}

/* Every earlier chunk is claimed already and will finish. Keeping the earliest failure therefore
 * reports what one thread would have, whatever the thread count. */
static void fail_loop(Loop *loop, int64_t begin, int status) {
    loop->next = loop->count;
    pthread_mutex_lock(&loop->failure_lock);
    if (loop->status == TL_OK || begin < loop->failed_begin) {
        free(loop->message);
        loop->message = strdup(tl_last_error());
        loop->failed_begin = begin;
        loop->status = status;
    }
    pthread_mutex_unlock(&loop->failure_lock);
}

static void run_chunks(void *job, int worker) {
    Loop *loop = job;
    tl_frame *frame = loop->frame;
    char *scratch = frame->worker_scratch;
    if (scratch) scratch += worker * frame->bytes_per_worker;
    for (int64_t begin, end; claim_chunk(loop, &begin, &end);) {
        int status = loop->task(frame, loop->captures, begin, end, scratch);
        if (status != TL_OK) fail_loop(loop, begin, status);
    }
}

static int useful_threads(const tl_frame *frame, int64_t count, int64_t cost) {
    int64_t cycles = tl_size_product(count, cost);
    int64_t threads = cycles < 0 ? frame->workers : cycles / CYCLES_PER_THREAD;
    if (threads > count) threads = count;
    return threads < frame->workers ? (int)threads : frame->workers;
}

int tl_frame_parallel(tl_frame *frame, tl_task task, const void *captures, int64_t count,
                      int64_t cost) {
    if (count <= 0) return TL_OK;
    if (cost < 1) cost = 1;
    int threads = useful_threads(frame, count, cost);
    if (threads <= 1) return task(frame, captures, 0, count, frame->worker_scratch);

    Loop loop = {.frame = frame,
                 .task = task,
                 .captures = captures,
                 .count = count,
                 .smallest_chunk = (CYCLES_PER_CHUNK - 1) / cost + 1,
                 .threads = threads,
                 .failure_lock = PTHREAD_MUTEX_INITIALIZER};
    tl_pool_run(run_chunks, &loop, threads);
    pthread_mutex_destroy(&loop.failure_lock);
    if (loop.status == TL_OK) return TL_OK;

    if (loop.message)
        tl_fail(loop.status, "%s", loop.message);
    else
        tl_fail(loop.status, "%s: error: out of memory", frame->signature->location);
    free(loop.message);
    return tl_frame_note_failure(frame, loop.status);
}
