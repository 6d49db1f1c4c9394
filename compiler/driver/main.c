/* main.c: tlc. See tlc(1). */
#include "compiler/driver/activity.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/cli/complete.h"
#include "compiler/driver/dump/dump.h"
#include "compiler/driver/files/leftovers.h"
#include "compiler/driver/files/outputs.h"
#include "compiler/driver/pipeline/explain.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "compiler/ir/choices.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

/* Walks of the IR recurse. Only the pages that they touch are ever backed by memory. */
#define STACK_BYTES ((size_t)512 << 20)

/* A thread's heap otherwise grows by a system call for each page. */
enum { HEAP_STEP_BYTES = 8 << 20 };

typedef struct {
    int count;
    char *const *words;
    int status;
} Invocation;

static bool dispatch(Driver *d) {
    if (d->options.help) {
        command_help(d->options.command, &d->outputs.printed);
        return true;
    }
    if (d->options.version) {
        text_add(&d->outputs.printed, "tlc " TLC_VERSION "\n");
        return true;
    }
    if (d->options.list_passes) {
        pipeline_list_passes(d, &d->outputs.printed);
        return true;
    }
    return outputs_may_replace_reports(d) && command_row(d->options.command)->run(d);
}

static void *drive(void *state) {
    Invocation *invocation = state;
    Context *cx = context_new();
    Driver d = {.cx = cx, .arena = &cx->arena, .outputs.printed.arena = &cx->arena};
    leftovers_watch(&d);
    bool completes = invocation->count > 1 && !strcmp(invocation->words[0], "complete") &&
                     !strcmp(invocation->words[1], "--");
    if (completes) complete_words(&d, (size_t)invocation->count - 2, invocation->words + 2);
    d.misused = !completes && !options_parse(cx, invocation->count, invocation->words, &d.options);
    cx->choices = arena_alloc(d.arena, sizeof *cx->choices);
    cx->remarks.wanted = d.options.explain != NULL;
    if (!d.misused) activity_watch_for_crashes(&d);
    bool succeeded = completes || (!d.misused && dispatch(&d));
    activity_end(&d);
    succeeded = succeeded && dump_page(&d);
    if (!succeeded) options_note_pasted(cx, invocation->count, invocation->words, d.misused);
    flush_diagnostics(&d);
    if (succeeded && option_value(&d.options, "--time-passes")) activity_print_times(&d);
    if (succeeded) choices_explain_hints(cx);
    if (succeeded) explain_remarks(&d);
    succeeded = succeeded && outputs_commit(&d);
    flush_diagnostics(&d);
    invocation->status = succeeded ? EXIT_SUCCESS : d.misused ? EXIT_USAGE : EXIT_FAILURE;
    if (d.is_at_fault) invocation->status = EXIT_INTERNAL_ERROR;

    leftovers_remove();
    free(d.temporary_folder);
    internal_error_set_note("");
    context_free(cx);
    return NULL;
}

int main(int argc, char **argv) {
    Invocation invocation = {argc > 0 ? argc - 1 : 0, argv + 1, EXIT_FAILURE};
    pthread_attr_t attributes;
    pthread_t thread;
#ifdef M_TOP_PAD
    mallopt(M_TOP_PAD, HEAP_STEP_BYTES);
#endif
    leftovers_catch_interrupts();
    pthread_attr_init(&attributes);
    int cause = pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (!cause) cause = pthread_create(&thread, &attributes, drive, &invocation);
    if (!cause) leftovers_await_the_end();
    if (!cause) cause = pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    if (cause)
        fprintf(stderr, "tlc: error: cannot start a thread with a stack of %zu MiB: %s\n",
                STACK_BYTES >> 20, strerror(cause));
    return invocation.status;
}
