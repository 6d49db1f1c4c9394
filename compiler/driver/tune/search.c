#include "compiler/driver/tune/search.h"

#include <inttypes.h>

enum { FARTHEST_REACH = 5 };

typedef struct {
    Question question;
    int rungs; /* up or down from where it stands */
} Move;

static int64_t value_of(Answers answers, const Question *question) {
    for (size_t i = 0; i < answers.count; i++)
        if (same_choice(answers.items[i].key, question->key)) return answers.items[i].value;
    return question->usual;
}

/* False past either end. A choice that is still open stands in the middle, and a default that is no
 * candidate stands between two. */
static bool value_after(Answers answers, Move move, int64_t *value) {
    Candidates all = move.question.candidates;
    int64_t now = value_of(answers, &move.question);
    int count = 0, below = 0, is_on_rung = 0;
    for (int64_t v = all.least; v <= all.most; v = candidate_after(all, v), count++) {
        below += v < now;
        is_on_rung |= v == now;
    }
    int rung = now == CHOICE_OPEN ? count / 2 + move.rungs
                                  : below + move.rungs - (move.rungs > 0 && !is_on_rung);
    *value = all.least;
    for (int i = 0; i < rung && rung < count; i++) *value = candidate_after(all, *value);
    return rung >= 0 && rung < count && *value != now;
}

static Answers with_answer(Arena *arena, Answers answers, ChoiceKey key, int64_t value) {
    Answers changed = {0};
    for (size_t i = 0; i < answers.count; i++)
        if (!same_choice(answers.items[i].key, key)) LIST_PUSH(arena, &changed, answers.items[i]);
    LIST_PUSH(arena, &changed, (Answer){.key = key, .value = value});
    return changed;
}

static bool is_new(Search *s, Answers answers) {
    Text key = {.arena = s->arena};
    for (size_t i = 0; i < s->questions.count; i++) {
        const Question *question = &s->questions.items[i];
        text_format(&key, "%s %s %" PRId64 "\n", question->key.name, question->key.place,
                    value_of(answers, question));
    }
    if (names_get(&s->tried, text_string(&key))) return false;
    names_put(s->arena, &s->tried, text_string(&key), s);
    return true;
}

static Ruling try_moves(Search *s, const Move *moves, size_t count) {
    Answers answers = s->best;
    Text change = {.arena = s->arena};
    for (size_t i = 0; i < count; i++) {
        int64_t value;
        if (!value_after(answers, moves[i], &value)) return RULING_WORSE;
        answers = with_answer(s->arena, answers, moves[i].question.key, value);
        text_format(&change, "%s%s %" PRId64, i ? ", " : "", moves[i].question.key.name, value);
    }
    text_format(&change, " at %s", moves->question.key.place);
    return is_new(s, answers) ? s->judge(s, answers, text_string(&change)) : RULING_KNOWN;
}

/* The first that is new, from so many rungs away onwards. */
static Ruling try_beyond(Search *s, Question question, int rungs, int way) {
    Ruling ruling;
    do ruling = try_moves(s, &(Move){question, way * rungs++}, 1);
    while (ruling == RULING_KNOWN);
    return ruling;
}

static Ruling try_question(Search *s, Question question, int reach) {
    int rungs = value_of(s->best, &question) == CHOICE_OPEN ? 2 * (reach - 1) : reach;
    for (int way = 1; way >= -1; way -= 2) {
        Ruling ruling = try_beyond(s, question, rungs, way);
        if (ruling == RULING_WORSE) continue;
        while (ruling == RULING_BETTER) ruling = try_beyond(s, question, 1, way);
        return ruling == RULING_STOP ? RULING_STOP : RULING_BETTER;
    }
    return RULING_WORSE;
}

static Ruling sweep(Search *s, int reach) {
    Ruling outcome = RULING_WORSE;
    for (size_t i = 0; i < s->questions.count && outcome != RULING_STOP; i++) {
        Ruling ruling = try_question(s, s->questions.items[i], reach);
        if (ruling != RULING_WORSE) outcome = ruling;
    }
    return outcome;
}

/* Rows against columns, say: one may only pay if the other gives way. */
static Ruling sweep_pairs(Search *s) {
    static const int ways[][2] = {{1, -1}, {-1, 1}, {1, 1}, {-1, -1}, {2, -2}, {-2, 2}};
    for (size_t i = 0; i + 1 < s->questions.count; i++) {
        const Question *pair = &s->questions.items[i];
        for (size_t j = 0; j < COUNT_OF(ways) && pair[0].loc.line == pair[1].loc.line; j++) {
            Ruling ruling = try_moves(s, (Move[]){{pair[0], ways[j][0]}, {pair[1], ways[j][1]}}, 2);
            if (ruling == RULING_BETTER || ruling == RULING_STOP) return ruling;
        }
    }
    return RULING_WORSE;
}

bool search_run(Search *s) {
    is_new(s, s->best);
    for (int reach = 1; reach <= FARTHEST_REACH + 1;) {
        Ruling ruling = reach <= FARTHEST_REACH ? sweep(s, reach) : sweep_pairs(s);
        if (ruling == RULING_STOP) return false;
        reach = ruling == RULING_BETTER ? 1 : reach + 1;
    }
    return true;
}
