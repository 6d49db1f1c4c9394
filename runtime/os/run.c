/* run.c: child processes, several at once. Each is watched through the pipe that takes its output,
 * so the host's own children are never reaped. */
#include "runtime/cores.h"
#include "runtime/os/failure.h"
#include "runtime/os/os.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CHILDREN = 64, OUTPUT_LIMIT = 1 << 16 };

typedef struct {
    size_t index;
    pid_t process;
    int pipe;
    size_t length;
    char output[OUTPUT_LIMIT];
} Child;

typedef struct {
    const char *const *const *commands;
    const char *input, *output; /* files; without the second, output joins the errors */
    Child *running[MAX_CHILDREN];
    size_t running_count;
    int status;
    size_t failed_index;
} Batch;

/* The earliest command to fail is the one reported, whichever ends first. */
static bool claim_failure(Batch *batch, size_t index) {
    if (batch->status != TL_OK && batch->failed_index < index) return false;
    batch->failed_index = index;
    return true;
}

/* Returns an errno value. */
static int spawn(const Batch *batch, Child *child, const char *const *command) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return errno;
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (!cause) {
        cause = batch->output
                    ? posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, batch->output,
                                                       O_WRONLY | O_CREAT | O_TRUNC, 0666)
                    : posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        if (!cause) cause = posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
        if (!cause)
            cause = posix_spawn_file_actions_addopen(&actions, 0, batch->input, O_RDONLY, 0);
        if (!cause)
            cause = posix_spawnp(&child->process, command[0], &actions, NULL,
                                 (char *const *)command, environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    close(ends[1]);
    if (cause) close(ends[0]);
    child->pipe = ends[0];
    return cause;
}

static void start(Batch *batch, size_t index) {
    Child *child = calloc(1, sizeof *child);
    int cause = child ? spawn(batch, child, batch->commands[index]) : ENOMEM;
    if (cause) {
        if (claim_failure(batch, index))
            batch->status = tl_os_fail(batch->commands[index][0], "run", cause);
        free(child);
        return;
    }
    child->index = index;
    batch->running[batch->running_count++] = child;
}

/* Keeps the start of the output, where a compiler's first error is. False at its end. */
static bool collect_output(Child *child) {
    char excess[4096];
    size_t room = sizeof child->output - child->length;
    ssize_t count = room ? read(child->pipe, child->output + child->length, room)
                         : read(child->pipe, excess, sizeof excess);
    if (count > 0 && room) child->length += (size_t)count;
    return count > 0 || (count < 0 && errno == EINTR);
}

static int report(const char *program, const Child *child, int outcome) {
    int length = (int)child->length;
    while (length > 0 && child->output[length - 1] == '\n') length--;
    bool exited = WIFEXITED(outcome);
    return tl_fail(TL_ERROR_FILE, "%s: error: %s %d%s%.*s", program,
                   exited ? "failed with exit status" : "was ended by signal",
                   exited ? WEXITSTATUS(outcome) : WTERMSIG(outcome), length ? "\n" : "", length,
                   child->output);
}

static void finish(Batch *batch, Child *child) {
    const char *program = batch->commands[child->index][0];
    close(child->pipe);
    int outcome = 0, cause;
    do cause = waitpid(child->process, &outcome, 0) < 0 ? errno : 0;
    while (cause == EINTR);
    if ((cause || outcome) && claim_failure(batch, child->index))
        batch->status = cause ? tl_os_fail(program, "learn its exit status", cause)
                              : report(program, child, outcome);
    free(child);
}

static void attend(Batch *batch) {
    struct pollfd pipes[MAX_CHILDREN];
    for (size_t i = 0; i < batch->running_count; i++)
        pipes[i] = (struct pollfd){.fd = batch->running[i]->pipe, .events = POLLIN};
    /* If poll cannot say which is ready, blocking on the first still makes progress. */
    if (poll(pipes, (nfds_t)batch->running_count, -1) < 0) pipes[0].revents = POLLIN;
    for (size_t i = batch->running_count; i-- > 0;) {
        if (!pipes[i].revents || collect_output(batch->running[i])) continue;
        finish(batch, batch->running[i]);
        batch->running[i] = batch->running[--batch->running_count];
    }
}

static int run_batch(Batch batch, size_t count) {
    size_t width = count > 1 ? (size_t)tl_usable_cores() : 1;
    if (width > MAX_CHILDREN) width = MAX_CHILDREN;
    for (size_t next = 0;;) {
        while (batch.status == TL_OK && next < count && batch.running_count < width)
            start(&batch, next++);
        if (batch.running_count == 0) return batch.status;
        attend(&batch);
    }
}

int tl_os_run(size_t count, const char *const *const *commands) {
    return run_batch((Batch){.commands = commands, .input = "/dev/null"}, count);
}

int tl_os_filter(const char *const *command, const char *input, const char *output) {
    return run_batch((Batch){.commands = &command, .input = input, .output = output}, 1);
}
