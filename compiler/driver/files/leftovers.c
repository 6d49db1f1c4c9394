#include "compiler/driver/files/leftovers.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* An output may be a pipe that nothing reads. */
enum { MOST_HELD_SECONDS = 2 };

/* Neither a signal handler nor one of exit takes an argument of ours. */
static struct {
    pthread_mutex_t lock;
    sem_t ended, removed;
    Driver *driver;
    pid_t process;
    volatile sig_atomic_t interrupt, is_dying;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

void leftovers_hold(void) { pthread_mutex_lock(&watch.lock); }
void leftovers_release(void) { pthread_mutex_unlock(&watch.lock); }

static void on_interrupt(int number) {
    int saved = errno;
    watch.interrupt = number;
    sem_post(&watch.ended);
    errno = saved;
}

/* The write then fails, as on a full disk. Ignoring the signal would pass on to the tools. */
static void on_size_limit(int number) { (void)number; }

static struct timespec after(int seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return deadline;
}

/* A crash may have left the heap locked, so the wait has a limit. */
void leftovers_remove_before_dying(void) {
    if (!watch.driver || getpid() != watch.process) return;
    struct timespec deadline = after(2 * MOST_HELD_SECONDS);
    watch.is_dying = true;
    sem_post(&watch.ended);
    while (sem_timedwait(&watch.removed, &deadline) != 0 && errno == EINTR) continue;
}

static void on_closed_pipe(int number) {
    leftovers_remove_before_dying();
    signal(number, SIG_DFL);
    raise(number);
}

/* The lock stays taken, unless the driver is at its own end. */
static void take_and_remove(void) {
    struct timespec deadline = after(MOST_HELD_SECONDS);
    bool is_taken = pthread_mutex_timedlock(&watch.lock, &deadline) == 0;
    Driver *d = watch.driver;
    if (!d) return;
    if (is_taken) tl_os_outputs_discard(d->outputs.staged);
    tl_os_remove_tree(d->temporary_folder);
    watch.driver = NULL;
}

/* For an internal error, or a C function that calls exit; but not in a trial. */
static void on_early_exit(void) {
    if (watch.driver && getpid() == watch.process) take_and_remove();
}

static void catch_unless_ignored(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

void leftovers_catch_interrupts(void) {
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
    sem_init(&watch.ended, 0, 0);
    sem_init(&watch.removed, 0, 0);
    watch.process = getpid();
    atexit(on_early_exit);
    for (size_t i = 0; i < COUNT_OF(interrupts); i++)
        catch_unless_ignored(interrupts[i], on_interrupt);
    catch_unless_ignored(SIGPIPE, on_closed_pipe);
    catch_unless_ignored(SIGXFSZ, on_size_limit);
}

void leftovers_await_the_end(void) {
    while (sem_wait(&watch.ended) != 0 && errno == EINTR) continue;
    if (!watch.interrupt && !watch.is_dying) return;
    take_and_remove();
    sem_post(&watch.removed);
    if (!watch.interrupt) return;
    signal(watch.interrupt, SIG_DFL);
    raise(watch.interrupt);
}

void leftovers_watch(Driver *d) {
    leftovers_hold();
    watch.driver = d;
    leftovers_release();
}

void leftovers_remove(void) {
    take_and_remove();
    leftovers_release();
    sem_post(&watch.ended);
}
