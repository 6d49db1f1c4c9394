#include "compiler/driver/tune/candidate.h"

#include "compiler/driver/measure/timer.h"
#include "runtime/host.h"
#include "runtime/tensor.h"

#include <inttypes.h>
#include <string.h>

/* A race is a number of rounds, each of which times both and gives their ratio. */
enum { FEWEST_ROUNDS = 3, ROUNDS_TO_WIN = 9, MOST_ROUNDS = 201 };
#define RACE_SECONDS 0.3
#define LEAST_GAIN 0.02
#define HOPELESS_RATIO 1.25

typedef struct {
    Contest *contest;
    Answers answers;
    double seconds;
} Request;

static void send_choices(const Choices *choices) {
    trial_send(&choices->questions.count, sizeof choices->questions.count);
    for (size_t i = 0; i < choices->questions.count; i++) {
        const Question *question = &choices->questions.items[i];
        trial_send(question, sizeof *question);
        trial_send_string(question->key.place);
        trial_send_string(question->key.name);
    }
    for (size_t i = 0; i < choices->answers.count; i++)
        trial_send(&choices->answers.items[i].is_used, sizeof(bool));
}

static void take_choices(Trial *trial, const Request *request, Candidate *c) {
    Arena *arena = trial->reply.arena;
    size_t count = 0;
    trial_take(trial, &count, sizeof count);
    for (Question question;
         c->questions.count < count && trial_take(trial, &question, sizeof question);) {
        question.key.entry = request->contest->call.signature.name;
        question.key.place = trial_take_string(trial);
        question.key.name = trial_take_string(trial);
        question.loc.source = NULL; /* it may be the other process's own */
        LIST_PUSH(arena, &c->questions, question);
    }
    bool *is_used = arena_array(arena, request->answers.count, sizeof *is_used);
    trial_take(trial, is_used, request->answers.count * sizeof *is_used);
    for (size_t i = 0; i < c->questions.count; i++) {
        for (size_t j = 0; j < request->answers.count; j++) {
            Answer answer = request->answers.items[j];
            if (is_used[j] && same_choice(answer.key, c->questions.items[i].key) &&
                answer.value != c->questions.items[i].usual)
                LIST_PUSH(arena, &c->answers, answer);
        }
    }
}

static void check_results(Driver *d, Contest *contest, const Call *call, Candidate *c) {
    if (!contest->has_expected) {
        contest->expected = results_of(d, call);
        return;
    }
    c->messages = results_difference(d->arena, results_of(d, call), contest->expected,
                                     "the untuned program gives", &contest->leeway);
    if (c->messages) c->fate = CANDIDATE_WRONG;
}

static bool race(Timer *timer, PackedEntry *own, PackedEntry *rival, Candidate *c) {
    Arena *arena = timer->d->arena;
    Samples times = {0}, ratios = {0};
    for (double start = tl_clock(); ratios.count < MOST_ROUNDS;) {
        /* Whichever goes second finds the caches as the other left them, so they take turns. */
        double seconds[2];
        size_t first = ratios.count % 2;
        PackedEntry *entries[] = {own, rival};
        if (!timer_sample(timer, entries[first], &seconds[first]) ||
            !timer_sample(timer, entries[!first], &seconds[!first]))
            return false;
        LIST_PUSH(arena, &times, seconds[0]);
        LIST_PUSH(arena, &ratios, seconds[0] / seconds[1]);
        if (ratios.count >= FEWEST_ROUNDS && samples_quantile(ratios, 0) > HOPELESS_RATIO) break;
        if (ratios.count >= ROUNDS_TO_WIN &&
            (samples_quantile(ratios, 0.25) > 1 || tl_clock() - start > RACE_SECONDS))
            break;
    }
    c->cost = samples_quantile(times, 0.5);
    c->ratio = samples_quantile(ratios, 0.5);
    c->wins = c->ratio < 1 - LEAST_GAIN && samples_quantile(ratios, 0.8) < 1;
    return true;
}

/* An element that the code fails to write must not be right by chance. */
static void spoil_results(const Call *call) {
    for (int32_t i = 0; i < call->signature.count; i++)
        if (call->signature.parameters[i].role == TL_RESULT && call->tensors[i].ndim)
            memset(call->tensors[i].data, 0xff, (size_t)tl_tensor_bytes(&call->tensors[i]));
}

