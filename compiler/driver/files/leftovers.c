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
    sem_t ended;
    Driver *driver;
    pid_t process;
    volatile sig_atomic_t interrupt;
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

/* The lock stays taken, unless the driver is at its own end. */
static void take_and_remove(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += MOST_HELD_SECONDS;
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

void leftovers_catch_interrupts(void) {
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
    sem_init(&watch.ended, 0, 0);
    watch.process = getpid();
    atexit(on_early_exit);
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, before;
    for (size_t i = 0; i < COUNT_OF(interrupts); i++)
        if (sigaction(interrupts[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(interrupts[i], &action, NULL);
    action.sa_handler = on_size_limit;
    sigaction(SIGXFSZ, &action, NULL);
}

void leftovers_await_the_end(void) {
    while (sem_wait(&watch.ended) != 0 && errno == EINTR) continue;
    if (!watch.interrupt) return;
    take_and_remove();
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
