/* hot_lines.c: tlc profile FILE [NAME=VALUE]..., for -t cpu and -t c. */
#include "compiler/driver/call/externs.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/outputs.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/measure/addresses.h"
#include "compiler/driver/measure/sampler.h"
#include "compiler/driver/measure/units.h"
#include "compiler/driver/pipeline/pipeline.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_SECONDS 1.0
enum { FEW_SAMPLES = 200, LONGEST_QUOTE = 64 };

typedef struct {
    SightingKind kind;
    Loc loc; /* without a source for all but some of the code */
    size_t count;
} Row;

typedef struct {
    const char *entry;
    LIST(Row) rows;
    size_t total;
    int threads;
    double median;
} Table;

static void count_at(Arena *arena, Table *table, SightingKind kind, Loc loc, size_t count) {
    size_t i = 0;
    while (i < table->rows.count &&
           (table->rows.items[i].kind != kind || !loc_equal(table->rows.items[i].loc, loc)))
        i++;
    if (i == table->rows.count) LIST_PUSH(arena, &table->rows, (Row){kind, loc, 0});
    table->rows.items[i].count += count;
    table->total += count;
}

static int by_address(const void *first, const void *second) {
    const Sighting *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

static int dearest_first(const void *first, const void *second) {
    const Row *a = first, *b = second;
    if (a->count != b->count) return a->count < b->count ? 1 : -1;
    return (a->loc.line > b->loc.line) - (a->loc.line < b->loc.line);
}

static bool tabulate(Driver *d, const char *library, Sightings *sightings, Table *table) {
    LIST(uintptr_t) addresses = {0};
    LIST(size_t) counts = {0};
    if (!sightings->all.count) return true;
    qsort(sightings->all.items, sightings->all.count, sizeof(Sighting), by_address);
    for (size_t i = 0; i < sightings->all.count; i++) {
        Sighting sighting = sightings->all.items[i];
        if (sighting.kind != SIGHTING_CODE) {
            count_at(d->arena, table, sighting.kind, (Loc){0}, 1);
        } else if (addresses.count && addresses.items[addresses.count - 1] == sighting.address) {
            counts.items[counts.count - 1]++;
        } else {
            LIST_PUSH(d->arena, &addresses, sighting.address);
            LIST_PUSH(d->arena, &counts, 1);
        }
    }
    Loc *places = arena_array(d->arena, addresses.count, sizeof *places);
    if (!addresses_locate(d, library, addresses.items, addresses.count, places)) return false;
    for (size_t i = 0; i < counts.count; i++)
        count_at(d->arena, table, SIGHTING_CODE, places[i], counts.items[i]);
    if (table->rows.count) qsort(table->rows.items, table->rows.count, sizeof(Row), dearest_first);
    return true;
}

static const char *place_of(Arena *arena, const Row *row) {
    if (!row->loc.source) return "";
    return arena_format(arena, "%s:%u", path_name(row->loc.source->path), row->loc.line);
}

static const char *words_of(Arena *arena, const Row *row) {
    static const char *const others[] = {[SIGHTING_CODE] = "(code of no one line)",
                                         [SIGHTING_WAITING] = "(threads waiting for one another)",
                                         [SIGHTING_RUNTIME] = "(libtl, around the call)"};
    if (!row->loc.source) return others[row->kind];
    const char *line = loc_line(arena, row->loc);
    line = line ? line + strspn(line, " \t") : "";
    size_t length = strnlen(line, LONGEST_QUOTE);
    while (length && (line[length] & 0xc0) == 0x80) length--; /* inside a character */
    return arena_format(arena, "%.*s%s", (int)length, line, line[length] ? "..." : "");
}

static void write_table(Driver *d, const Table *table, Text *out) {
    Arena *arena = d->arena;
    text_format(out, "%s on %s, %s: %s a call; %s samples\n", table->entry,
                target_name(d->options.target), threads_in_words(arena, table->threads),
                in_units(arena, table->median, "s"), with_commas(arena, (int64_t)table->total));
    int width = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        int length = (int)strlen(place_of(arena, &table->rows.items[i]));
        width = length > width ? length : width;
    }
    for (size_t i = 0; i < table->rows.count; i++) {
        const Row *row = &table->rows.items[i];
        double share = (double)row->count / (double)table->total;
        text_format(out, "  %5.1f%% %9s  %-*s  %s\n", 100 * share,
                    in_units(arena, share * table->median, "s"), width, place_of(arena, row),
                    words_of(arena, row));
    }
    if (table->total < FEW_SAMPLES) text_add(out, "These are few samples; raise --budget.\n");
}

static bool write_stats(Driver *d, const Table *table) {
    Text json = {.arena = d->arena}, lines = {.arena = d->arena};
    size_t others[SIGHTING_RUNTIME + 1] = {0};
    for (size_t i = 0; i < table->rows.count; i++) {
        const Row *row = &table->rows.items[i];
        if (row->loc.source)
            text_format(&lines, "%s\n    {\"file\": %s, \"line\": %u, \"samples\": %zu}",
                        lines.length ? "," : "", json_quote(d->arena, row->loc.source->path),
                        row->loc.line, row->count);
        else
            others[row->kind] = row->count;
    }
    text_format(&json,
                "{\n  \"threads\": %d,\n  \"median_seconds\": %.15g,\n  \"samples\": %zu,\n"
                "  \"waiting_samples\": %zu,\n  \"runtime_samples\": %zu,\n"
                "  \"unplaced_samples\": %zu,\n  \"lines\": [%s\n  ]\n}\n",
                table->threads, table->median, table->total, others[SIGHTING_WAITING],
                others[SIGHTING_RUNTIME], others[SIGHTING_CODE], text_string(&lines));
    return outputs_add(d, d->options.stats, FILE_STATS, json);
}

static bool sample(Driver *d, Node *module, const Call *call, Table *table) {
    Native native;
    Timer timer = {0};
    Sightings sightings = {0};
    double seconds = d->options.budget > 0 ? d->options.budget : USUAL_SECONDS;
    bool works = native_load(d, module, &native) && timer_open(&timer, d, call, native.entry) &&
                 sampler_run(&timer, native.entry, seconds, &sightings);
    timer_close(&timer);
    *table = (Table){call->signature.name, .threads = sightings.threads,
                     .median = samples_quantile(sightings.seconds, 0.5)};
    works = works && tabulate(d, native.path, &sightings, table);
    native_unload(&native);
    return works;
}

bool profile_native(Driver *d) {
    Program *program = pipeline_load(d);
    Call call = {0};
    Table table;
    bool works = program && call_prepare(d, &call, program->root->args[0]) &&
                 externs_load(d, program->root) && pipeline_lower(d, program) &&
                 sample(d, program->root, &call, &table);
    call_release(&call);
    if (works) write_table(d, &table, &d->outputs.printed);
    return works && (!d->options.stats || write_stats(d, &table));
}
