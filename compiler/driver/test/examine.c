/* The trial sends its finding so far before each step, so the last that it sent tells where a crash
 * or a hang was. */
#include "compiler/driver/test/examine.h"

#include "compiler/driver/call/externs.h"
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "compiler/driver/test/expected.h"
#include "compiler/ir/rewrite.h"
#include "runtime/host.h"

#include <math.h>
#include <string.h>

/* For the interpreter. Made-up values may make a loop long, and such a case is left out. */
#define MADE_UP_SECONDS 5.0

typedef struct {
    Driver *d;
    const Examination *examination;
    Program program;
    Node *function;
    Finding finding;
    const char *refusal;   /* the target's first */
    const char *rejection; /* the program's first */
} Examiner;

static void send_finding(const Finding *finding) {
    trial_send(finding, sizeof *finding);
    trial_send_string(finding->entry ? finding->entry : "");
    trial_send_string(finding->message ? finding->message : "");
    for (size_t i = 0; i < finding->at.sizes.count; i++) {
        trial_send(&finding->at.sizes.items[i].value, sizeof(int64_t));
        trial_send_string(finding->at.sizes.items[i].name);
    }
}

static bool take_finding(Trial *trial, Finding *finding) {
    Finding f;
    if (!trial_take(trial, &f, sizeof f) || !(f.entry = trial_take_string(trial)) ||
        !(f.message = trial_take_string(trial)))
        return false;
    if (!*f.entry) f.entry = NULL;
    size_t count = f.at.sizes.count;
    f.at.sizes = (GivenSizes){0};
    for (GivenSize size; f.at.sizes.count < count;) {
        if (!trial_take(trial, &size.value, sizeof size.value) ||
            !(size.name = trial_take_string(trial)))
            return false;
        LIST_PUSH(trial->reply.arena, &f.at.sizes, size);
    }
    *finding = f;
    return true;
}

static void begin(Examiner *e, Step step) {
    trial_said(e->d);
    e->finding.step = step;
    send_finding(&e->finding);
    trial_allow(e->examination->timeout);
}

/* Always false, for the caller to stop on. */
static bool conclude(Examiner *e, FindingKind kind, const char *message) {
    e->finding.kind = kind;
    e->finding.message = message;
    e->finding.is_misuse = e->d->misused;
    return false;
}

/* A C compiler that is there, and rejects what tlc wrote, has met a fault of tlc's. */
static bool note_refusal(Examiner *e, const char *message) {
    if (strstr(message, ": error: failed with exit status"))
        return conclude(e, FINDING_CRASH, message);
    if (!e->refusal) e->refusal = message;
    return true;
}

typedef struct {
    bool has_mask, has_sum;
} Survey;

static bool survey(void *state, Node *node) {
    Survey *s = state;
    s->has_mask |= node->op == OP_SELECT || node->op == OP_BRANCH ||
                   (node->op == OP_CONSTANT && element_is_float(element_of(node)) &&
                    node->value.f == -INFINITY);
    s->has_sum |= node->op == OP_MATMUL || (node->op == OP_REDUCE && node->value.i == OP_ADD);
    return true;
}

Judge judge_by_interpreter(Driver *d, Node *function, const Case *c, const Call *given) {
    Subject interpreter = subject_interpreted(d, function);
    Judge judge = {function, given, subject_call(d, &interpreter, given),
                   leeway_for(d, function, d->options.target)};
    Survey s = {0};
    ir_walk(d->cx, function, survey, &s);
    judge.leeway.may_drop_nan = c->values == VALUES_NOT_FINITE && s.has_mask && s.has_sum;
    return judge;
}

