/* perfetto.c: the timeline in Chrome's trace format. A core is a process, and the host is process
 * 0. Zones have tracks of their own, since a merged span may cross one's edge. */
#include "compiler/driver/profile/figures.h"

#include <inttypes.h>

typedef struct {
    Report *report;
    Text *out;
    int64_t origin; /* when the launch's threads start */
    bool *named;    /* by process and track */
} Writer;

enum { TRACKS = 2 * ROLES };

/* Leaves the event open for more members. */
static void open_slice(const Writer *w, uint32_t process, int track, int64_t start, int64_t end) {
    /* In whole nanoseconds, so that rounding cannot make neighbours overlap. */
    int64_t megahertz = w->report->profile->megahertz;
    int64_t from = (w->origin + start) * 1000 / megahertz,
            to = (w->origin + end) * 1000 / megahertz;
    text_format(w->out, ",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%d,\"ts\":%.3f,\"dur\":%.3f,", process,
                track + 1, (double)from / 1000, (double)(to - from) / 1000);
}

static uint32_t name_track(const Writer *w, const ThreadProfile *thread, int track) {
    uint32_t process = 1 + thread->y * w->report->profile->width + thread->x;
    if (w->named[process * TRACKS + (uint32_t)track]) return process;
    w->named[process * TRACKS + (uint32_t)track] = true;
    text_format(w->out,
                ",\n{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":\"core "
                "(%u, %u)\"}}"
                ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%d,\"name\":\"thread_name\",\"args\":{"
                "\"name\":\"%s%s\"}}",
                process, thread->x, thread->y, process, track + 1, role_name(thread->role),
                track < ROLES ? "" : " zones");
    return process;
}

/* The members that all of a spot's slices share, up to the inside of "args". */
static const char *describe(Report *report, const SpotCost *cost) {
    Driver *d = report->d;
    const Spot *spot = &cost->spot;
    bool stalls = is_stall(spot->activity);
    const char *name = stalls ? arena_format(d->arena, "waits for %s", spot_name(d->arena, spot))
                       : spot->call ? spot->call
                                    : activity_name(spot->activity);
    return arena_format(d->arena, "\"name\":%s,\"cat\":\"%s\",\"args\":{\"line\":%s",
                        json_quote(d->arena, name), stalls ? "stall" : "work",
                        json_quote(d->arena, place_name(report, users_place(report, cost))));
}

static void write_thread(const Writer *w, const ThreadProfile *thread, const char **descriptions) {
    int track = (int)thread->role;
    uint32_t process = name_track(w, thread, track);
    for (size_t i = 0; i < thread->span_count; i++) {
        const TimeSpan *span = &thread->spans[i];
        open_slice(w, process, track, i ? span[-1].end : 0, span->end);
        text_add(w->out, descriptions[span->spot]);
        if (span->merged)
            text_format(w->out, ",\"merged\":true,\"busy_percent\":%d", span->busy_percent);
        text_add(w->out, "}}");
    }
    for (const Zone *zone = thread->zones; zone < thread->zones + thread->zone_count; zone++) {
        name_track(w, thread, ROLES + track);
        open_slice(w, process, ROLES + track, zone->start, zone->end);
        text_format(w->out, "\"name\":%s,\"cat\":\"zone\"}",
                    json_quote(w->report->d->arena, zone->name));
    }
}

void write_perfetto(Report *report, Text *out) {
    const Profile *profile = report->profile;
    size_t processes = 1 + (size_t)profile->width * profile->height;
    Writer w = {report, out, 0, arena_array(out->arena, processes * TRACKS, sizeof(bool))};
    text_add(out,
             "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"notice\":\"" ESTIMATE_NOTICE "\"},\n"
             "\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":0,\"name\":\"process_name\","
             "\"args\":{\"name\":\"launches (all times are estimates)\"}}");
    for (size_t i = 0; i < profile->launch_count; i++) {
        const LaunchProfile *launch = &profile->launches[i];
        open_slice(&w, 0, 0, 0, launch->cycles);
        text_format(out, "\"name\":%s,\"cat\":\"launch\",\"args\":{\"cycles\":%" PRId64 "}}",
                    json_quote(report->d->arena, launch->name), launch->cycles);
        const char **descriptions =
            (const char **)arena_array(out->arena, launch->cost_count, sizeof *descriptions);
        for (size_t s = 0; s < launch->cost_count; s++)
            descriptions[s] = describe(report, &launch->costs[s]);
        w.origin += profile->launch_cost;
        for (size_t t = 0; t < launch->thread_count; t++)
            write_thread(&w, &launch->threads[t], descriptions);
        w.origin += launch->cycles - profile->launch_cost;
    }
    text_add(out, "\n]}\n");
}
