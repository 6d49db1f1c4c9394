#include "compiler/driver/pipeline/explain.h"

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

/* The remarks that make one line of output. */
typedef struct {
    const Remark *first;
    Strings items;
} Account;
typedef LIST(Account *) Accounts;

static const char *ending_of(const Remark *remark) { return remark->item ? remark->ending : ""; }

static Accounts merge_alike(Arena *arena, const Entry *entries, size_t count) {
    Accounts accounts = {0};
    NameMap by_wording = {0};
    for (size_t i = 0; i < count; i++) {
        const Remark *remark = &entries[i].remark;
        const char *wording =
            arena_format(arena, "%s:%u: %s%s [%s]", path_of(remark->loc), remark->loc.line,
                         remark->message, ending_of(remark), remark->rule);
        Account *account = names_get(&by_wording, wording);
        if (!account) {
            account = arena_alloc(arena, sizeof *account);
            account->first = remark;
            names_put(arena, &by_wording, wording, account);
            LIST_PUSH(arena, &accounts, account);
        }
        if (remark->item) LIST_PUSH(arena, &account->items, remark->item);
    }
    return accounts;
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
    Accounts accounts = merge_alike(d->arena, entries, count);
    for (size_t i = 0; i < accounts.count; i++) {
        const Remark *first = accounts.items[i]->first;
        text_format(out, "%s: %s%s%s [%s]\n", loc_string(d->arena, first->loc), first->message,
                    list_in_words(d->arena, accounts.items[i]->items), ending_of(first),
                    first->rule);
    }
    fputs(text_string(&aside), stderr);
}
