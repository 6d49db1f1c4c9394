/* choices.h: decisions that a pass leaves open to tuning. The pass asks by name and place:
 *
 *   int64_t block = ask_choice(cx, loop->loc, "block", 128, ladder(32, 1024));
 *
 * and gets its default, unless a tuning file or a hint has one of the candidates for an answer.
 * `tlc tune` tries whatever is asked, so a new choice needs nothing more than that line. Each
 * candidate must give a right program or an error, and results that no number of threads changes.
 */
#ifndef TLC_CHOICES_H
#define TLC_CHOICES_H

#include "compiler/ir/ir.h"

/* The default of a choice that the pass works out for itself, or leaves to run time. */
enum { CHOICE_OPEN = -1 };

typedef struct {
    int64_t least, most;
    bool is_ladder; /* `least` times 1, 2, 3, 4, 6, 8, 12 and so on; else every number */
} Candidates;

static inline Candidates ladder(int64_t unit, int64_t most) {
    return (Candidates){unit, most, true};
}
static inline Candidates between(int64_t least, int64_t most) {
    return (Candidates){least, most, false};
}
/* A ladder that ends at `most`, or at its first rung that covers a fixed `size`. */
Candidates ladder_over(int64_t unit, int64_t most, const Node *size);
/* The candidate after this one; above `most` if there is none. */
int64_t candidate_after(Candidates candidates, int64_t value);

/* Questions of one name at one place have one answer, so a pass may ask again and again. */
int64_t ask_choice(Context *cx, Loc loc, const char *name, int64_t usual, Candidates candidates);

/* The rest is for those who answer. */

typedef struct {
    const char *entry; /* the entry point that it belongs to */
    const char *place; /* LINE:COLUMN, after FILE: in an imported file */
    const char *name;
} ChoiceKey;

typedef struct {
    ChoiceKey key;
    Loc loc;
    int64_t usual;
    Candidates candidates;
} Question;
typedef LIST(Question) Questions;

typedef struct {
    ChoiceKey key;
    int64_t value;
    Loc origin; /* where it is written */
    bool is_asked, is_used;
} Answer;
typedef LIST(Answer) Answers;

/* A hint answers for the questions on some lines of its own file. */
typedef struct {
    const char *hint, *name;
    int64_t value;
    Loc origin;
    uint32_t first_line, last_line;
    bool is_asked, is_used;
} HintedAnswer;

typedef struct Choices {
    const Node *function; /* the entry point that the passes are at */
    Answers answers;
    LIST(HintedAnswer) hints;
    Questions questions; /* each once, in order of asking, but for those that hints settle */
} Choices;

bool same_choice(ChoiceKey a, ChoiceKey b);
void choices_add_hint(Context *cx, HintedAnswer hint);
/* For --explain, once the passes have run: whether each hint was used. */
void choices_explain_hints(Context *cx);

#endif
