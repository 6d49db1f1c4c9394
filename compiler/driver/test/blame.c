/* The pass is the first after which the interpreter no longer gives what it gave for the source.
 * The trial sends the whole of its answer each time that it learns more. */
#include "compiler/driver/test/blame.h"

#include "compiler/driver/call/sizes.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "compiler/driver/test/descent.h"
#include "compiler/ir/verify.h"

#include <string.h>

typedef struct {
    Driver *d;
    const Examination *examination;
    const Case *at;
    Program program;
    Call call;
    Leeway leeway;
    const char *pass; /* null if the interpreter sees no fault after any */
    const char *about_pass;
} Inquiry;

static const Call *fixing(const Inquiry *q) { return q->at->is_fixed ? &q->call : NULL; }

static void find_pass(Inquiry *q, Judge *judge) {
    Driver *d = q->d;
    Text names = {.arena = d->arena};
    pipeline_list_passes(d, &names);
    Program program = q->program;
    Node *function = program.root->args[0];
    if (fixing(q)) program.root = IR(d->cx, OP_MODULE, sizes_fix(d, function, &q->call));
    const char *sound = program.after;
    char *rest = strstr(names.data, arena_format(d->arena, "\n%s\n", sound)) + strlen(sound) + 2;
    for (char *name; *(name = strsep(&rest, "\n")) && !q->pass;) {
        trial_allow(q->examination->timeout);
        d->options.after = name;
        if (!pipeline_lower(d, &program) || program.level > LEVEL_MACHINE) break;
        Subject subject = subject_interpreted(d, function);
        subject.function = program.root->args[0];
        Outcome outcome = subject_call(d, &subject, &q->call);
        if (judge_outcome(d, judge, &outcome)) q->pass = name;
        sound = q->pass ? sound : name;
    }
    d->options.after = NULL;
    Target target = d->options.target;
    q->about_pass =
        q->pass
            ? arena_format(d->arena, "values first part in the pass '%s'\n", q->pass)
            : arena_format(d->arena, "values part after the last pass %s'%s': in %s\n",
                           target == TARGET_TENSIX ? "that can be interpreted, " : "", sound,
                           target == TARGET_TENSIX ? "a later one, or in the kernels' arithmetic"
                           : target == TARGET_C    ? "the C that tlc wrote, or its compiler"
                                                   : "tlc's LLVM IR, or LLVM");
}

static bool differs(void *state, Node *probe) {
    Inquiry *q = state;
    Driver *d = q->d;
    Program program = q->program;
    program.root = IR(d->cx, OP_MODULE, probe);
    if (ir_verify(d->cx, program.root, program.level)) return false;
    trial_allow(q->examination->timeout);
    Judge judge = judge_by_interpreter(d, probe, q->at, &q->call);
    judge.leeway.tolerance = q->leeway.tolerance;
    judge.expected.printed.count = 0;
    Subject subject = {0};
    Outcome outcome = {.error = ""};
    if (!judge.expected.error && subject_open(d, program, fixing(q), q->pass, &subject))
        outcome = subject_call(d, &subject, &q->call);
    subject_close(&subject);
    return !outcome.error && judge_outcome(d, &judge, &outcome);
}

static void note_place(void *state, Loc loc) {
    const Inquiry *q = state;
    Diagnostics quoted = {.arena = q->d->arena};
    Text text = {.arena = q->d->arena};
    diag_note(&quoted, loc, "this is the first value to differ");
    text_add(&text, q->about_pass);
    diag_render(&quoted, &text);
    trial_send_string(text_string(&text));
}

static bool blame_in_child(Driver *d, void *state) {
    Inquiry *q = state;
    trial_allow(q->examination->timeout);
    Program *program = examination_load(d, q->examination);
    if (!program || program->level != LEVEL_CHECKED) return false;
    q->program = *program;
    Node *function = program->root->args[0];
    if (!case_prepare(d, function, q->at, &q->call)) return false;
    Judge judge = judge_by_interpreter(d, function, q->at, &q->call);
    if (judge.expected.error) return false;
    q->leeway = judge.leeway;
    find_pass(q, &judge);
    trial_send_string(q->about_pass);
    descend(&(Descent){d->cx, function, differs, note_place, q});
    return true;
}

const char *blame(Driver *d, const Examination *examination, const Finding *finding) {
    Trial trial;
    Inquiry inquiry = {d, examination, .at = &finding->at};
    if (!trial_run(d, d->arena, blame_in_child, &inquiry, &trial)) return NULL;
    const char *answer = "";
    for (const char *later; (later = trial_take_string(&trial));) answer = later;
    return answer;
}
