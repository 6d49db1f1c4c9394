/* report.c: the messages with which a simulation ends early. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "runtime/tensix/machine.h"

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

void sim_say(const Machine *machine, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say_list(machine->report, format, arguments);
    va_end(arguments);
}

void sim_end(const Machine *machine, int status) {
    machine->report->status = status;
    machine->report->done = true;
    _exit(1);
}

const char *sim_launch_name(Machine *machine) {
    const Launch *launch = machine->launch;
    return launch->location ? sim_text(machine, "launch '%s' (%s)", launch->name, launch->location)
                            : sim_text(machine, "launch '%s'", launch->name);
}

/* A call from a header cites nothing, but the kernel's last call before it may. */
static const char *source_of(const Thread *thread) {
    const char *source = sim_source_line(thread->machine, thread->site);
    if (source) return source;
    source = sim_source_line(thread->machine, thread->own_site);
    return source ? sim_text(thread->machine, "%s or later", source) : NULL;
}

const char *sim_thread_place(const Thread *thread) {
    const char *source = source_of(thread);
    if (!source) return sim_place(thread->machine, thread->site);
    return sim_text(thread->machine, "%s:%d (%s)", thread->site.file, thread->site.line, source);
}

const char *sim_earlier_line(const Thread *thread, Site site) {
    if (thread->site.file && !strcmp(site.file, thread->site.file))
        return sim_text(thread->machine, "line %d", site.line);
    return sim_text(thread->machine, "%s:%d", site.file, site.line);
}

static void say_thread(const Thread *thread) {
    /* Whichever of the three compute threads is ahead finds a fault that they share. */
    bool computes = thread->kernel->kind == KERNEL_COMPUTE;
    sim_say(thread->machine, "\n  in the %s of core (%u, %u), %s",
            computes ? "compute kernel" : sim_role_name(thread->role), thread->core->at.x,
            thread->core->at.y, sim_launch_name(thread->machine));
}

void sim_fault(const Thread *thread, const char *format, ...) {
    Machine *machine = thread->machine;
    if (thread->prospects) sim_abandon(machine->running);
    if (thread->site.file)
        sim_say(machine, "%s:%d: error: ", thread->site.file, thread->site.line);
    else
        sim_say(machine, "%s: error: ", thread->kernel->path);
    va_list arguments;
    va_start(arguments, format);
    say_list(machine->report, format, arguments);
    va_end(arguments);
    say_thread(thread);
    const char *source = source_of(thread);
    if (source) sim_say(machine, "\n  from %s", source);
    sim_end(machine, TL_ERROR_DEVICE);
}

/* The report needs memory too, so this one cites no source. */
void sim_run_out_of_memory(const Machine *machine) {
    const Thread *thread = machine->running;
    if (!thread || !thread->site.file) sim_fail(machine, "the simulator is out of memory");
    sim_say(machine, "%s:%d: error: the simulator is out of memory, after %" PRId64 " calls",
            thread->site.file, thread->site.line, thread->calls);
    sim_end(machine, TL_ERROR_DEVICE);
}

void sim_fail_check(const Thread *thread, const char *location, const char *text) {
    sim_say(thread->machine, "%s: error: %s", location, text);
    say_thread(thread);
    sim_end(thread->machine, TL_ERROR_CHECK);
}

void sim_fail(const Machine *machine, const char *format, ...) {
    sim_say(machine, "%s: error: ", machine->program->path);
    va_list arguments;
    va_start(arguments, format);
    say_list(machine->report, format, arguments);
    va_end(arguments);
    sim_end(machine, TL_ERROR_DEVICE);
}
