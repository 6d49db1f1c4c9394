#include "compiler/driver/call/trial.h"

#include "compiler/driver/activity.h"
#include "compiler/driver/files/toolchain.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* A C function that calls exit must not pass for work that was done. */
enum { STATUS_DONE = 113, STATUS_FAILED = 114, MOST_MESSAGE_BYTES = 1 << 16 };

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};

/* A signal handler takes no argument of ours. */
static atomic_int running_child;
static atomic_bool is_interrupted;
/* Set only in a child. */
static int reply_descriptor = -1;

static void on_interrupt(int number) {
    (void)number;
    int saved = errno, child = running_child;
    is_interrupted = true;
    if (child) kill(child, SIGKILL);
    errno = saved;
}

void trials_catch_interrupts(void) {
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, before;
    for (size_t i = 0; i < COUNT_OF(interrupts); i++)
        if (sigaction(interrupts[i], NULL, &before) == 0 &&
            (interrupts[i] != SIGHUP || before.sa_handler != SIG_IGN)) /* nohup */
            sigaction(interrupts[i], &action, NULL);
}

bool trials_were_interrupted(void) { return is_interrupted; }

static void set_limit(int clock, double seconds) {
    int64_t microseconds = seconds > 0 ? (int64_t)(seconds * 1e6) + 1 : 0;
    struct itimerval limit = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(clock, &limit, NULL);
}

void trial_allow(double seconds) {
    set_limit(ITIMER_REAL, seconds);
    set_limit(ITIMER_VIRTUAL, 0);
}

void trial_allow_computing(double seconds) { set_limit(ITIMER_VIRTUAL, seconds); }

void trial_send(const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(reply_descriptor, (const char *)bytes + done, size - done);
        if (written > 0) done += (size_t)written;
        if (written >= 0 || errno == EINTR) continue;
        perror("tlc: error: cannot keep a result");
        _exit(STATUS_FAILED);
    }
}

void trial_send_string(const char *string) { trial_send(string, strlen(string) + 1); }

bool trial_take(Trial *trial, void *bytes, size_t size) {
    if (size > trial->reply.length - trial->taken) return false;
    if (size) memcpy(bytes, trial->reply.data + trial->taken, size);
    trial->taken += size;
    return true;
}

const char *trial_take_string(Trial *trial) {
    size_t left = trial->reply.length - trial->taken;
    const char *string = left ? trial->reply.data + trial->taken : NULL;
    if (!string || !memchr(string, '\0', left)) return NULL;
    trial->taken += strlen(string) + 1;
    return string;
}

/* A group of its own lets the parent end the tools that it starts, and a folder of its own, remove
 * what they leave. */
static void become_child(Driver *d, const char *folder, int reply, int messages) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    for (size_t i = 0; i < COUNT_OF(interrupts); i++) signal(interrupts[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    signal(SIGVTALRM, SIG_DFL);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
    }
    dup2(messages, STDERR_FILENO);
    setenv("TMPDIR", folder, 1);
    reply_descriptor = reply;
    d->temporary_folder = NULL;
}

static Ending await(pid_t child, int *outcome) {
    running_child = child;
    if (is_interrupted) kill(child, SIGKILL);
    siginfo_t ended;
    /* Until it is reaped, no other process can get its number. */
    while (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT) < 0 && errno == EINTR) continue;
    running_child = 0;
    kill(-child, SIGKILL);
    while (waitpid(child, outcome, 0) < 0 && errno == EINTR) continue;
    if (is_interrupted) return TRIAL_INTERRUPTED;
    if (WIFSIGNALED(*outcome))
        return WTERMSIG(*outcome) == SIGALRM || WTERMSIG(*outcome) == SIGVTALRM ? TRIAL_TIMED_OUT
                                                                                : TRIAL_CRASHED;
    int status = WEXITSTATUS(*outcome);
    return status == STATUS_DONE     ? TRIAL_DONE
           : status == STATUS_FAILED ? TRIAL_FAILED
                                     : TRIAL_CRASHED;
}

static void read_back(int descriptor, size_t limit, Text *text) {
    char part[1 << 16];
    for (ssize_t count; text->length < limit &&
                        (count = pread(descriptor, part, sizeof part, (off_t)text->length)) > 0;)
        text_append(text, part, (size_t)count);
}

static const char *drain(Driver *d, int descriptor, size_t limit) {
    Text text = {.arena = d->arena};
    read_back(descriptor, limit, &text);
    if (ftruncate(descriptor, 0) == 0) lseek(descriptor, 0, SEEK_SET);
    return text_string(&text);
}

const char *trial_said(Driver *d) {
    flush_diagnostics(d);
    return drain(d, STDERR_FILENO, MOST_MESSAGE_BYTES);
}

const char *trial_printed(Driver *d) {
    static int kept = -1;
    fflush(stdout);
    if (kept < 0) {
        kept = memfd_create("stdout", MFD_CLOEXEC);
        if (kept >= 0) dup2(kept, STDOUT_FILENO);
    }
    return kept < 0 ? "" : drain(d, kept, SIZE_MAX);
}

static void collect(Trial *trial, int outcome, int reply, int messages) {
    Text said = {.arena = trial->reply.arena};
    read_back(reply, SIZE_MAX, &trial->reply);
    read_back(messages, MOST_MESSAGE_BYTES, &said);
    bool is_explained = strstr(text_string(&said), OWN_FAULT);
    if (trial->ending == TRIAL_CRASHED && !is_explained && WIFSIGNALED(outcome))
        text_format(&said, "tlc: error: ended by a signal (%s)\n", strsignal(WTERMSIG(outcome)));
    else if (trial->ending == TRIAL_CRASHED && !is_explained)
        text_format(&said, "tlc: error: a C function exited with status %d\n",
                    WEXITSTATUS(outcome));
    trial->messages = text_string(&said);
}

bool trial_run(Driver *d, Arena *arena, bool (*work)(Driver *d, void *state), void *state,
               Trial *trial) {
    *trial = (Trial){.reply.arena = arena};
    const char *temporaries = write_temporaries(d, (OutputFiles){0});
    if (!temporaries) return false;
    char *folder = arena_format(arena, "%s/trial-XXXXXX", temporaries);
    flush_diagnostics(d);
    fflush(stdout);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, children leave no status */
    int reply = memfd_create("reply", MFD_CLOEXEC), messages = memfd_create("stderr", MFD_CLOEXEC);
    pid_t child = reply >= 0 && messages >= 0 && mkdtemp(folder) ? fork() : -1;
    if (child == 0) {
        become_child(d, folder, reply, messages);
        bool is_done = work(d, state);
        flush_diagnostics(d);
        _exit(is_done ? STATUS_DONE : STATUS_FAILED);
    }
    if (child > 0) {
        int outcome = 0;
        trial->ending = await(child, &outcome);
        collect(trial, outcome, reply, messages);
    } else {
        (void)FAIL(d, (Loc){0}, "cannot start a process: %s", strerror(errno));
    }
    if (reply >= 0) close(reply);
    if (messages >= 0) close(messages);
    tl_os_remove_tree(folder);
    return child > 0;
}

const char *first_cause(Arena *arena, const char *messages) {
    const char *error = strstr(messages, "error: ");
    if (error) messages = error + strlen("error: ");
    return arena_copy(arena, messages, strcspn(messages, "\n"));
}
