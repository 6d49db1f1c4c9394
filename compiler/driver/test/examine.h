/* examine.h: compares one entry point on one target with the interpreter, in a process of its own.
 */
#ifndef TLC_EXAMINE_H
#define TLC_EXAMINE_H

#include "compiler/driver/test/cases.h"
#include "compiler/driver/test/subject.h"

#define USUAL_TIMEOUT 60.0

typedef enum { STEP_LOAD, STEP_COMPILE, STEP_INTERPRET, STEP_CALL } Step;

typedef enum {
    FINDING_NONE,
    FINDING_INVALID,     /* the program or the command line is wrong, on any target */
    FINDING_UNSUPPORTED, /* by this target */
    FINDING_NO_CASE,     /* the program rejects them all */
    FINDING_SLOW_JUDGE,  /* the interpreter ran out of time */
    FINDING_INTERRUPTED,
    FINDING_MISMATCH, /* this and those below are faults */
    FINDING_CRASH,
    FINDING_HANG,
} FindingKind;

typedef struct {
    FindingKind kind;
    Step step;         /* the last that was begun */
    const char *entry; /* null before it is known */
    bool has_case;
    Case at;
    const char *message;
    size_t passed, rejected; /* cases; the program itself rejects some, as by an assertion */
    size_t too_slow;         /* for the interpreter */
    bool is_misuse;          /* of the command line */
    double seconds;
} Finding;

static inline bool is_fault(const Finding *finding) { return finding->kind >= FINDING_MISMATCH; }

typedef struct {
    Options options;  /* with one target, and perhaps one entry point */
    const Case *only; /* else those of cases_for */
    Step last_step;
    bool skips_interpreter; /* which leaves crashes to be found */
    uint64_t slow_cases;    /* a bit for each number to leave out */
    double timeout;         /* for each step */
} Examination;

/* False only if it could not be started. The finding's texts go to `arena`. */
bool examine(Driver *d, Arena *arena, const Examination *examination, Finding *finding);

/* For the work of a trial: the checked program, with its externs loaded; or null. */
Program *examination_load(Driver *d, const Examination *examination);
/* Likewise: what the interpreter makes of a call. */
Judge judge_by_interpreter(Driver *d, Node *function, const Case *c, const Call *given);

/* The options under which `tlc test` meets the finding again. */
Options options_to_repeat(const Options *options, const Finding *finding);

#endif
