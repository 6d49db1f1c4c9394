/* page.c: the profile as one web page: page.html, the figures as JSON, and the scripts. */
#include "compiler/driver/files/web_page.h"
#include "compiler/driver/profile/figures.h"

#include <inttypes.h>

static const unsigned char markup[] = {
#include "profile/markup.inc"
};

static const unsigned char script[] = {
#include "profile/script.inc"
};

static const char *quoted(const Report *report, const char *text) {
    return text ? json_quote(report->d->arena, text) : "null";
}

static const char *comma(size_t index) { return index ? "," : ""; }

static void write_spot(Report *report, const SpotCost *cost, Text *json) {
    const Spot *spot = &cost->spot;
    Place cpp = cpp_place(report, cost), tl = tl_place(report, cost);
    text_format(json, "\n{\"role\":%d,\"activity\":%d,\"name\":%s,\"call\":%s,", spot->role,
                spot->activity, quoted(report, spot_name(json->arena, spot)),
                quoted(report, spot->call));
    text_format(json, "\"cycles\":%" PRId64 ",\"critical\":%" PRId64 ",\"places\":[", cost->cycles,
                cost->critical);
    if (tl.line) text_format(json, "[%zu,%u],", tl.file, tl.line);
    text_format(json, "[%zu,%u]]}", cpp.file, cpp.line);
}

/* A span is three numbers: its length, its spot, and its busy percentage if it is merged, or -1. */
static void write_thread(const Report *report, const ThreadProfile *thread, Text *json) {
    text_format(json, "\n{\"x\":%u,\"y\":%u,\"role\":%d,\"cycles\":[", thread->x, thread->y,
                thread->role);
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        text_format(json, "%s%" PRId64, comma(i), thread->cycles[i]);
    text_add(json, "],\"spans\":[");
    for (size_t i = 0; i < thread->span_count; i++) {
        const TimeSpan *span = &thread->spans[i];
        text_format(json, "%s%" PRId64 ",%u,%d", comma(i), span->end - (i ? span[-1].end : 0),
                    span->spot, span->merged ? span->busy_percent : -1);
    }
    text_add(json, "],\"zones\":[");
    for (size_t i = 0; i < thread->zone_count; i++)
        text_format(json, "%s{\"name\":%s,\"start\":%" PRId64 ",\"end\":%" PRId64 "}", comma(i),
                    quoted(report, thread->zones[i].name), thread->zones[i].start,
                    thread->zones[i].end);
    text_add(json, "]}");
}

static void write_findings(Report *report, const LaunchProfile *launch, Text *json) {
    Verdict verdict = judge_launch(report, launch);
    text_format(json, "\"bottleneck\":%s,\"suggestion\":%s,\"path\":[",
                quoted(report, verdict.bottleneck), quoted(report, verdict.suggestion));
    for (size_t i = 0; i < SHARES; i++)
        text_format(json, "%s{\"name\":\"%s\",\"cycles\":%" PRId64 "}", comma(i),
                    verdict.path[i].name, verdict.path[i].cycles);
    Use uses[USES];
    list_uses(json->arena, launch, uses);
    text_add(json, "],\"uses\":[");
    for (size_t i = 0; i < USES; i++)
        text_format(json, "%s{\"name\":\"%s\",\"percent\":%d,\"detail\":%s}", comma(i),
                    uses[i].name, uses[i].percent, quoted(report, uses[i].detail));
    text_add(json, "]");
}

static void write_launch(Report *report, const LaunchProfile *launch, Text *json) {
    text_format(json, "\n{\"name\":%s,\"cycles\":%" PRId64 ",", quoted(report, launch->name),
                launch->cycles);
    write_findings(report, launch, json);
    text_add(json, ",\"spots\":[");
    for (size_t i = 0; i < launch->cost_count; i++) {
        text_add(json, comma(i));
        write_spot(report, &launch->costs[i], json);
    }
    text_add(json, "],\"threads\":[");
    for (size_t i = 0; i < launch->thread_count; i++) {
        text_add(json, comma(i));
        write_thread(report, &launch->threads[i], json);
    }
    text_add(json, "]}");
}

static void write_data(Report *report, Text *json) {
    const Profile *profile = report->profile;
    text_format(json,
                "{\"entry\":%s,\"notice\":\"" ESTIMATE_NOTICE "\",\"chip\":\"%s\",\"width\":%u,"
                "\"height\":%u,\"megahertz\":%u,\"launchCost\":%" PRId64 ",\"roles\":[",
                quoted(report, report->call->signature.name), profile->chip, profile->width,
                profile->height, profile->megahertz, profile->launch_cost);
    for (Role role = 0; role < ROLES; role++)
        text_format(json, "%s\"%s\"", comma(role), role_name(role));
    text_add(json, "],\"activities\":[");
    for (Activity a = 0; a < ACTIVITY_COUNT; a++)
        text_format(json, "%s{\"name\":\"%s\",\"stalls\":%s}", comma(a), activity_name(a),
                    is_stall(a) ? "true" : "false");
    text_add(json, "],\"launches\":[");
    for (size_t i = 0; i < profile->launch_count; i++) {
        text_add(json, comma(i));
        write_launch(report, &profile->launches[i], json);
    }
    text_add(json, "],\"files\":[");
    for (size_t i = 0; i < report->files.count; i++) {
        const CitedFile *file = &report->files.items[i];
        text_format(json, "%s\n{\"name\":%s,\"generated\":%s,\"text\":%s}", comma(i),
                    quoted(report, file->name), file->generated ? "true" : "false",
                    quoted(report, file->source.text));
    }
    text_add(json, "]}");
}

void write_page(Report *report, Text *out) {
    Text json = {.arena = out->arena};
    write_data(report, &json);
    web_page_write(&(WebPage){markup, script, sizeof markup, sizeof script, "profile"}, json, out);
}
