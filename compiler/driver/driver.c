/* driver.c: how failures reach the user. */
#include "compiler/driver/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void flush_diagnostics(Driver *d) {
    Text text = {.arena = d->arena};
    diag_render(&d->cx->diagnostics, &text);
    fputs(text_string(&text), stderr);
    d->cx->diagnostics.list.count = 0;
}

bool runtime_ok(Driver *d, int status) {
    if (status == TL_OK) return true;
    flush_diagnostics(d);
    fprintf(stderr, "%s\n", tl_last_error());
    return false;
}

const Source *add_source(Driver *d, const char *path, const char *bytes, size_t size) {
    const Source *source = source_new(d->arena, path, bytes, size);
    LIST_PUSH(d->arena, &d->sources, source);
    return source;
}

/* What follows "PATH:LINE:COLUMN: error: " in a message about the source of `loc`, or null. */
static const char *past_place(const char *message, Loc *loc) {
    static const char label[] = ": error: ";
    size_t length = strlen(loc->source->path);
    if (strncmp(message, loc->source->path, length) != 0 || message[length] != ':') return NULL;
    char *rest;
    loc->line = (uint32_t)strtoul(message + length + 1, &rest, 10);
    if (*rest != ':') return NULL;
    loc->column = (uint32_t)strtoul(rest + 1, &rest, 10);
    return strncmp(rest, label, strlen(label)) ? NULL : rest + strlen(label);
}

bool call_ok(Driver *d, int status) {
    for (size_t i = 0; status != TL_OK && i < d->sources.count; i++) {
        Loc loc = {.source = d->sources.items[i]};
        const char *cause = past_place(tl_last_error(), &loc);
        if (cause) return FAIL(d, loc, "%s", cause);
    }
    return runtime_ok(d, status);
}

Loc file_loc(Driver *d, const char *path) {
    Source *source = arena_alloc(d->arena, sizeof *source);
    source->path = path;
    return (Loc){.source = source};
}
