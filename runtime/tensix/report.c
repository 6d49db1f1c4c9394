/* report.c: the messages with which a simulation ends early. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "runtime/tensix/machine.h"

enum { MAX_GROUPS_SHOWN = 8, MAX_CORES_SHOWN = 4 };

const char *sim_role_name(Role role) {
    static const char *const names[] = {[ROLE_READER] = "reader",
                                        [ROLE_UNPACK] = "compute (unpack)",
                                        [ROLE_MATH] = "compute (math)",
                                        [ROLE_PACK] = "compute (pack)",
                                        [ROLE_WRITER] = "writer"};
    return names[role];
}

static void say_list(Report *report, const char *format, va_list arguments) {
    char *end = report->message + report->length;
    vsnprintf(end, sizeof report->message - report->length, format, arguments);
    report->length += strlen(end);
}

PRINTF_LIKE static void say(Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say_list(report, format, arguments);
    va_end(arguments);
}

static void say_place(Report *report, const Thread *thread) {
    if (thread->site.file)
        say(report, "%s:%d: ", thread->site.file, thread->site.line);
    else
        say(report, "%s: ", thread->kernel->path);
}

static void say_launch(const Machine *machine) {
    say(machine->report, "launch '%s'", machine->launch->name);
    if (machine->launch->location) say(machine->report, " (%s)", machine->launch->location);
}

static _Noreturn void finish(Report *report) {
    report->status = TL_ERROR_DEVICE;
    report->done = true;
    _exit(1);
}

void sim_fault(const Thread *thread, const char *format, ...) {
    Report *report = thread->machine->report;
    say_place(report, thread);
    say(report, "error: ");
    va_list arguments;
    va_start(arguments, format);
    say_list(report, format, arguments);
    va_end(arguments);
    /* Whichever of the three compute threads is ahead finds a fault that they share. */
    bool computes = thread->kernel->kind == KERNEL_COMPUTE;
    say(report, "\n  in the %s of core (%u, %u), ",
        computes ? "compute kernel" : sim_role_name(thread->role), thread->core->at.x,
        thread->core->at.y);
    say_launch(thread->machine);
    finish(report);
}

void sim_fail(const Machine *machine, const char *format, ...) {
    say(machine->report, "%s: error: ", machine->program->path);
    va_list arguments;
    va_start(arguments, format);
    say_list(machine->report, format, arguments);
    va_end(arguments);
    finish(machine->report);
}

static bool is_blocked(const Thread *thread) { return thread && !thread->finished; }

static bool is_stuck(const Core *core) {
    for (Role role = 0; role < ROLES; role++)
        if (is_blocked(core->threads[role])) return true;
    return false;
}

static int64_t filled(const Queue *queue) { return queue->back.passed - queue->front.passed; }

static bool wait_alike(const Thread *a, const Thread *b) {
    if (!is_blocked(a) || !is_blocked(b)) return is_blocked(a) == is_blocked(b) && !a == !b;
    if (a->site.file != b->site.file || a->site.line != b->site.line) return false;
    const Queue *p = a->wait.queue;
    const Queue *q = b->wait.queue;
    if (!p || !q) return p == q;
    return p->buffer == q->buffer && a->wait.pages == b->wait.pages && filled(p) == filled(q);
}

static bool stuck_alike(const Core *a, const Core *b) {
    for (Role role = 0; role < ROLES; role++)
        if (!wait_alike(a->threads[role], b->threads[role])) return false;
    return true;
}

static void say_thread(Report *report, const Thread *thread) {
    say(report, "\n    ");
    if (thread->finished) {
        say(report, "%s: %s has returned", thread->kernel->path, sim_role_name(thread->role));
        return;
    }
    const Wait *wait = &thread->wait;
    say_place(report, thread);
    say(report, "%s waits in %s for ", sim_role_name(thread->role), thread->site.call);
    if (wait->queue)
        say(report, "%u %s page%s of '%s', which holds %" PRId64 " of %u", wait->pages,
            wait->reason, plural(wait->pages), wait->queue->buffer->name, filled(wait->queue),
            wait->queue->buffer->pages);
    else
        say(report, "%s", wait->reason);
}

/* Describes `first` and every later core that is stuck in the same way. */
static void say_group(Report *report, const Core *first, const Core *end) {
    size_t count = 0;
    for (const Core *core = first; core < end; core++) count += stuck_alike(first, core);
    say(report, "\n  core%s", plural(count));
    size_t shown = 0;
    for (const Core *core = first; core < end && shown < MAX_CORES_SHOWN; core++)
        if (stuck_alike(first, core))
            say(report, "%s (%u, %u)", shown++ ? "," : "", core->at.x, core->at.y);
    if (count > shown) say(report, " and %zu more", count - shown);
    say(report, ":");
    for (Role role = 0; role < ROLES; role++)
        if (first->threads[role]) say_thread(report, first->threads[role]);
}

static const Thread *first_blocked(const Machine *machine) {
    for (const Core *core = machine->cores;; core++)
        for (Role role = 0; role < ROLES; role++)
            if (is_blocked(core->threads[role])) return core->threads[role];
}

void sim_deadlock(const Machine *machine) {
    Report *report = machine->report;
    say_place(report, first_blocked(machine));
    say(report, "error: deadlock in ");
    say_launch(machine);

    const Core *end = machine->cores + machine->launch->cores.count;
    size_t groups = 0;
    for (const Core *core = machine->cores; core < end; core++) {
        const Core *earlier = machine->cores;
        while (!stuck_alike(earlier, core)) earlier++;
        if (earlier == core && is_stuck(core) && groups++ < MAX_GROUPS_SHOWN)
            say_group(report, core, end);
    }
    if (groups > MAX_GROUPS_SHOWN)
        say(report, "\n  and other cores, in %zu more ways", groups - MAX_GROUPS_SHOWN);
    finish(report);
}
