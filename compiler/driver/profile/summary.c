/* summary.c: the profile as text. */
#include "compiler/driver/profile/figures.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINES = 10, WIDTH = 100, LABEL_WIDTH = 17 };

/* One thread's cycles, summed over the cores. */
typedef struct {
    int64_t critical, busy, stalled;
    const SpotCost *longest_work, *longest_stall;
} Tally;

typedef struct {
    Place place;
    int64_t critical, cycles;
    Tally threads[ROLES];
} Line;

static void count(Tally *tally, const SpotCost *cost) {
    bool stalls = is_stall(cost->spot.activity);
    const SpotCost **longest = stalls ? &tally->longest_stall : &tally->longest_work;
    tally->critical += cost->critical;
    *(stalls ? &tally->stalled : &tally->busy) += cost->cycles;
    if (cost->cycles > (*longest ? (*longest)->cycles : 0)) *longest = cost;
}

static void write_wrapped(Text *out, const char *label, const char *text) {
    size_t room = WIDTH - LABEL_WIDTH;
    do {
        size_t length = strlen(text);
        for (size_t at = room; length > room && at > 0; at--)
            if (text[at] == ' ') length = at;
        text_format(out, "  %-*s%.*s\n", LABEL_WIDTH - 2, label, (int)length, text);
        text += length + (text[length] == ' ');
        label = "";
    } while (*text);
}

static void write_verdict(Report *report, const LaunchProfile *launch, Text *out) {
    Verdict verdict = judge_launch(report, launch);
    Text path = {.arena = out->arena};
    for (size_t i = 0; i < SHARES && percent(verdict.path[i].cycles, launch->cycles) > 0; i++)
        text_format(&path, "%s%s %d%%", i ? ", " : "", verdict.path[i].name,
                    percent(verdict.path[i].cycles, launch->cycles));
    write_wrapped(out, "bottleneck", verdict.bottleneck);
    write_wrapped(out, "suggestion", verdict.suggestion);
    write_wrapped(out, "critical path", text_string(&path));
}

static void write_uses(const LaunchProfile *launch, Text *out) {
    Use uses[USES];
    list_uses(out->arena, launch, uses);
    text_add(out, "\n");
    for (const Use *use = uses; use < uses + USES; use++)
        text_format(out, "  %-13s%4d%% busy%s%s\n", use->name, use->percent,
                    *use->detail ? "   " : "", use->detail);
}

static void write_tallies(const LaunchProfile *launch, const Tally *tallies, int64_t least,
                          Text *out) {
    Arena *arena = out->arena;
    for (Role role = 0; role < ROLES; role++) {
        const Tally *tally = &tallies[role];
        int64_t cores = threads_with_role(launch, role);
        if (!cores || tally->critical + (tally->busy + tally->stalled) / cores < least) continue;
        text_format(out, "    %-7s%12s%12s%12s", role_name(role),
                    with_commas(arena, tally->critical), with_commas(arena, tally->busy / cores),
                    with_commas(arena, tally->stalled / cores));
        bool works = tally->longest_work && percent(tally->busy, tally->busy + tally->stalled) > 0;
        if (works) text_format(out, "   %s", spot_name(arena, &tally->longest_work->spot));
        if (tally->stalled >= cores)
            text_format(out, "%swaits for %s", works ? "; " : "   ",
                        spot_name(arena, &tally->longest_stall->spot));
        text_add(out, "\n");
    }
}

static int dearest_first(const void *first, const void *second) {
    const Line *a = first, *b = second;
    if (a->critical != b->critical) return a->critical < b->critical ? 1 : -1;
    if (a->cycles != b->cycles) return a->cycles < b->cycles ? 1 : -1;
    if (a->place.file != b->place.file) return a->place.file < b->place.file ? -1 : 1;
    return a->place.line < b->place.line ? -1 : 1;
}