/* False if the arguments cannot be made. Integers that the program rejects may be subscripts. */
static bool prepare(Examiner *e, Case *c, Call *call, Judge *judge) {
    Driver *d = e->d;
    const Examination *x = e->examination;
    *judge = (Judge){0};
    e->finding.at = *c;
    begin(e, STEP_INTERPRET);
    if (!c->is_as_given && !x->only) trial_allow_computing(MADE_UP_SECONDS);
    if (option_value(&d->options, "--expect"))
        return (call_prepare(d, call, e->function) && judge_by_file(d, e->function, call, judge)) ||
               conclude(e, FINDING_INVALID, trial_said(d));
    bool is_made = case_prepare(d, e->function, c, call);
    if (!is_made) judge->expected.error = trial_said(d);
    if (is_made && !x->skips_interpreter && x->last_step >= STEP_INTERPRET)
        *judge = judge_by_interpreter(d, e->function, c, call);
    if (!judge->expected.error || c->has_small_integers) return is_made;
    call_release(call);
    *call = (Call){0};
    c->has_small_integers = true;
    return prepare(e, c, call, judge);
}

/* False once there is a finding. */
static bool compare(Examiner *e, const Subject *subject, const Call *call, Judge *judge) {
    if (e->examination->last_step < STEP_CALL) return true;
    begin(e, STEP_CALL);
    Outcome outcome = subject_call(e->d, subject, call);
    if (outcome.error && (strstr(outcome.error, ": error: cannot run: ") ||
                          strstr(outcome.error, ": error: failed with exit status")))
        return note_refusal(e, outcome.error);
    if (e->examination->skips_interpreter) return true;
    begin(e, STEP_INTERPRET);
    const char *difference = judge_outcome(e->d, judge, &outcome);
    e->finding.step = STEP_CALL;
    if (difference) return conclude(e, FINDING_MISMATCH, difference);
    e->finding.passed += !outcome.error;
    return true;
}

/* `open` is null where the case has code of its own. */
static bool try_case(Examiner *e, Case c, const Subject *open) {
    if (e->examination->slow_cases >> c.number & 1) return true;
    Call call = {0};
    Judge judge;
    Subject fixed = {0};
    c.is_fixed = !open;
    e->finding.has_case = true;
    bool is_made = prepare(e, &c, &call, &judge), goes_on = !e->finding.kind;
    e->finding.rejected += judge.expected.error && (open || e->d->options.target == TARGET_TENSIX);
    if (!e->rejection) e->rejection = judge.expected.error;
    if (is_made && open) {
        goes_on = compare(e, open, &call, &judge);
    } else if (is_made && !judge.expected.error) {
        begin(e, STEP_COMPILE);
        goes_on = subject_open(e->d, e->program, &call, NULL, &fixed)
                      ? compare(e, &fixed, &call, &judge)
                      : note_refusal(e, trial_said(e->d));
    }
    subject_close(&fixed);
    call_release(&call);
    return goes_on;
}

static bool try_open(Examiner *e, Cases cases) {
    Subject open;
    begin(e, STEP_COMPILE);
    bool goes_on = subject_open(e->d, e->program, NULL, NULL, &open);
    if (!goes_on && note_refusal(e, trial_said(e->d))) conclude(e, FINDING_UNSUPPORTED, e->refusal);
    for (size_t i = 0; goes_on && e->examination->last_step > STEP_COMPILE && i < cases.count; i++)
        goes_on = try_case(e, cases.items[i], &open);
    subject_close(&open);
    return goes_on;
}

/* Each takes a compilation, which for C and C++ takes seconds. Tensix has no special values. */
static void try_fixed(Examiner *e, Cases cases) {
    Target target = e->d->options.target;
    size_t enough = e->finding.passed + (target == TARGET_CPU ? 6 : target == TARGET_C ? 1 : 3);
    for (size_t i = 0; i < cases.count && e->finding.passed < enough; i++) {
        if (target == TARGET_TENSIX && cases.items[i].values != VALUES_USUAL) continue;
        if (!try_case(e, cases.items[i], NULL)) return;
    }
}

Program *examination_load(Driver *d, const Examination *examination) {
    d->options = examination->options;
    d->options.command = COMMAND_REDUCE; /* which keeps one entry point */
    d->sources.count = 0;
    Program *program = pipeline_load(d);
    bool needs_externs =
        d->options.target != TARGET_TENSIX && examination->last_step > STEP_COMPILE;
    return program && (!needs_externs || externs_load(d, program->root)) ? program : NULL;
}

