/* pool.h: the threads that help a caller, the host's or libtl's own. */
#ifndef TL_POOL_H
#define TL_POOL_H

enum { TL_MAX_THREADS = 1024 };

/* Calls work(job, 0) and, as far as threads turn up in time, work(job, i) for the other i below
 * `count`; then waits for those calls. So any one call must be able to finish the job alone. */
void tl_pool_run(void (*work)(void *job, int index), void *job, int count);

#endif
