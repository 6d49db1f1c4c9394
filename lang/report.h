/* report.h: errors that name two places, and going on after an error. */
#ifndef TLC_LANG_REPORT_H
#define TLC_LANG_REPORT_H

#include "lang/checker.h"

/* As `reject`, with a note at the other place involved. */
_Noreturn void reject_with_note(Checker *c, Loc other, const char *note, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Runs `check` on a statement. After an error in it, checking goes on with the next. */
void attempt_statement(Checker *c, Node *syntax, void (*check)(Checker *c, Node *syntax));

#endif
