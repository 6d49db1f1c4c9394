#include "compiler/driver/reduce/symptom.h"

#include "compiler/driver/activity.h"
#include "compiler/driver/cli/command_line.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/files/toolchain.h"
#include "runtime/host.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REDUCING_TIMEOUT 10.0
/* An edit may make a loop endless. Without --timeout, it is given this many times the usual. */
#define PATIENCE 10
#define LEAST_TIMEOUT 2.0

enum { SIGNATURE_LETTERS = 48 };

/* What tells one crash from another: the pass, and the first words, but for places and IR. */
static const char *crash_signature(Arena *arena, const char *messages) {
    Text signature = {.arena = arena};
    const char *cause = first_cause(arena, messages), *fault = strstr(messages, OWN_FAULT);
    for (const char *place; (place = strstr(cause, ".tl:"));) cause = place + strlen(".tl:");
    for (; *cause && !strchr("(%", *cause) && signature.length < SIGNATURE_LETTERS; cause++)
        if (isalpha((unsigned char)*cause)) text_append(&signature, cause, 1);
    if (fault) text_append(&signature, fault, strcspn(fault, "\n"));
    return text_string(&signature);
}

static const char *signature_of(Arena *arena, const Finding *finding) {
    const char *detail = "";
    if (finding->kind == FINDING_CRASH) detail = crash_signature(arena, finding->message);
    if (finding->kind == FINDING_MISMATCH && starts_with(finding->message, "the call "))
        detail = arena_copy(arena, finding->message, strcspn(finding->message, "\n"));
    return arena_format(arena, "%d %d %s", finding->kind, finding->step, detail);
}

/* A diagnostic quotes the source, where the text might stand too. */
static bool says(const char *messages, const char *wanted) {
    for (const char *found = messages; (found = strstr(found, wanted)); found++) {
        const char *line = found;
        while (line > messages && line[-1] != '\n') line--;
        if (*line != ' ' || strncmp(line + strspn(line, " 0123456789"), "| ", 2) != 0) return true;
    }
    return false;
}

static bool is_wanted(Arena *arena, const Symptom *s, const Finding *finding) {
    if (s->message) return finding->kind != FINDING_NONE && says(finding->message, s->message);
    return is_fault(finding) &&
           (!s->signature || !strcmp(s->signature, signature_of(arena, finding)));
}

Strings symptom_command(Arena *arena, const Symptom *symptom, const char *path) {
    Strings words = {0};
    bool is_placed = false;
    for (size_t i = 0; i < symptom->command.count; i++) {
        const char *rest = symptom->command.items[i];
        Text word = {.arena = arena};
        for (const char *hole; (hole = strstr(rest, "{}")); rest = hole + 2) {
            text_format(&word, "%.*s%s", (int)(hole - rest), rest, path);
            is_placed = true;
        }
        text_add(&word, rest);
        LIST_PUSH(arena, &words, text_string(&word));
    }
    if (!is_placed) LIST_PUSH(arena, &words, path);
    return words;
}

static bool command_in_child(Driver *d, void *state) {
    const Symptom *s = state;
    Strings words = symptom_command(d->arena, s, s->path);
    LIST_PUSH(d->arena, &words, NULL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    trial_allow(s->timeout);
    pid_t child;
    int outcome = 0;
    int cause =
        posix_spawnp(&child, words.items[0], NULL, NULL, (char *const *)words.items, environ);
    if (cause) return FAIL(d, file_loc(d, words.items[0]), "cannot run: %s", strerror(cause));
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR) continue;
    trial_send(&outcome, sizeof outcome);
    return true;
}

/* A finding of a mismatch stands for a command that says yes. */
static bool run_command(Driver *d, Arena *arena, Symptom *s, Finding *finding) {
    Trial trial;
    int outcome = -1;
    double start = tl_clock();
    if (!trial_run(d, arena, command_in_child, s, &trial)) return false;
    if (trial.ending == TRIAL_FAILED) return fputs(trial.messages, stderr), false;
    trial_take(&trial, &outcome, sizeof outcome);
    *finding = (Finding){trial.ending == TRIAL_INTERRUPTED ? FINDING_INTERRUPTED
                         : s->message || outcome == 0      ? FINDING_MISMATCH
                                                           : FINDING_NONE,
                         .message = trial.messages, .seconds = tl_clock() - start};
    return true;
}

bool specimen_place(Driver *d, const Symptom *symptom, const Specimen *specimen, Options *options) {
    *options = specimen->options;
    options->files = (Strings){0};
    LIST_PUSH(d->arena, &options->files, symptom->path);
    tl_os_part text = {specimen->text, strlen(specimen->text)};
    return runtime_ok(d, tl_os_write(symptom->path, 1, &text));
}

static Finding copy_of(Arena *arena, Finding finding) {
    GivenSizes sizes = finding.at.sizes;
    finding.message = arena_format(arena, "%s", finding.message);
    if (finding.entry) finding.entry = arena_format(arena, "%s", finding.entry);
    finding.at.sizes = (GivenSizes){0};
    for (size_t i = 0; i < sizes.count; i++)
        LIST_PUSH(
            arena, &finding.at.sizes,
            (GivenSize){arena_format(arena, "%s", sizes.items[i].name), sizes.items[i].value});
    return finding;
}

