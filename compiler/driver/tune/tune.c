/* tune.c: tlc tune FILE [NAME=VALUE]... */
#include "compiler/driver/call/externs.h"
#include "compiler/driver/call/sizes.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/outputs.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/measure/units.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "compiler/driver/progress.h"
#include "compiler/driver/tune/candidate.h"
#include "compiler/driver/tune/search.h"
#include "compiler/driver/tune/tuning.h"
#include "runtime/host.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define USUAL_SECONDS 60.0
/* A candidate that takes this many times as long to try as the first one is given up. */
#define PATIENCE 20

typedef struct {
    Driver *d;
    Contest contest;
    Progress progress;
    double deadline;
    double usual_seconds;   /* that trying the untuned program took */
    double closing_seconds; /* kept for the last race */
    Candidate untuned, best;
    double ratio; /* of the best to the untuned */
    size_t tried, faulty;
    bool has_failed;
} Tuner;

static bool is_timed(const Tuner *t) { return t->d->options.target != TARGET_TENSIX; }

static const char *cost_in_words(const Tuner *t, double cost) {
    Arena *arena = t->d->arena;
    return is_timed(t) ? in_units(arena, cost, "s")
                       : arena_format(arena, "%s cycles", with_commas(arena, (int64_t)cost));
}

static void show(Tuner *t, const Candidate *c, const char *change) {
    Arena *arena = t->d->arena;
    const char *why = first_cause(arena, c->messages);
    switch (c->fate) {
    case CANDIDATE_MEASURED:
        progress_show(&t->progress, c->wins, "%s: %s, %+.1f%%%s", change, cost_in_words(t, c->cost),
                      100 * (c->ratio - 1), c->wins ? ", the best so far" : "");
        break;
    case CANDIDATE_REFUSED: progress_show(&t->progress, false, "%s: %s", change, why); break;
    case CANDIDATE_WRONG:
        progress_show(&t->progress, true, "%s: left out, since %s", change, why);
        break;
    case CANDIDATE_CRASHED:
        progress_show(&t->progress, true, "%s: left out, for a fault in tlc: %s", change, why);
        break;
    case CANDIDATE_TIMED_OUT: progress_show(&t->progress, false, "%s: out of time", change); break;
    case CANDIDATE_REPEATED:
    case CANDIDATE_INTERRUPTED: break;
    }
}

static Ruling judge(Search *search, Answers answers, const char *change) {
    Tuner *t = search->state;
    double start = tl_clock(), left = t->deadline - t->closing_seconds - start;
    Candidate c;
    if (left <= 0) return RULING_STOP;
    t->has_failed =
        !candidate_try(t->d, &t->contest, answers, fmin(left, PATIENCE * t->usual_seconds), &c);
    if (t->has_failed || c.fate == CANDIDATE_INTERRUPTED) return RULING_STOP;
    if (c.fate == CANDIDATE_REPEATED) return RULING_KNOWN;
    show(t, &c, change);
    t->tried += c.fate != CANDIDATE_TIMED_OUT;
    t->faulty += c.fate == CANDIDATE_WRONG || c.fate == CANDIDATE_CRASHED;
    if (c.fate != CANDIDATE_MEASURED || !c.wins) return RULING_WORSE;
    t->best = c;
    t->ratio *= c.ratio;
    search->best = c.answers;
    search->questions = c.questions;
    t->has_failed = !contest_set_rival(t->d, &t->contest, &c);
    if (is_timed(t)) t->closing_seconds = 1.5 * (tl_clock() - start);
    return t->has_failed ? RULING_STOP : RULING_BETTER;
}

static bool try_untuned(Tuner *t) {
    Driver *d = t->d;
    double start = tl_clock();
    if (!candidate_try(d, &t->contest, (Answers){0}, 0, &t->untuned)) return false;
    if (t->untuned.fate == CANDIDATE_INTERRUPTED)
        return FAIL(d, (Loc){0}, "interrupted before anything was measured");
    if (t->untuned.fate != CANDIDATE_MEASURED) {
        d->is_at_fault = strstr(t->untuned.messages, "tlc: internal error");
        fputs(t->untuned.messages, stderr);
        return false;
    }
    t->usual_seconds = tl_clock() - start;
    t->best = t->untuned;
    t->ratio = 1;
    progress_show(&t->progress, true, "untuned: %s; %zu choice%s to make",
                  cost_in_words(t, t->untuned.cost), t->untuned.questions.count,
                  t->untuned.questions.count == 1 ? "" : "s");
    return contest_set_rival(d, &t->contest, &t->untuned);
}

/* Of many candidates, some win by luck. A race of its own says what the last of them is worth. */
static bool confirm(Tuner *t) {
    if (!is_timed(t) || !t->best.answers.count || trials_were_interrupted()) return true;
    Candidate again;
    t->contest.seen = (NameMap){0};
    if (!contest_set_rival(t->d, &t->contest, &t->untuned) ||
        !candidate_try(t->d, &t->contest, t->best.answers, PATIENCE * t->usual_seconds, &again))
        return false;
    if (again.fate == CANDIDATE_INTERRUPTED || again.fate == CANDIDATE_TIMED_OUT) return true;
    bool holds = again.fate == CANDIDATE_MEASURED && again.ratio < 0.99;
    if (!holds) progress_show(&t->progress, true, "the gain did not show a second time");
    t->best = holds ? again : t->untuned;
    t->ratio = holds ? again.ratio : 1;
    return true;
}

