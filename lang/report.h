/* report.h: errors that name two places, and going on after an error. */
#ifndef TLC_LANG_REPORT_H
#define TLC_LANG_REPORT_H

#include "lang/checker.h"

/* What outlasts an error, which puts the rest of the Checker back as it was. */
struct Recovery {
    size_t failures; /* with those that repeat or follow an error, and so are not reported */
    bool is_hopeless;
    LIST(Diagnostic) notes;
};

/* report.c */
/* A note for the error that follows at once, at the other place involved. */
void note(Checker *c, Loc loc, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* As `reject`, with one such note. */
_Noreturn void reject_with_note(Checker *c, Loc other, const char *remark, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* Gives up the present statement, for an error that has been reported. */
_Noreturn void abandon(Checker *c);

/* recover.c */
/* Runs `check`. After an error in it, the checker is as it was, and this gives false. */
bool attempt(Checker *c, void (*check)(Checker *c, void *subject), void *subject);
/* The same for a statement, whose names are then poisoned. */
void attempt_statement(Checker *c, Node *syntax, void (*check)(Checker *c, Node *syntax));
/* Abandons a statement that uses a poisoned name. */
void refuse_poison(Checker *c, const char *name);

/* advice.c */
/* What to write in place of a name from Python, NumPy, PyTorch or C; null if it is none. */
const char *habit_advice(const char *name, bool is_called);
/* Why the name at the present place has no meaning there, if its surroundings tell; else null. */
const char *placement_advice(Checker *c, const char *name);
/* "; it is called as f(a, b)" */
const char *signature_advice(Checker *c, const char *function, const char *const *parameters,
                             size_t count);

/* unknown.c */
/* Reports the names that no call of this function could give a meaning. */
void check_names(Checker *c, Declaration *function);

#endif