Showing symptom_try(Driver *d, Symptom *s, const Specimen *specimen) {
    Arena scratch = {0};
    Finding finding;
    Examination x = s->examination;
    x.only = &specimen->at;
    x.timeout = s->timeout;
    bool is_tried = specimen_place(d, s, specimen, &x.options) &&
                    (s->command.count ? run_command(d, &scratch, s, &finding)
                                      : examine(d, &scratch, &x, &finding));
    Showing showing = !is_tried                             ? SYMPTOM_UNTRIED
                      : finding.kind == FINDING_INTERRUPTED ? SYMPTOM_INTERRUPTED
                      : is_wanted(&scratch, s, &finding)    ? SYMPTOM_SHOWS
                                                            : SYMPTOM_GONE;
    if (showing == SYMPTOM_SHOWS) s->finding = copy_of(d->arena, finding);
    if (showing == SYMPTOM_SHOWS && finding.kind != FINDING_HANG && d->options.timeout == 0)
        s->timeout = fmin(s->timeout, fmax(LEAST_TIMEOUT, PATIENCE * finding.seconds));
    if (showing == SYMPTOM_GONE && !s->finding.kind)
        s->finding.message = arena_format(d->arena, "%s", finding.message);
    arena_free(&scratch);
    return showing;
}

/* Sizes that are too much for the interpreter can still show a crash. */
static bool examine_at_any_size(Driver *d, Examination *x, Finding *finding) {
    if (!examine(d, d->arena, x, finding)) return false;
    x->skips_interpreter = finding->kind == FINDING_SLOW_JUDGE;
    return !x->skips_interpreter || examine(d, d->arena, x, finding);
}

static bool report_nothing(Driver *d, const Symptom *s, const Finding *last, bool is_slow) {
    if (last->kind == FINDING_INTERRUPTED)
        return FAIL(d, (Loc){0}, "interrupted before anything was found");
    if (last->kind != FINDING_NONE) fputs(last->message, stderr);
    d->misused = last->is_misuse;
    if (s->message) return FAIL(d, (Loc){0}, "no message says '%s'", s->message);
    return FAIL(d, (Loc){0},
                "found no crash, mismatch or hang%s; to keep anything else, give --message or "
                "--command",
                is_slow ? ", though the interpreter ran out of time" : "");
}

static bool list_in_child(Driver *d, void *state) {
    Strings entries = {0};
    trial_allow(*(const double *)state);
    d->options.command = COMMAND_TEST; /* which keeps them all */
    if (!list_entries(d, &entries)) return false;
    for (size_t i = 0; i < entries.count; i++) trial_send_string(entries.items[i]);
    return true;
}

/* The front end may be what fails, and the examination then meets that. */
static bool list_entries_apart(Driver *d, double timeout, Strings *entries) {
    Trial trial;
    if (!trial_run(d, d->arena, list_in_child, &timeout, &trial)) return false;
    for (const char *name; (name = trial_take_string(&trial));) LIST_PUSH(d->arena, entries, name);
    if (!entries->count) LIST_PUSH(d->arena, entries, d->options.entry);
    return true;
}

static bool find_by_examining(Driver *d, Symptom *s, Specimen *specimen) {
    Strings entries = {0};
    if (!list_entries_apart(d, s->timeout, &entries)) return false;
    Examinations all = examinations_for(d, entries);
    Finding finding = {0}, telling = {0};
    bool is_slow = false;
    for (size_t i = 0; i < all.count && finding.kind != FINDING_INTERRUPTED; i++) {
        Examination *x = &all.items[i];
        x->timeout = s->timeout;
        if (!examine_at_any_size(d, x, &finding)) return false;
        is_slow |= x->skips_interpreter;
        if (finding.kind != FINDING_UNSUPPORTED || d->options.names_target) telling = finding;
        if (!is_wanted(d->arena, s, &finding)) continue;
        s->examination = *x;
        s->finding = finding;
        s->signature = signature_of(d->arena, &finding);
        if (!s->message && finding.kind != FINDING_MISMATCH)
            s->examination.last_step = finding.step;
        specimen->options = options_to_repeat(&x->options, &(Finding){.entry = finding.entry});
        specimen->options.sizes = (GivenSizes){0};
        specimen->at = finding.at;
        specimen->at.has_small_integers = false; /* as `tlc test` would find out again */
        return true;
    }
    return report_nothing(d, s, &telling, is_slow);
}

bool symptom_find(Driver *d, const char *output, Symptom *s, Specimen *specimen) {
    const char *command = option_value(&d->options, "--command");
    const char *folder = write_temporaries(d, (OutputFiles){0});
    if (!folder) return false;
    *s = (Symptom){.message = option_value(&d->options, "--message"),
                   .path = path_join(d, folder, path_name(output)),
                   .timeout = d->options.timeout > 0 ? d->options.timeout : REDUCING_TIMEOUT};
    *specimen = (Specimen){.options = d->options};
    return command ? command_line_split(d, command, &s->command)
                   : find_by_examining(d, s, specimen);
}
