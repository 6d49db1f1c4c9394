/* driver.c: how failures reach the user. */
#include "compiler/driver/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERROR_LABEL ": error: "

static bool terminal_shows_colour(void) {
    const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
           !(refusal && *refusal);
}

void flush_diagnostics(Driver *d) {
    Text text = {.arena = d->arena};
    const char *style = option_value(&d->options, "--diagnostics");
    d->cx->diagnostics.has_colour = style ? !strcmp(style, "color") : terminal_shows_colour();
    if (style && !strcmp(style, "json"))
        diag_render_json(&d->cx->diagnostics, &text);
    else
        diag_render(&d->cx->diagnostics, &text);
    fputs(text_string(&text), stderr);
    d->cx->diagnostics.list.count = 0;
}

/* Takes ":NUMBER" off the end of a place, or gives 0. */
static uint32_t take_number(char *place) {
    char *colon = strrchr(place, ':'), *end;
    if (!colon || colon[1] < '1' || colon[1] > '9') return 0;
    unsigned long number = strtoul(colon + 1, &end, 10);
    if (*end || number > UINT32_MAX) return 0;
    *colon = '\0';
    return (uint32_t)number;
}

/* The inverse of loc_string. The source has no text, so none is quoted. */
static Loc read_place(Driver *d, const char *text, size_t length) {
    char *path = arena_copy(d->arena, text, length);
    uint32_t column = take_number(path), line = take_number(path);
    Loc loc = file_loc(d, line ? path : arena_copy(d->arena, text, length));
    if (line) loc = (Loc){.source = loc.source, .line = line, .column = column};
    return strcmp(path, "tlc") ? loc : (Loc){0};
}

bool runtime_ok(Driver *d, int status) {
    if (status == TL_OK) return true;
    const char *message = tl_last_error(), *label = strstr(message, ERROR_LABEL);
    if (label && !memchr(message, '\n', (size_t)(label - message)))
        diag_error(&d->cx->diagnostics, read_place(d, message, (size_t)(label - message)), "%s",
                   label + strlen(ERROR_LABEL));
    else
        diag_error(&d->cx->diagnostics, (Loc){0}, "%s", message);
    flush_diagnostics(d);
    return false;
}

const Source *add_source(Driver *d, const char *path, const char *bytes, size_t size) {
    const Source *source = source_new(d->arena, path, bytes, size);
    LIST_PUSH(d->arena, &d->sources, source);
    return source;
}

/* What follows "PATH:LINE:COLUMN: error: " in a message about the source of `loc`, or null. */
static const char *past_place(const char *message, Loc *loc) {
    static const char label[] = ERROR_LABEL;
    size_t length = strlen(loc->source->path);
    if (strncmp(message, loc->source->path, length) != 0 || message[length] != ':') return NULL;
    char *rest;
    loc->line = (uint32_t)strtoul(message + length + 1, &rest, 10);
    if (*rest != ':') return NULL;
    loc->column = (uint32_t)strtoul(rest + 1, &rest, 10);
    return strncmp(rest, label, strlen(label)) ? NULL : rest + strlen(label);
}

bool call_ok(Driver *d, int status) {
    /* Where a file is at fault, the line that reads it would only distract. */
    for (size_t i = 0; status != TL_OK && status != TL_ERROR_FILE && i < d->sources.count; i++) {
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
