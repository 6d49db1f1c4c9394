/* parallel.c: shares out a loop. Each thread starts on a run of its own, the same in every call, so
 * it finds its data where it left them and reads memory in one long stream. It then helps with the
 * others' runs. Chunks shrink, so the loop ends evenly even when a core is slow or joins late. */
#include "runtime/error.h"
#include "runtime/frame.h"
#include "runtime/memory.h"
#include "runtime/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The least work, in cycles, that pays for one more thread, and for claiming a chunk. */
enum { CYCLES_PER_THREAD = 4096, CYCLES_PER_CHUNK = 2048 };
/* More threads than this share runs. */
enum { MOST_RUNS = 64, CHUNKS_IN_REST = 3 };

typedef struct {
    _Alignas(TL_ALIGNMENT) _Atomic int64_t next;
    int64_t end;
} Run;

typedef struct {
    tl_frame *frame;
    tl_task task;
    const void *captures;
    int64_t smallest_chunk;
    Run *runs;
    int run_count;

    _Atomic int64_t failed_begin; /* the loop's count, until a chunk fails */
    pthread_mutex_t failure_lock;
    int status;
    char *message;
} Loop;

static bool claim_chunk(Loop *loop, Run *run, int64_t *begin, int64_t *end) {
    *begin = atomic_load_explicit(&run->next, memory_order_relaxed);
    do {
        int64_t left = run->end - *begin, size = left / CHUNKS_IN_REST;
        if (left == 0 || *begin > loop->failed_begin) return false;
        if (size < loop->smallest_chunk) size = loop->smallest_chunk;
        *end = *begin + (size < left ? size : left);
    } while (!atomic_compare_exchange_weak_explicit(&run->next, begin, *end, memory_order_relaxed,
                                                    memory_order_relaxed));
    return true;
}

/* Every earlier chunk will still run. Keeping the earliest failure therefore reports what one
 * thread would have, whatever the thread count. */
static void fail_loop(Loop *loop, int64_t begin, int status) {
    pthread_mutex_lock(&loop->failure_lock);
    if (begin < loop->failed_begin) {
        free(loop->message);
        loop->message = strdup(tl_last_error());
        loop->failed_begin = begin;
        loop->status = status;
    }
    pthread_mutex_unlock(&loop->failure_lock);
}

/* Stores that bypass the caches are in no order with others until this. */
static void finish_stores(void) {
#if defined(__GNUC__) && defined(__SSE__)
    __builtin_ia32_sfence();
#endif
}

static void run_chunks(void *job, int worker) {
    Loop *loop = job;
    tl_frame *frame = loop->frame;
    char *scratch = frame->worker_scratch;
    if (scratch) scratch += worker * frame->bytes_per_worker;
    for (int i = 0; i < loop->run_count; i++) {
        Run *run = &loop->runs[(worker + i) % loop->run_count];
        for (int64_t begin, end; claim_chunk(loop, run, &begin, &end);) {
            int status = loop->task(frame, loop->captures, begin, end, scratch);
            if (status != TL_OK) fail_loop(loop, begin, status);
        }
    }
    finish_stores();
}

static void cut_into_runs(Run *runs, int run_count, int64_t count) {
    int64_t begin = 0;
    for (int i = 0; i < run_count; i++) {
        atomic_init(&runs[i].next, begin);
        begin += count / run_count + (i < count % run_count);
        runs[i].end = begin;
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
    if (threads <= 1) {
        int status = task(frame, captures, 0, count, frame->worker_scratch);
        finish_stores();
        return status;
    }
    Run runs[MOST_RUNS];
    Loop loop = {.frame = frame,
                 .task = task,
                 .captures = captures,
                 .smallest_chunk = (CYCLES_PER_CHUNK - 1) / cost + 1,
                 .runs = runs,
                 .run_count = threads < MOST_RUNS ? threads : MOST_RUNS,
                 .failed_begin = count,
                 .failure_lock = PTHREAD_MUTEX_INITIALIZER};
    cut_into_runs(runs, loop.run_count, count);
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