static bool list_cases(Examiner *e, Cases *cases) {
    Driver *d = e->d;
    if (e->examination->only) {
        LIST_PUSH(d->arena, cases, case_adapted(d, e->function, *e->examination->only));
        return true;
    }
    if (!cases_for(d, e->function, cases)) return false;
    if (option_value(&d->options, "--expect")) cases->count = 1;
    return true;
}

static void try_all(Examiner *e) {
    Driver *d = e->d;
    Target target = e->examination->options.target;
    const Case *only = e->examination->only;
    Cases cases = {0};
    Program *program = examination_load(d, e->examination);
    if (program) {
        e->program = *program;
        e->function = program->root->args[0];
        e->finding.entry = e->function->text;
    }
    if (!program || !list_cases(e, &cases)) {
        conclude(e, d->machine ? FINDING_INVALID : FINDING_UNSUPPORTED, trial_said(d));
        return;
    }
    if (e->examination->last_step == STEP_LOAD) return;
    bool opens = target != TARGET_TENSIX && !(only && only->is_fixed);
    bool fixes = !opens || (!only && target != TARGET_REF && cases.items[0].sizes.count);
    if ((!opens || try_open(e, cases)) && fixes) try_fixed(e, cases);
    if (e->finding.kind || e->finding.passed) return;
    if (e->refusal || (e->rejection && !only))
        conclude(e, e->refusal ? FINDING_UNSUPPORTED : FINDING_NO_CASE,
                 e->refusal ? e->refusal : e->rejection);
}

/* These cannot be run, so a crash is all that they can show. Nothing is committed. */
static void only_compile(Examiner *e) {
    Driver *d = e->d;
    d->options = e->examination->options;
    d->options.command = COMMAND_COMPILE;
    d->options.links.count = 0;
    d->options.output = d->options.emit ? NULL : "never-written.s";
    begin(e, STEP_COMPILE);
    if (!command_compile(d)) conclude(e, FINDING_INVALID, trial_said(d));
}

static bool examine_in_child(Driver *d, void *state) {
    Examiner e = {.d = d, .examination = state};
    const Options *options = &e.examination->options;
    d->activities.advice = NULL;
    begin(&e, STEP_LOAD);
    if (options->emit || options->triple)
        only_compile(&e);
    else
        try_all(&e);
    send_finding(&e.finding);
    return true;
}

static bool examine_once(Driver *d, Arena *arena, Examination *examination, Finding *finding) {
    Trial trial;
    double start = tl_clock();
    if (!trial_run(d, arena, examine_in_child, examination, &trial)) return false;
    *finding = (Finding){0};
    while (take_finding(&trial, finding)) continue;
    finding->seconds = tl_clock() - start;
    if (trial.ending == TRIAL_DONE) return true;
    finding->message = trial.messages;
    finding->kind = trial.ending == TRIAL_INTERRUPTED ? FINDING_INTERRUPTED
                    : trial.ending == TRIAL_FAILED    ? FINDING_INVALID
                    : trial.ending == TRIAL_CRASHED   ? FINDING_CRASH
                    : finding->step == STEP_INTERPRET ? FINDING_SLOW_JUDGE
                                                      : FINDING_HANG;
    return true;
}

bool examine(Driver *d, Arena *arena, const Examination *examination, Finding *finding) {
    Examination x = *examination;
    Finding first = {0};
    for (size_t too_slow = 0; examine_once(d, arena, &x, finding); too_slow++) {
        finding->too_slow = too_slow;
        if (!too_slow) first = *finding;
        if (too_slow && finding->kind == FINDING_NONE && !finding->passed) *finding = first;
        if (finding->kind != FINDING_SLOW_JUDGE || finding->at.is_as_given || x.only ||
            x.slow_cases >> finding->at.number & 1)
            return true;
        x.slow_cases |= (uint64_t)1 << finding->at.number;
    }
    return false;
}

Options options_to_repeat(const Options *options, const Finding *finding) {
    Options again = *options;
    if (finding->entry) again.entry = finding->entry;
    if (finding->has_case) again.sizes = finding->at.sizes;
    return again;
}
