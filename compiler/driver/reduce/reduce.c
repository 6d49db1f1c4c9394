/* reduce.c: tlc reduce FILE [NAME=VALUE]... */
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/outputs.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/pipeline/imports.h"
#include "compiler/driver/reduce/report.h"
#include "compiler/driver/reduce/shrink.h"
#include "runtime/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_SECONDS 300.0

static bool options_suit(Driver *d, const char *output) {
    const char *path = d->options.files.items[0];
    if (!has_suffix(path, ".tl"))
        return FAIL_USAGE(
            d, "'tlc reduce' takes source, and '%s' is IR; --emit tl may turn it into source",
            path);
    if (!has_suffix(output, ".tl"))
        return FAIL_USAGE(d, "'tlc reduce' writes a .tl file, not '%s'", output);
    return outputs_can_write(d, output) && outputs_may_replace(d, output, FILE_PRODUCT);
}

static bool report_absence(const Shrinker *s) {
    Driver *d = s->d;
    if (s->has_failed) return false;
    if (s->is_stopped) return FAIL(d, (Loc){0}, "interrupted before anything was found");
    if (!s->symptom.command.count)
        return FAIL(d, file_loc(d, d->options.files.items[0]),
                    "what shows on this file did not show again on a copy of it");
    fputs(s->symptom.finding.message, stderr);
    if (s->symptom.message)
        return FAIL(d, (Loc){0}, "--command does not say '%s' of the program", s->symptom.message);
    return FAIL(d, (Loc){0},
                "--command must exit with 0, within --timeout, for the program as it is");
}

static void announce(Shrinker *s) {
    const Symptom *symptom = &s->symptom;
    if (symptom->command.count || !is_fault(&symptom->finding)) return;
    const char *words = fault_in_words(s->d, &symptom->examination, &symptom->finding);
    progress_show(&s->progress, true, "%s: %.*s",
                  finding_subject(s->d, &symptom->examination, &symptom->finding),
                  (int)strcspn(words, "\n"), words);
}

static bool reduce(Shrinker *s, const Source *source, const char *output) {
    Driver *d = s->d;
    trials_catch_interrupts();
    if (!symptom_find(d, output, &s->symptom, &s->best)) return false;
    announce(s);
    if (!shrink(s, source)) return report_absence(s);
    Text report = {.arena = d->arena};
    if (s->has_failed || !write_report(d, &s->symptom, &s->best, output, &report)) return false;
    size_t lines = count_lines(s->best.text) - 1;
    text_format(
        &d->outputs.printed, "%s\nWrote %s: %zu line%s and the report, after %zu attempts%s.\n",
        s->best.text + strlen(SPECIMEN_HEADING), output, lines, lines == 1 ? "" : "s", s->tried,
        trials_were_interrupted() ? " and an interrupt"
        : s->is_stopped           ? ", when --budget ran out"
                                  : "");
    return outputs_add(d, output, FILE_PRODUCT, report);
}

bool command_reduce(Driver *d) {
    const Options *o = &d->options;
    const char *path = o->files.items[0];
    const char *output = o->output ? o->output : path_with_suffix(d, path, ".reduced.tl");
    const Source *source = options_suit(d, output) ? read_source(d, path) : NULL;
    if (!source) return false;
    double budget = o->budget > 0 ? o->budget : USUAL_SECONDS;
    Shrinker s = {.d = d, .progress = progress_start(budget), .deadline = tl_clock() + budget};
    bool is_reduced = reduce(&s, source, output);
    progress_end(&s.progress);
    return is_reduced;
}