static const char *outcome_in_words(const Tuner *t) {
    Arena *arena = t->d->arena;
    const char *cost = cost_in_words(t, t->best.cost);
    tl_set_threads(t->d->options.threads);
    cost = is_timed(t)
               ? arena_format(arena, "%s on %s", cost, threads_in_words(arena, tl_threads()))
               : arena_format(arena, "an estimated %s", cost);
    if (!t->best.answers.count) return arena_format(arena, "%s; nothing beat the defaults", cost);
    return arena_format(arena, "%s, %.2f times as quick as untuned", cost, 1 / t->ratio);
}

static bool read_earlier(Driver *d, const char *path, Tunings *tunings) {
    if (!holds_data(path) || tunings_read(d, path, tunings)) return true;
    diag_note(&d->cx->diagnostics, (Loc){0},
              "'tlc tune' adds to '%s', and will not replace it; remove it, or change -o", path);
    return false;
}

static bool supersedes(const Tuning *tuning, const Tuning *earlier) {
    if (strcmp(tuning->entry, earlier->entry) != 0 || strcmp(tuning->target, earlier->target) != 0)
        return false;
    return tuning->fingerprint != earlier->fingerprint ||
           (tuning->given.count == earlier->given.count &&
            tunings_agreement(tuning, earlier) == (int)tuning->given.count);
}

/* The file is read again, since another search may have added to it meanwhile. */
static bool write_tuning(Tuner *t, const char *path) {
    Driver *d = t->d;
    const Program *program = &t->contest.program;
    sizes_note_all(d, program->root->args[0], &t->contest.call);
    Tuning tuning = tuning_describe(d, program, program->root->args[0]);
    tuning.answers = t->best.answers;
    tuning_spell(d, &tuning, outcome_in_words(t));
    Tunings earlier = {0}, all = {0};
    bool is_placed = false;
    if (!read_earlier(d, path, &earlier)) return false;
    for (size_t i = 0; i < earlier.count; i++) {
        bool is_replaced = supersedes(&tuning, &earlier.items[i]);
        if (!is_replaced || !is_placed)
            LIST_PUSH(d->arena, &all, is_replaced ? tuning : earlier.items[i]);
        is_placed |= is_replaced;
    }
    if (!is_placed) LIST_PUSH(d->arena, &all, tuning);
    LIST_PUSH(d->arena, &d->outputs.files, (OutputFile){path, tunings_text(d, all)});
    return true;
}

static void write_outcome(Tuner *t, bool is_complete, const char *path, Text *out) {
    text_format(out, "%s on %s: %s\n", t->contest.call.signature.name,
                target_name(t->d->options.target), outcome_in_words(t));
    for (size_t i = 0; i < t->best.answers.count; i++) {
        const Answer *answer = &t->best.answers.items[i];
        text_format(out, "  %s %" PRId64 " at %s\n", answer->key.name, answer->value,
                    answer->key.place);
    }
    text_format(out, "Tried %zu candidate%s%s", t->tried, t->tried == 1 ? "" : "s",
                trials_were_interrupted() ? " before the interrupt"
                : is_complete             ? ", and no step from the best is left"
                                          : " before --budget ran out");
    if (t->faulty) text_format(out, "; %zu gave other results or crashed", t->faulty);
    text_format(out, ".\nWrote %s, which --tuning replays.\n", path);
}

static bool tune(Tuner *t, const char *path) {
    Driver *d = t->d;
    Contest *contest = &t->contest;
    Node *function = contest->program.root->args[0];
    if (!contest->program.syntax)
        return FAIL_USAGE(d, "'tlc tune' takes source, and '%s' is IR", d->options.files.items[0]);
    if (!outputs_can_write(d, path) || !read_earlier(d, path, &(Tunings){0}) ||
        !call_prepare(d, &contest->call, function) ||
        (is_timed(t) && !externs_load(d, contest->program.root)))
        return false;
    contest->leeway = leeway_for(d, function, d->options.target);
    trials_catch_interrupts();
    if (!try_untuned(t)) return false;
    Search search = {d->arena, judge, t, .questions = t->untuned.questions};
    bool is_complete = search_run(&search) && tl_clock() < t->deadline;
    if (t->has_failed || !confirm(t)) return false;
    write_outcome(t, is_complete, path, &d->outputs.printed);
    return write_tuning(t, path);
}

bool command_tune(Driver *d) {
    const Options *o = &d->options;
    double budget = o->budget > 0 ? o->budget : USUAL_SECONDS;
    Tuner t = {.d = d, .progress = progress_start(budget), .deadline = tl_clock() + budget};
    Program *program = pipeline_load(d);
    if (!program) return false;
    t.contest.program = *program;
    bool is_tuned =
        tune(&t, o->output ? o->output : path_with_suffix(d, o->files.items[0], ".tuning"));
    progress_end(&t.progress);
    contest_close(&t.contest);
    return is_tuned;
}
