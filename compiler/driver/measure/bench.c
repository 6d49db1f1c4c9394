/* bench.c: tlc bench FILE [NAME=VALUE]... */
#include "compiler/driver/call/externs.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/outputs.h"
#include "compiler/driver/measure/roofline.h"
#include "compiler/driver/measure/timer.h"
#include "compiler/driver/measure/units.h"
#include "compiler/driver/pipeline/pipeline.h"

#include <inttypes.h>
#include <math.h>

#define USUAL_SECONDS 1.0
#define SHARE_FOR_A_ROOF 0.15

typedef struct {
    const char *entry;
    int64_t calls, scratch_bytes;
    double median, lower_quartile, upper_quartile, least;
    Work work;
    Roofline roofline;
} Figures;

static bool time_calls(Driver *d, Node *module, const Call *call, double seconds, Figures *f) {
    Native native = {0};
    Timer timer = {0};
    Samples samples = {0};
    bool works = native_load(d, module, &native) && timer_open(&timer, d, call, native.entry) &&
                 timer_sample_for(&timer, native.entry, seconds, &samples);
    f->entry = call->signature.name;
    f->calls = (int64_t)samples.count * timer.batch;
    f->scratch_bytes = tl_last_scratch_bytes();
    f->median = samples_quantile(samples, 0.5);
    f->lower_quartile = samples_quantile(samples, 0.25);
    f->upper_quartile = samples_quantile(samples, 0.75);
    f->least = samples_quantile(samples, 0);
    timer_close(&timer);
    native_unload(&native);
    return works;
}

static double bytes_of(const Figures *f) { return f->work.bytes_read + f->work.bytes_written; }

/* A vector holds half as many f64s. */
static double arithmetic_seconds(const Figures *f) {
    return f->work.flops > 0 ? (f->work.flops + f->work.wide_flops) / f->roofline.flops : 0;
}

static double memory_seconds(const Figures *f) {
    return bytes_of(f) > 0 ? bytes_of(f) / f->roofline.bytes : 0;
}

static double roofline_share(const Figures *f) {
    return fmax(arithmetic_seconds(f), memory_seconds(f)) / f->median;
}

static const char *bound_of(const Figures *f) {
    return arithmetic_seconds(f) > memory_seconds(f) ? "arithmetic" : "memory";
}

static void write_rate(const Figures *f, const char *label, double amount, const char *unit,
                       double roof_seconds, Text *out) {
    if (amount <= 0) return;
    double rate = amount / f->median / 1e9;
    text_format(out, "  %-12s%.*f G%s/s, of %.1f that this machine can do; %s%s a call\n", label,
                rate < 10 ? 2 : 1, rate, unit, amount / roof_seconds / 1e9,
                f->work.is_partial ? "at least " : "", in_units(out->arena, amount, unit));
}

static void write_summary(Driver *d, const Figures *f, Text *out) {
    Arena *arena = d->arena;
    text_format(out, "%s on %s, %s: %" PRId64 " calls\n", f->entry, target_name(d->options.target),
                threads_in_words(arena, tl_threads()), f->calls);
    text_format(out, "  %-12s%s\n", "median", in_units(arena, f->median, "s"));
    text_format(out, "  %-12s%.1f%%: the middle half from %s to %s, the quickest %s\n", "spread",
                100 * (f->upper_quartile - f->lower_quartile) / f->median,
                in_units(arena, f->lower_quartile, "s"), in_units(arena, f->upper_quartile, "s"),
                in_units(arena, f->least, "s"));
    write_rate(f, "arithmetic", f->work.flops, "FLOP", arithmetic_seconds(f), out);
    write_rate(f, "memory", bytes_of(f), "B", memory_seconds(f), out);
    if (roofline_share(f) > 0)
        text_format(out, "  %-12s%s%.0f%%, bound by %s\n", "roofline",
                    f->work.is_partial ? "at least " : "", 100 * roofline_share(f), bound_of(f));
    if (f->work.is_partial)
        text_add(out, "Work that depends on data, as a 'while' does, is not counted.\n");
    if (roofline_share(f) > 1.05)
        text_add(out,
                 "Above 100%, either the call leaves out work that its source spells, as under "
                 "a mask,\nor something else slowed the machine while its roofline was "
                 "measured.\n");
}

static bool write_stats(Driver *d, const Figures *f) {
    Text json = {.arena = d->arena};
    text_format(&json,
                "{\n  \"threads\": %d,\n  \"calls\": %" PRId64 ",\n  \"scratch_bytes\": %" PRId64,
                tl_threads(), f->calls, f->scratch_bytes);
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"median_seconds", f->median},
                   {"lower_quartile_seconds", f->lower_quartile},
                   {"upper_quartile_seconds", f->upper_quartile},
                   {"least_seconds", f->least},
                   {"flops", f->work.flops},
                   {"bytes", bytes_of(f)},
                   {"peak_flops_per_second", f->roofline.flops},
                   {"peak_bytes_per_second", f->roofline.bytes},
                   {"roofline_share", roofline_share(f)}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        text_format(&json, ",\n  \"%s\": %.15g", numbers[i].name, numbers[i].value);
    text_format(&json, ",\n  \"counts_are_partial\": %s\n}\n",
                f->work.is_partial ? "true" : "false");
    return outputs_add(d, d->options.stats, FILE_STATS, json);
}

static bool measure(Driver *d, Program *program, Call *call, Figures *f) {
    Node *source = program->root->args[0];
    double seconds = d->options.budget > 0 ? d->options.budget : USUAL_SECONDS;
    if (program->level > LEVEL_NORMAL)
        return FAIL(d, file_loc(d, d->options.files.items[0]),
                    "'tlc bench' cannot count the work of IR at the %s level; give it the source",
                    level_name(program->level));
    if (!call_prepare(d, call, source) || !externs_load(d, program->root) ||
        !pipeline_lower(d, program) || !time_calls(d, program->root, call, seconds, f))
        return false;
    f->work = work_of(d, source, call);
    Activities of_the_program = d->activities;
    d->activities.spells = (Spells){0};
    bool works = roofline_measure(d, &f->work, SHARE_FOR_A_ROOF * seconds, &f->roofline);
    d->activities = of_the_program;
    return works;
}

bool command_bench(Driver *d) {
    Program *program = pipeline_load(d);
    Call call = {0};
    Figures figures = {0};
    bool works = program && measure(d, program, &call, &figures);
    call_release(&call);
    if (works) write_summary(d, &figures, &d->outputs.printed);
    return works && (!d->options.stats || write_stats(d, &figures));
}
