#include "compiler/driver/explain.h"

#include "compiler/base/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Remark remark;
    size_t file;  /* its place on the command line; other files follow */
    size_t order; /* in which the passes made it */
} Entry;

static const char *path_of(Loc loc) { return loc.source ? loc.source->path : ""; }

static int compare_numbers(size_t a, size_t b) { return (a > b) - (a < b); }

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    int order = compare_numbers(a->file, b->file);
    if (!order) order = strcmp(path_of(a->remark.loc), path_of(b->remark.loc));
    if (!order) order = compare_numbers(a->remark.loc.line, b->remark.loc.line);
    return order ? order : compare_numbers(a->order, b->order);
}

static size_t file_index(const Options *options, Loc loc) {
    size_t i = 0;
    while (i < options->files.count && strcmp(options->files.items[i], path_of(loc)) != 0) i++;
    return i;
}

static bool output_is_taken(const Options *options) {
    return makes_a_call(options) ||
           (options->emit && (!options->output || !strcmp(options->output, "-")));
}

void explain_remarks(Driver *d) {
    size_t count = d->cx->remarks.list.count;
    Entry *entries = arena_array(d->arena, count, sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        Remark remark = d->cx->remarks.list.items[i];
        entries[i] = (Entry){remark, file_index(&d->options, remark.loc), i};
    }
    qsort(entries, count, sizeof *entries, compare_entries);

    Text aside = {.arena = d->arena};
    Text *out = output_is_taken(&d->options) ? &aside : &d->outputs.printed;
    NameMap shown = {0};
    for (size_t i = 0; i < count; i++) {
        const Remark *remark = &entries[i].remark;
        char *line = arena_format(d->arena, "%s: %s [%s]\n", loc_string(d->arena, remark->loc),
                                  remark->message, remark->rule);
        if (!names_get(&shown, line)) text_add(out, line);
        names_put(d->arena, &shown, line, line);
    }
    fputs(text_string(&aside), stderr);
}
