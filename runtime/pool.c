/* pool.c: one job at a time, which workers join while it is open. The caller waits only for those
 * that joined, so a worker that is slow to wake delays nobody. A caller that finds the pool busy
 * works alone, since the cores are busy too. */
#include "runtime/pool.h"

#include "runtime/cores.h"
#include "tl.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* Long enough to span the gap between a program's kernels, and several times a wake-up's cost. */
enum { SPIN_NANOSECONDS = 200000, SPINS_PER_YIELD = 256 };

/* A job's state is one word, so that joining cannot race with closing: the job's serial number,
 * then how many threads it invites (none once closed), then how many workers are inside. */
enum { INVITED_SHIFT = 16, SERIAL_SHIFT = 32, COUNT_MASK = 0xffff };

typedef struct {
    _Alignas(64) pthread_mutex_t lock;
    pthread_cond_t woken;
    atomic_bool asleep;
    pthread_t thread;
} Seat;

static struct {
    _Alignas(64) _Atomic uint64_t state;
    void (*work)(void *job, int index);
    void *job;
    atomic_bool stopping;
    _Alignas(64) atomic_bool busy; /* its holder may write the fields that are not atomic */
    int seated;
    Seat seats[TL_MAX_THREADS]; /* the first is the caller's */
} pool;

static pthread_once_t pool_once = PTHREAD_ONCE_INIT;
static bool pool_survives_fork;
static tl_thread_pool host_pool;
static atomic_int thread_limit;

static int invited_count(uint64_t state) { return (int)(state >> INVITED_SHIFT & COUNT_MASK); }

/* Whether the thread in this seat, last seen in job number `served`, has a reason to go on. */
static bool is_due(int index, uint64_t served) {
    uint64_t state = pool.state;
    if (index == 0) return (state & COUNT_MASK) == 0;
    return (index < invited_count(state) && state >> SERIAL_SHIFT != served) || pool.stopping;
}

static void relax_core(void) {
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
    __builtin_ia32_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static int64_t nanoseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool spin_until_due(int index, uint64_t served) {
    for (int64_t deadline = 0;;) {
        for (int i = 0; i < SPINS_PER_YIELD; i++) {
            if (is_due(index, served)) return true;
            relax_core();
        }
        int64_t now = nanoseconds_now();
        if (deadline == 0) deadline = now + SPIN_NANOSECONDS;
        if (now >= deadline) return false;
        sched_yield(); /* the thread that is awaited may need this core */
    }
}

/* A worker that wakes too late for one job spins again, and so is ready for the next. */
static void wait_until_due(int index, uint64_t served) {
    Seat *seat = &pool.seats[index];
    while (!spin_until_due(index, served)) {
        pthread_mutex_lock(&seat->lock);
        seat->asleep = true;
        while (seat->asleep && !is_due(index, served)) pthread_cond_wait(&seat->woken, &seat->lock);
        seat->asleep = false;
        pthread_mutex_unlock(&seat->lock);
    }
}

/* Follows the change of state. Either this sees `asleep`, or the sleeper sees the change. */
static void wake_seat(int index) {
    Seat *seat = &pool.seats[index];
    if (!seat->asleep) return;
    pthread_mutex_lock(&seat->lock);
    seat->asleep = false;
    pthread_mutex_unlock(&seat->lock);
    pthread_cond_signal(&seat->woken);
}

/* Wake-ups fan out as a tree, so that no thread makes more than two system calls. */
static void work_in_seat(int index, int invited) {
    for (int next = 2 * index + 1; next <= 2 * index + 2 && next < invited; next++) wake_seat(next);
    pool.work(pool.job, index);
}

static void *run_worker(void *seat) {
    int index = (int)((Seat *)seat - pool.seats);
    for (uint64_t served = UINT64_MAX; !pool.stopping; wait_until_due(index, served)) {
        uint64_t state = pool.state;
        if (index >= invited_count(state) || state >> SERIAL_SHIFT == served) continue;
        if (!atomic_compare_exchange_weak(&pool.state, &state, state + 1)) continue;
        served = state >> SERIAL_SHIFT;
        work_in_seat(index, invited_count(state));
        if ((atomic_fetch_sub(&pool.state, 1) & COUNT_MASK) == 1) wake_seat(0);
    }
    return NULL;
}

/* Stops early if the system has no more threads to give. The host's signals stay with the host. */
static void fill_seats(int count) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    for (; pool.seated < count; pool.seated++) {
        Seat *seat = &pool.seats[pool.seated];
        pthread_mutex_init(&seat->lock, NULL);
        pthread_cond_init(&seat->woken, NULL);
        seat->asleep = false;
        if (pool.seated > 0 && pthread_create(&seat->thread, NULL, run_worker, seat) != 0) break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void forget_workers(void) {
    pool.seated = 0;
    pool.state = 0;
    pool.busy = pool.stopping;
}

static void watch_for_fork(void) {
    pool_survives_fork = pthread_atfork(NULL, NULL, forget_workers) == 0;
}

/* Workers must be gone before their code is unmapped. A busy pool means that the process is
 * exiting during a call, which needs no tidying. The pool stays busy, so later callers work alone.
 */
__attribute__((destructor)) static void stop_workers(void) {
    if (atomic_exchange(&pool.busy, true)) return;
    pool.stopping = true;
    for (int i = 1; i < pool.seated; i++) wake_seat(i);
    for (int i = 1; i < pool.seated; i++) pthread_join(pool.seats[i].thread, NULL);
}

void tl_pool_run(void (*work)(void *job, int index), void *job, int count) {
    if (host_pool.run) {
        host_pool.run(host_pool.context, work, job, count);
        return;
    }
    pthread_once(&pool_once, watch_for_fork);
    if (!pool_survives_fork || atomic_exchange(&pool.busy, true)) {
        work(job, 0);
        return;
    }
    if (pool.seated < count) fill_seats(count);
    int invited = count < pool.seated ? count : pool.seated;
    uint64_t serial = (pool.state >> SERIAL_SHIFT) + 1;
    pool.work = work;
    pool.job = job;
    pool.state = serial << SERIAL_SHIFT | (uint64_t)invited << INVITED_SHIFT;
    work_in_seat(0, invited);
    atomic_fetch_and(&pool.state, ~((uint64_t)COUNT_MASK << INVITED_SHIFT));
    wait_until_due(0, 0);
    atomic_store_explicit(&pool.busy, false, memory_order_release);
}

void tl_set_thread_pool(const tl_thread_pool *threads) {
    host_pool = threads && threads->run ? *threads : (tl_thread_pool){0};
    if (host_pool.threads < 1) host_pool.threads = 1;
}

void tl_set_threads(int count) { thread_limit = count > 0 ? count : 0; }

int tl_threads(void) {
    int count = thread_limit;
    if (host_pool.run && (count == 0 || count > host_pool.threads)) count = host_pool.threads;
    if (count == 0) count = tl_usable_cores();
    return count < TL_MAX_THREADS ? count : TL_MAX_THREADS;
}
