#include "compiler/driver/activity.h"

#include "compiler/driver/cli/command_line.h"
#include "compiler/driver/files/leftovers.h"
#include "compiler/driver/files/paths.h"
#include "runtime/host.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SIGNAL_STACK_BYTES = 1 << 16 };

static const struct {
    int number;
    const char *name;
} crashes[] = {{SIGSEGV, "a bad address"},
               {SIGBUS, "a bus error"},
               {SIGFPE, "an arithmetic trap"},
               {SIGILL, "an illegal instruction"},
               {SIGABRT, "an abort"}};

/* A signal handler takes no argument of ours. */
static volatile sig_atomic_t is_in_call;

static void say(const char *text) {
    if (write(STDERR_FILENO, text, strlen(text)) < 0) return;
}

static void on_crash(int number) {
    say(is_in_call ? "tlc: error: the call crashed on " : "tlc: internal error: a crash on ");
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        if (crashes[i].number == number) say(crashes[i].name);
    say("\n");
    say(internal_error_note());
    leftovers_remove_before_dying();
    if (!is_in_call) _exit(EXIT_INTERNAL_ERROR);
    raise(number);
}

static void set_note(Driver *d, const char *blame) {
    internal_error_set_note(arena_format(d->arena, "tlc: note: %s%s\n", blame,
                                         d->activities.advice ? d->activities.advice : ""));
}

void activity_watch_for_crashes(Driver *d) {
    static char stack[SIGNAL_STACK_BYTES];
    const Options *options = &d->options;
    if (options->files.count && has_suffix(options->files.items[0], ".tl") &&
        !(options->command & (COMMAND_REDUCE | COMMAND_FMT | COMMAND_LSP)))
        d->activities.advice =
            arena_format(d->arena, "; to shrink the program and get a report to send, run\n    %s",
                         command_line_for(d, options, COMMAND_REDUCE));
    activity_end(d);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(crashes); i++) {
        struct sigaction before; /* a sanitizer's has more to say */
        if (sigaction(crashes[i].number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(crashes[i].number, &action, NULL);
    }
}

static Spell *find_spell(const Activities *all, const char *name) {
    for (size_t i = 0; i < all->spells.count; i++)
        if (!strcmp(all->spells.items[i].name, name)) return &all->spells.items[i];
    return NULL;
}

void activity_end(Driver *d) {
    Activities *all = &d->activities;
    if (all->current) find_spell(all, all->current)->seconds += tl_clock() - all->since;
    all->current = NULL;
    is_in_call = false;
    set_note(d, OWN_FAULT);
}

void activity_begin(Driver *d, const char *name) {
    Activities *all = &d->activities;
    activity_end(d);
    if (!find_spell(all, name)) LIST_PUSH(d->arena, &all->spells, (Spell){name, 0});
    set_note(d, arena_format(d->arena, OWN_FAULT ", met in '%s'", name));
    all->current = name;
    all->since = tl_clock();
}

void activity_begin_call(Driver *d) {
    activity_end(d);
    is_in_call = true;
    set_note(d, "unless a C function or edited IR caused it, " OWN_FAULT);
}

double activity_seconds(const Driver *d, const char *name) {
    const Spell *spell = find_spell(&d->activities, name);
    return spell ? spell->seconds : 0;
}

void activity_print_times(Driver *d) {
    const Activities *all = &d->activities;
    double total = 0;
    for (size_t i = 0; i < all->spells.count; i++) total += all->spells.items[i].seconds;
    fprintf(stderr, "%-14s%10s%8s\n", "pass", "ms", "share");
    for (size_t i = 0; i < all->spells.count; i++)
        fprintf(stderr, "%-14s%10.2f%7.1f%%\n", all->spells.items[i].name,
                1e3 * all->spells.items[i].seconds, 100 * all->spells.items[i].seconds / total);
    fprintf(stderr, "%-14s%10.2f\n", "total", 1e3 * total);
}
