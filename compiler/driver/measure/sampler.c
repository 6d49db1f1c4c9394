/* Each thread has a timer of its own, on the wall clock. The clocks of processor time tick too
 * seldom, and would not see a thread that sleeps. */
#include "compiler/driver/measure/sampler.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Not a round number, which calls might fall into step with. */
#define SHORTEST_PERIOD 487e-6
enum { MOST_SIGHTINGS = 1 << 20, MOST_FRAMES = 64 };

typedef struct {
    uintptr_t address; /* in the compiled code, or 0 */
    void *callee;      /* an address in the function that it was calling, if any */
    bool is_caller;    /* the thread that made the call */
} Glimpse;

typedef struct {
    const Timer *timer;
    uintptr_t entry, base, begin, end; /* the library's code lies between the last two */
    pid_t caller;
    Glimpse *glimpses;
    size_t capacity;
    atomic_size_t count;
} Sampler;

/* A signal handler takes no argument of ours. */
static Sampler *_Atomic running;

static uintptr_t interrupted_address(const ucontext_t *context) {
#ifdef __x86_64__
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    return (void)context, 0;
#endif
}

static bool is_compiled(const Sampler *s, uintptr_t address) {
    return address >= s->begin && address < s->end;
}

static Glimpse look_up_the_stack(const Sampler *s) {
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    for (int i = 1; i < count; i++)
        if (is_compiled(s, (uintptr_t)frames[i])) /* it follows the call */
            return (Glimpse){.address = (uintptr_t)frames[i] - 1, .callee = frames[i - 1]};
    return (Glimpse){0};
}

static void on_tick(int number, siginfo_t *about, void *context) {
    (void)number, (void)about;
    Sampler *s = running;
    if (!s || !s->timer->is_calling) return;
    int saved = errno;
    Glimpse glimpse = {.address = interrupted_address(context)};
    if (!is_compiled(s, glimpse.address)) glimpse = look_up_the_stack(s);
    glimpse.is_caller = gettid() == s->caller;
    size_t position = s->count++;
    if (position < s->capacity) s->glimpses[position] = glimpse;
    errno = saved;
}

static int find_code(struct dl_phdr_info *library, size_t size, void *state) {
    (void)size;
    Sampler *s = state;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        s->base = library->dlpi_addr;
        s->begin = s->base + library->dlpi_phdr[i].p_vaddr;
        s->end = s->begin + library->dlpi_phdr[i].p_memsz;
        if (library->dlpi_phdr[i].p_type == PT_LOAD && is_compiled(s, s->entry)) return 1;
    }
    return 0;
}

typedef LIST(pid_t) Threads;
typedef LIST(timer_t) Clocks;

/* The process's first thread only waits for the driver's. */
static Threads list_threads(Arena *arena) {
    Threads threads = {0};
    DIR *folder = opendir("/proc/self/task");
    for (const struct dirent *item; folder && (item = readdir(folder));) {
        pid_t thread = (pid_t)strtol(item->d_name, NULL, 10);
        if (thread && thread != getpid()) LIST_PUSH(arena, &threads, thread);
    }
    if (folder) closedir(folder);
    return threads;
}

static bool start_clocks(Driver *d, Threads threads, double period, Clocks *clocks) {
    struct timespec step = {(time_t)period, (long)(fmod(period, 1) * 1e9)};
    for (size_t i = 0; i < threads.count; i++) {
        struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
        event._sigev_un._tid = threads.items[i]; /* glibc has no public name for it */
        timer_t clock;
        if (timer_create(CLOCK_MONOTONIC, &event, &clock) != 0)
            return FAIL(d, (Loc){0}, "cannot start a timer: %s", strerror(errno));
        LIST_PUSH(d->arena, clocks, clock);
        timer_settime(clock, 0, &(struct itimerspec){step, step}, NULL);
    }
    return threads.count || FAIL(d, (Loc){0}, "cannot list the threads in /proc/self/task");
}

static Sighting make_out(const Sampler *s, Glimpse glimpse) {
    Dl_info callee;
    if (!glimpse.address)
        return (Sighting){.kind = glimpse.is_caller ? SIGHTING_RUNTIME : SIGHTING_WAITING};
    const char *name = glimpse.callee && dladdr(glimpse.callee, &callee) ? callee.dli_sname : NULL;
    if (name && !strcmp(name, "tl_frame_parallel")) return (Sighting){.kind = SIGHTING_WAITING};
    if (name && starts_with(name, "tl_call")) return (Sighting){.kind = SIGHTING_RUNTIME};
    return (Sighting){SIGHTING_CODE, glimpse.address - s->base};
}

bool sampler_run(Timer *timer, PackedEntry *entry, double seconds, Sightings *sightings) {
    Driver *d = timer->d;
    Threads threads = list_threads(d->arena);
    /* Half of the room is for the last calls, which run over the time. */
    double period = fmax(SHORTEST_PERIOD, 2 * seconds * (double)threads.count / MOST_SIGHTINGS);
    Sampler *s = arena_alloc(d->arena, sizeof *s);
    *s = (Sampler){timer, (uintptr_t)entry, .caller = gettid(), .capacity = MOST_SIGHTINGS,
                   .glimpses = arena_array(d->arena, MOST_SIGHTINGS, sizeof(Glimpse))};
    dl_iterate_phdr(find_code, s);
    look_up_the_stack(s); /* the first time loads the unwinder, which no handler may do */
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);

    Clocks clocks = {0};
    running = s;
    bool works = start_clocks(d, threads, period, &clocks) &&
                 timer_sample_for(timer, entry, seconds, &sightings->seconds);
    running = NULL;
    for (size_t i = 0; i < clocks.count; i++) timer_delete(clocks.items[i]);
    sightings->threads = (int)threads.count;
    for (size_t i = 0; i < s->count && i < s->capacity; i++)
        LIST_PUSH(d->arena, &sightings->all, make_out(s, s->glimpses[i]));
    return works;
}
