#include "compiler/ir/choices.h"

#include <inttypes.h>
#include <string.h>

int64_t candidate_after(Candidates candidates, int64_t value) {
    if (!candidates.is_ladder) return value + 1;
    int64_t units = value / candidates.least;
    bool is_power_of_two = !(units & (units - 1));
    return candidates.least * (units == 1 ? 2 : units + units / (is_power_of_two ? 2 : 3));
}

Candidates ladder_over(int64_t unit, int64_t most, const Node *size) {
    Candidates rungs = ladder(unit, most);
    if (size->op != OP_CONSTANT) return rungs;
    rungs.most = unit;
    while (rungs.most < size->value.i && candidate_after(rungs, rungs.most) <= most)
        rungs.most = candidate_after(rungs, rungs.most);
    return rungs;
}

static bool is_candidate(Candidates candidates, int64_t value) {
    if (value > candidates.most) return false;
    int64_t candidate = candidates.least;
    while (candidate < value) candidate = candidate_after(candidates, candidate);
    return candidate == value;
}

bool same_choice(ChoiceKey a, ChoiceKey b) {
    return !strcmp(a.place, b.place) && !strcmp(a.name, b.name) && !strcmp(a.entry, b.entry);
}

/* No folder is part of it, so that a tuning file moves with its sources. */
static ChoiceKey key_of(Context *cx, Loc loc, const char *name) {
    const Node *function = cx->choices->function;
    const char *place = arena_format(&cx->arena, "%u:%u", loc.line, loc.column);
    if (loc.source != function->loc.source) {
        const char *slash = strrchr(loc.source->path, '/');
        place = arena_format(&cx->arena, "%s:%s", slash ? slash + 1 : loc.source->path, place);
    }
    return (ChoiceKey){function->text, place, name};
}

/* The narrowest hint wins, as that of a loop does over that of its function. */
static HintedAnswer *hint_for(Choices *choices, Loc loc, const char *name) {
    HintedAnswer *best = NULL;
    for (size_t i = 0; i < choices->hints.count; i++) {
        HintedAnswer *hint = &choices->hints.items[i];
        if (hint->origin.source == loc.source && loc.line >= hint->first_line &&
            loc.line <= hint->last_line && !strcmp(hint->name, name) &&
            (!best || hint->first_line >= best->first_line))
            best = hint;
    }
    return best;
}

static void remember(Context *cx, Question question) {
    Choices *choices = cx->choices;
    for (size_t i = 0; i < choices->questions.count; i++) {
        Question *earlier = &choices->questions.items[i];
        if (!same_choice(earlier->key, question.key)) continue;
        if (earlier->usual != question.usual) earlier->usual = CHOICE_OPEN;
        if (earlier->candidates.most < question.candidates.most)
            earlier->candidates = question.candidates;
        return;
    }
    LIST_PUSH(&cx->arena, &choices->questions, question);
}

int64_t ask_choice(Context *cx, Loc loc, const char *name, int64_t usual, Candidates candidates) {
    Choices *choices = cx->choices;
    if (!choices || !choices->function || !loc.source) return usual;
    HintedAnswer *hint = hint_for(choices, loc, name);
    if (hint) hint->is_asked = true;
    if (hint && is_candidate(candidates, hint->value)) {
        hint->is_used = true;
        return hint->value;
    }
    ChoiceKey key = key_of(cx, loc, name);
    remember(cx, (Question){key, loc, usual, candidates});
    for (size_t i = 0; i < choices->answers.count; i++) {
        Answer *answer = &choices->answers.items[i];
        if (!same_choice(answer->key, key)) continue;
        answer->is_asked = true;
        if (!is_candidate(candidates, answer->value)) break;
        answer->is_used = true;
        EXPLAIN(cx, loc, "tuning", "took %s = %" PRId64 " from %s:%u", name, answer->value,
                answer->origin.source ? answer->origin.source->path : "", answer->origin.line);
        return answer->value;
    }
    return usual;
}

void choices_add_hint(Context *cx, HintedAnswer hint) {
    if (!cx->choices) return;
    /* A function that is called several times gives its hints again. */
    for (size_t i = 0; i < cx->choices->hints.count; i++) {
        const HintedAnswer *earlier = &cx->choices->hints.items[i];
        if (loc_equal(earlier->origin, hint.origin) && !strcmp(earlier->name, hint.name)) return;
    }
    LIST_PUSH(&cx->arena, &cx->choices->hints, hint);
}

void choices_explain_hints(Context *cx) {
    for (size_t i = 0; i < cx->choices->hints.count; i++) {
        const HintedAnswer *hint = &cx->choices->hints.items[i];
        if (hint->is_used)
            EXPLAIN(cx, hint->origin, "hint", "used the hint '%s': %s = %" PRId64, hint->hint,
                    hint->name, hint->value);
        else if (hint->is_asked)
            EXPLAIN(cx, hint->origin, "hint",
                    "ignored the hint '%s': this machine does not offer %s = %" PRId64, hint->hint,
                    hint->name, hint->value);
        else
            EXPLAIN(cx, hint->origin, "hint",
                    "ignored the hint '%s': it steers launches on Tensix, and none here has a use "
                    "for it",
                    hint->hint);
    }
}
