#include "compiler/driver/test/subject.h"

#include "compiler/driver/call/sizes.h"
#include "compiler/driver/pipeline/pipeline.h"
#include "compiler/driver/test/cases.h"
#include "compiler/ir/function.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { NUDGES = 6 };

Subject subject_interpreted(Driver *d, Node *function) {
    return (Subject){function_signature(d->cx, function), function, .is_interpreted = true};
}

bool subject_open(Driver *d, Program program, const Call *fixing, const char *last, Subject *s) {
    Target target = d->options.target;
    *s = subject_interpreted(d, program.root->args[0]);
    if (fixing && target != TARGET_TENSIX) {
        Node *fixed = sizes_fix(d, s->function, fixing);
        if (!fixed) return false;
        program.root = IR(d->cx, OP_MODULE, fixed);
    }
    d->options.after = last;
    bool is_lowered = lower_for_call(d, &program, fixing);
    d->options.after = NULL;
    s->function = program.root->args[0];
    s->is_interpreted = last || target == TARGET_REF;
    return is_lowered && (s->is_interpreted || target == TARGET_TENSIX ||
                          native_load(d, program.root, &s->native));
}

void subject_close(Subject *s) { native_unload(&s->native); }

/* The length of the float that `text` starts with, or 0. Whole numbers are text. */
static size_t float_length(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    size_t length = (size_t)(end - text);
    return length && !isalnum((unsigned char)*end) && strspn(text, "+-0123456789") < length ? length
                                                                                            : 0;
}

/* Floats may be off in their last digits, and the columns of a tensor with them. */
static Results take_apart(Arena *arena, const char *text) {
    LIST(double) floats = {0};
    Text rest = {.arena = arena};
    for (const char *c = text; *c;) {
        double value;
        bool starts_word = !isspace((unsigned char)*c) && (c == text || !isalnum((uint8_t)c[-1]));
        size_t length = starts_word ? float_length(c, &value) : 0;
        bool is_padding =
            *c == ' ' && (c == text || strchr(" [", c[-1]) || c[strspn(c, " ")] == ']');
        if (length) LIST_PUSH(arena, &floats, value);
        if (!is_padding) text_append(&rest, length ? "#" : c, 1);
        c += length ? length : 1;
    }
    Results parts = {0};
    int64_t count = (int64_t)floats.count;
    LIST_PUSH(arena, &parts,
              (Result){"the printed text", TYPE_STRING, .count = 1, .data = text_string(&rest)});
    LIST_PUSH(arena, &parts,
              (Result){"the printed floats", TYPE_F64, 1, {count}, count, floats.items});
    return parts;
}

static bool copy_arguments(Driver *d, tl_signature signature, const Call *given, Call *call) {
    Call view = {signature,
                 .tensors = arena_array(d->arena, (size_t)signature.count, sizeof(tl_tensor))};
    for (int32_t i = 0; i < signature.count && signature.parameters[i].role != TL_RESULT; i++)
        view.tensors[i] = given->tensors[i];
    return call_copy(d, &view, call);
}

Outcome subject_call(Driver *d, const Subject *s, const Call *given) {
    Call call = {0};
    trial_printed(d);
    trial_said(d);
    bool ran =
        copy_arguments(d, s->signature, given, &call) &&
        (s->is_interpreted ? interpret_call(d, s->function, &call)
         : s->native.entry ? native_call(d, &s->native, &call)
                           : emit_for_simulator(d, s->function, &call) && simulate(d, &call));
    if (!ran) return (Outcome){.error = trial_said(d)};
    Outcome outcome = {.results = results_of(d, &call)};
    if (!call.emitted) outcome.printed = take_apart(d->arena, trial_printed(d));
    return outcome;
}

static Results all_of(Arena *arena, const Outcome *outcome, bool with_printed) {
    Results all = {0};
    for (size_t i = 0; i < outcome->results.count; i++)
        LIST_PUSH(arena, &all, outcome->results.items[i]);
    for (size_t i = 0; with_printed && i < outcome->printed.count; i++)
        LIST_PUSH(arena, &all, outcome->printed.items[i]);
    return all;
}

/* Learns how far rounding alone can move each element. */
static void interpret_nudged(Driver *d, Judge *judge) {
    Subject interpreter = subject_interpreted(d, judge->function);
    Results *nudged = arena_array(d->arena, NUDGES, sizeof *nudged);
    judge->leeway.nudged = nudged;
    for (uint64_t turn = 0; turn < NUDGES; turn++) {
        Call call = {0};
        if (!copy_arguments(d, interpreter.signature, judge->given, &call)) return;
        call_nudge(&call, turn);
        Outcome outcome = subject_call(d, &interpreter, &call);
        if (!outcome.error) nudged[judge->leeway.nudged_count++] = all_of(d->arena, &outcome, true);
        call_release(&call);
    }
}

const char *judge_outcome(Driver *d, Judge *judge, const Outcome *outcome) {
    if (judge->expected.error && outcome->error) return NULL;
    if (judge->expected.error)
        return arena_format(d->arena, "the call succeeds, but the interpreter says\n%s",
                            judge->expected.error);
    if (outcome->error) return arena_format(d->arena, "the call fails\n%s", outcome->error);
    bool prints = outcome->printed.count && judge->expected.printed.count;
    Results actual = all_of(d->arena, outcome, prints);
    Results expected = all_of(d->arena, &judge->expected, prints);
    const char *name = judge->function ? "the interpreter gives" : "the file has";
    const char *difference = results_difference(d->arena, actual, expected, name, &judge->leeway);
    if (!difference || !judge->function || judge->leeway.is_exactly_that || judge->leeway.nudged)
        return difference;
    interpret_nudged(d, judge);
    return results_difference(d->arena, actual, expected, name, &judge->leeway);
}
