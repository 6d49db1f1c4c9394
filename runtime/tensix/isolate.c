/* isolate.c: runs the launches in a child process, where a kernel's crash or endless loop becomes
 * an error. DRAM and the report are shared with the parent, and nothing else is. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/error.h"
#include "runtime/tensix/machine.h"

enum { QUIET_SECONDS = 2, SIGNAL_STACK_BYTES = 1 << 17 };

/* A signal handler takes no argument of ours. This is set only in the child. */
static Machine *watched;

static const char *since_when(const Thread *thread) {
    return thread->site.file ? "after this call" : "before its first call";
}

static void on_crash(int signal, siginfo_t *details, void *context) {
    (void)context;
    const Thread *thread = watched->running;
    if (!thread)
        sim_fail(watched, "a crash (%s) outside any kernel's entry point", strsignal(signal));
    if (signal == SIGSEGV || signal == SIGBUS)
        sim_fault(thread,
                  "%s, the kernel touched address 0x%" PRIxPTR
                  ", which is in neither its buffers nor its stack",
                  since_when(thread), (uintptr_t)details->si_addr);
    sim_fault(thread, "%s, the kernel crashed (%s)", since_when(thread), strsignal(signal));
}

static void on_tick(int signal) {
    (void)signal;
    if (watched->progressed) {
        watched->progressed = false;
        return;
    }
    const Thread *thread = watched->running;
    if (watched->loading)
        sim_fail(watched, "the variables of %s are never made: is this an endless loop?",
                 watched->loading->path);
    if (!thread) return;
    sim_fault(thread, "%s, the kernel ran for %d seconds without another: is this an endless loop?",
              since_when(thread), QUIET_SECONDS);
}

static void watch(Machine *machine) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    static char signal_stack[SIGNAL_STACK_BYTES];
    watched = machine;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);

    struct sigaction crash = {.sa_sigaction = on_crash,
                              .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
        sigaction(crashes[i], &crash, NULL);
    struct sigaction tick = {.sa_handler = on_tick,
                             .sa_flags = SA_ONSTACK | SA_RESTART | SA_NODEFER};
    sigaction(SIGVTALRM, &tick, NULL);

    /* The host's handlers for these would clean up after the parent. */
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    /* This timer counts processor time, so a busy machine cannot set it off. */
    struct timeval period = {.tv_sec = QUIET_SECONDS};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){period, period}, NULL);
}

static _Noreturn void simulate(const Call *call, Report *report) {
    Machine machine = {.call = call, .program = call->program, .report = report};
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* nobody would read its report */
    watch(&machine);
    sim_run_launches(&machine);
    report->done = true;
    _exit(0);
}

static int await_report(const Call *call, pid_t child, const Report *report) {
    int outcome = 0;
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR) continue;
    if (!report->done)
        return tl_fail(TL_ERROR_DEVICE, "%s: error: the simulation ended early (%s)",
                       call->program->path,
                       WIFSIGNALED(outcome) ? strsignal(WTERMSIG(outcome)) : "a kernel exited");
    if (report->status == TL_OK) return TL_OK;
    return tl_fail(report->status, "%.*s", (int)sizeof report->message, report->message);
}

int sim_run_isolated(const Call *call, tl_tensix_stats *stats) {
    Report *report =
        mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED) return sim_out_of_memory(call);
    fflush(stdout); /* kernels print after what the caller has */
    pid_t child = fork();
    if (child == 0) simulate(call, report);
    int status = child > 0 ? await_report(call, child, report)
                           : tl_fail(TL_ERROR_MEMORY, "%s: error: cannot start the simulation: %s",
                                     call->program->path, strerror(errno));
    *stats = report->stats;
    munmap(report, sizeof *report);
    return status;
}