static size_t list_lines(Report *report, const LaunchProfile *launch, Line *lines) {
    Line *end = lines;
    for (const SpotCost *cost = launch->costs; cost < launch->costs + launch->cost_count; cost++) {
        Place place = users_place(report, cost);
        Line *line = lines;
        while (line < end && (line->place.file != place.file || line->place.line != place.line))
            line++;
        if (line == end) end++->place = place;
        line->critical += cost->critical;
        line->cycles += cost->cycles;
        count(&line->threads[cost->spot.role], cost);
    }
    qsort(lines, (size_t)(end - lines), sizeof *lines, dearest_first);
    return (size_t)(end - lines);
}

static void write_lines(Report *report, const LaunchProfile *launch, Text *out) {
    Tally whole[ROLES] = {0};
    for (size_t i = 0; i < launch->cost_count; i++)
        count(&whole[launch->costs[i].spot.role], &launch->costs[i]);
    text_format(out,
                "\n  %-9s%12s%12s%12s   (busy and stalled are means over the cores)\n  all lines\n",
                "cycles", "critical", "busy", "stalled");
    write_tallies(launch, whole, 0, out);

    Line *lines = arena_array(out->arena, launch->cost_count, sizeof *lines);
    size_t total = list_lines(report, launch, lines);
    size_t shown = 0;
    for (const Line *line = lines; line < lines + total && shown < MAX_LINES; line++) {
        if (!percent(line->critical, launch->cycles) &&
            !percent(line->cycles / launch->cores, launch->cycles))
            continue;
        shown++;
        const char *text = place_text(report, line->place);
        text_format(out, "  %s%s%s\n", place_name(report, line->place), *text ? "  " : "", text);
        write_tallies(launch, line->threads, 1, out);
    }
    if (total > shown) text_format(out, "  and %zu more, which --html shows\n", total - shown);
}

static void write_zones(const LaunchProfile *launch, Text *out) {
    typedef struct {
        const char *name;
        Role role;
        int64_t count, cycles;
    } Sum;
    LIST(Sum) sums = {0};
    for (const ThreadProfile *t = launch->threads; t < launch->threads + launch->thread_count;
         t++) {
        for (const Zone *zone = t->zones; zone < t->zones + t->zone_count; zone++) {
            size_t i = 0;
            while (i < sums.count &&
                   (sums.items[i].role != t->role || strcmp(sums.items[i].name, zone->name) != 0))
                i++;
            if (i == sums.count)
                LIST_PUSH(out->arena, &sums, (Sum){.name = zone->name, .role = t->role});
            sums.items[i].count++;
            sums.items[i].cycles += zone->end - zone->start;
        }
    }
    for (size_t i = 0; i < sums.count; i++)
        text_format(out, "%s  zone '%s' in the %s thread: %" PRId64 " of %s cycles on average\n",
                    i ? "" : "\n", sums.items[i].name, role_name(sums.items[i].role),
                    sums.items[i].count,
                    with_commas(out->arena, sums.items[i].cycles / sums.items[i].count));
}

void write_summary(Report *report, Text *out) {
    const Profile *profile = report->profile;
    int64_t cycles = report->call->stats.cycles;
    text_format(out, "%s on %s: an estimated %s cycles (%.1f us) in %zu launch%s\n%s\n",
                report->call->signature.name, profile->chip, with_commas(out->arena, cycles),
                (double)cycles / profile->megahertz, profile->launch_count,
                profile->launch_count == 1 ? "" : "es", ESTIMATE_NOTICE);
    if (!profile->skipped_arithmetic)
        text_add(out, "The arithmetic was done, since a kernel may depend on its results.\n");
    for (size_t i = 0; i < profile->launch_count; i++) {
        const LaunchProfile *launch = &profile->launches[i];
        text_format(out, "\nlaunch '%s'", launch->name);
        if (launch->location) text_format(out, " (%s)", launch->location);
        text_format(out, ": %s cycles on %" PRId64 " of %u cores\n",
                    with_commas(out->arena, launch->cycles), launch->cores,
                    profile->width * profile->height);
        write_verdict(report, launch, out);
        write_uses(launch, out);
        write_lines(report, launch, out);
        write_zones(launch, out);
    }
}
