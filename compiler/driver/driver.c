/* driver.c: how failures reach the user. */
#include "compiler/driver/driver.h"

#include <stdio.h>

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

Loc file_loc(Driver *d, const char *path) {
    Source *source = arena_alloc(d->arena, sizeof *source);
    source->path = path;
    return (Loc){.source = source};
}
