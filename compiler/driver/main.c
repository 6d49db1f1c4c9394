/* main.c: tlc. See tlc(1). */
#include "compiler/driver/explain.h"
#include "compiler/driver/outputs.h"
#include "compiler/driver/pipeline.h"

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
        options_help(&d->outputs.printed);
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
    switch (d->options.command) {
    case COMMAND_COMPILE: return command_compile(d);
    case COMMAND_RUN: return command_run(d);
    case COMMAND_PROFILE: return command_profile(d);
    case COMMAND_CHECK: return command_check(d);
    }
    return false;
}

static void *drive(void *state) {
    Invocation *invocation = state;
    Context *cx = context_new();
    Driver d = {.cx = cx, .arena = &cx->arena, .outputs.printed.arena = &cx->arena};
    d.misused = !options_parse(cx, invocation->count, invocation->words, &d.options);
    cx->remarks.wanted = d.options.explain != NULL;
    bool succeeded = !d.misused && dispatch(&d);
    flush_diagnostics(&d);
    if (succeeded) explain_remarks(&d);
    succeeded = succeeded && outputs_commit(&d);
    flush_diagnostics(&d);
    invocation->status = succeeded ? EXIT_SUCCESS : d.misused ? EXIT_USAGE : EXIT_FAILURE;

    tl_os_outputs_discard(d.outputs.staged);
    tl_os_remove_tree(d.temporary_folder);
    free(d.temporary_folder);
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
    pthread_attr_init(&attributes);
    int cause = pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (!cause) cause = pthread_create(&thread, &attributes, drive, &invocation);
    if (!cause) cause = pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    if (cause)
        fprintf(stderr, "tlc: error: cannot start a thread with a stack of %zu MiB: %s\n",
                STACK_BYTES >> 20, strerror(cause));
    return invocation.status;
}