/* The process ends soon, and with it all that these hold. */
static bool measure_on_cpu(Driver *d, Contest *contest, Candidate *c) {
    Native native;
    Timer *timer = arena_alloc(d->arena, sizeof *timer);
    if (!native_load(d, contest->program.root, &native) ||
        !timer_open(timer, d, &contest->call, native.entry))
        return false;
    spoil_results(&timer->call);
    if (!timer_sample(timer, native.entry, &c->cost)) return false;
    check_results(d, contest, &timer->call, c);
    if (c->fate == CANDIDATE_WRONG) return true;
    if (contest->has_expected) return race(timer, native.entry, contest->rival.entry, c);
    Samples samples = {0};
    bool works = timer_sample_for(timer, native.entry, RACE_SECONDS / 3, &samples);
    c->cost = samples_quantile(samples, 0.5);
    contest->expected = results_of(d, &timer->call);
    return works;
}

/* The estimate skips the arithmetic, which is then done for a candidate that would be kept. */
static bool measure_on_tensix(Driver *d, Contest *contest, Candidate *c) {
    Call *call = &contest->call;
    if (!emit_for_simulator(d, contest->program.root->args[0], call) || !simulate_cycles(d, call))
        return false;
    c->cost = (double)call->stats.cycles;
    c->ratio = contest->has_expected ? c->cost / contest->rival_cost : 1;
    c->wins = c->ratio < 1;
    if (contest->has_expected && !c->wins) return true;
    if (!simulate(d, call)) return false;
    check_results(d, contest, call, c);
    return true;
}

static bool try_in_child(Driver *d, void *state) {
    const Request *request = state;
    Contest *contest = request->contest;
    trial_allow(request->seconds);
    d->cx->choices->answers = request->answers;
    if (!lower_for_call(d, &contest->program, &contest->call)) return false;
    send_choices(d->cx->choices);
    Text code = {.arena = d->arena};
    sx_print(d->cx, &contest->program, &code);
    const char *hash = arena_format(d->arena, "%" PRIx64, name_hash(text_string(&code)));
    Candidate c = {.fate =
                       names_get(&contest->seen, hash) ? CANDIDATE_REPEATED : CANDIDATE_MEASURED};
    if (c.fate == CANDIDATE_MEASURED &&
        !(d->options.target == TARGET_TENSIX ? measure_on_tensix : measure_on_cpu)(d, contest, &c))
        return false;
    trial_send(&c, sizeof c);
    trial_send_string(hash);
    trial_send_string(c.messages ? c.messages : "");
    trial_send_string(c.wins || !contest->has_expected ? text_string(&code) : "");
    if (!contest->has_expected) results_send(contest->expected);
    return true;
}

bool candidate_try(Driver *d, Contest *contest, Answers answers, double seconds, Candidate *c) {
    static const Fate fates[] = {[TRIAL_FAILED] = CANDIDATE_REFUSED,
                                 [TRIAL_CRASHED] = CANDIDATE_CRASHED,
                                 [TRIAL_TIMED_OUT] = CANDIDATE_TIMED_OUT,
                                 [TRIAL_INTERRUPTED] = CANDIDATE_INTERRUPTED};
    Request request = {contest, answers, seconds};
    Trial trial;
    if (!trial_run(d, d->arena, try_in_child, &request, &trial)) return false;
    *c = (Candidate){.fate = fates[trial.ending], .messages = trial.messages};
    if (trial.ending != TRIAL_DONE) return true;

    Candidate choices = {0};
    take_choices(&trial, &request, &choices);
    trial_take(&trial, c, sizeof *c);
    c->answers = choices.answers;
    c->questions = choices.questions;
    names_put(d->arena, &contest->seen, trial_take_string(&trial), contest);
    c->messages = trial_take_string(&trial);
    c->code = trial_take_string(&trial);
    if (!contest->has_expected) contest->has_expected = results_take(&trial, &contest->expected);
    return true;
}

static void drop_rival(Contest *contest) {
    native_unload(&contest->rival);
    if (contest->rival_context) context_free(contest->rival_context);
    contest->rival_context = NULL;
}

/* Its IR gets a context of its own. Nodes left in the program's would change the order of terms,
 * and so make later candidates differ from what a build of them gives. */
bool contest_set_rival(Driver *d, Contest *contest, const Candidate *rival) {
    contest->rival_cost = rival->cost;
    if (d->options.target == TARGET_TENSIX) return true;
    drop_rival(contest);
    Context *cx = contest->rival_context = context_new();
    cx->linked = d->cx->linked;
    Driver apart = *d;
    apart.cx = cx;
    Program program;
    const Source *code = source_new(&cx->arena, "rival", rival->code, strlen(rival->code));
    bool is_loaded =
        sx_read(cx, code, &program) && native_load(&apart, program.root, &contest->rival);
    flush_diagnostics(&apart);
    return is_loaded;
}

void contest_close(Contest *contest) {
    drop_rival(contest);
    call_release(&contest->call);
}
