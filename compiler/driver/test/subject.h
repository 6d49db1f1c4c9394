/* subject.h: one form of a function, called and compared with another. These are for the work of a
 * trial: they keep memory until the process ends, and take over its standard output. */
#ifndef TLC_SUBJECT_H
#define TLC_SUBJECT_H

#include "compiler/driver/call/execute.h"
#include "compiler/driver/call/results.h"

typedef struct {
    tl_signature signature;
    Node *function;
    bool is_interpreted;
    Native native;
} Subject;

/* The function as it stands. */
Subject subject_interpreted(Driver *d, Node *function);
/* Takes a checked program through the passes: to the interpreter after the pass `last` or, if that
 * is null, to the target. With a call, its sizes are fixed. Closing is due either way. */
bool subject_open(Driver *d, Program program, const Call *fixing, const char *last, Subject *s);
void subject_close(Subject *s);

typedef struct {
    const char *error; /* null if the call succeeded */
    Results results;
    Results printed; /* its floats, and the rest of its text */
} Outcome;

/* `given` supplies the parameters, and stays as it is. */
Outcome subject_call(Driver *d, const Subject *s, const Call *given);

/* What is right for one call. Starts with the first four fields. */
typedef struct {
    Node *function; /* for the interpreter; null where a file gave what is expected */
    const Call *given;
    Outcome expected;
    Leeway leeway;
} Judge;

/* Null if the outcome is right; else how it is wrong, in words. */
const char *judge_outcome(Driver *d, Judge *judge, const Outcome *outcome);

#endif
