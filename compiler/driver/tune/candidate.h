/* candidate.h: compiles a program under one set of answers, checks it and measures it, in a process
 * of its own. */
#ifndef TLC_CANDIDATE_H
#define TLC_CANDIDATE_H

#include "compiler/driver/call/execute.h"
#include "compiler/driver/call/results.h"
#include "compiler/ir/choices.h"

/* What every candidate starts from, and is held to. */
typedef struct {
    Program program; /* at the checked level */
    Call call;
    Leeway leeway;
    bool has_expected; /* from the first candidate, which is the untuned one */
    Results expected;
    NameMap seen; /* the hashes of the code that has been measured */
    /* The one to beat: on a CPU its code, which takes turns with the candidate, so that a machine
     * whose speed drifts misleads nobody; on Tensix its cycles. */
    Native rival;
    Context *rival_context;
    double rival_cost;
} Contest;

typedef enum {
    CANDIDATE_MEASURED,
    CANDIDATE_REPEATED, /* its code has been measured before */
    CANDIDATE_REFUSED,  /* the passes or the simulator reported an error */
    CANDIDATE_WRONG,
    CANDIDATE_CRASHED,
    CANDIDATE_TIMED_OUT,
    CANDIDATE_INTERRUPTED,
} Fate;

typedef struct {
    Fate fate;
    const char *messages; /* why, unless it was measured */
    double cost;          /* seconds, or estimated cycles */
    double ratio;         /* to the rival's */
    bool wins;            /* by more than noise explains */
    Answers answers;      /* those that made a difference */
    Questions questions;
    const char *code; /* as IR; only of one that wins or has no rival */
} Candidate;

/* `seconds` limits it, unless it is 0. False only if it could not be tried. */
bool candidate_try(Driver *d, Contest *contest, Answers answers, double seconds, Candidate *c);
bool contest_set_rival(Driver *d, Contest *contest, const Candidate *rival);
void contest_close(Contest *contest);

#endif
