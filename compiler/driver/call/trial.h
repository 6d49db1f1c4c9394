/* trial.h: work that may crash or never end, done in a copy of this process. */
#ifndef TLC_TRIAL_H
#define TLC_TRIAL_H

#include "compiler/driver/driver.h"

typedef enum {
    TRIAL_DONE,
    TRIAL_FAILED, /* the work reported an error */
    TRIAL_CRASHED,
    TRIAL_TIMED_OUT,
    TRIAL_INTERRUPTED,
} Ending;

typedef struct {
    Ending ending;
    const char *messages; /* its standard error; what it printed is dropped */
    Text reply;           /* all that it sent, however it ended */
    size_t taken;
} Trial;

/* False if it could not be started. What the work changes in memory, this process never sees. The
 * trial's texts go to `arena`. */
bool trial_run(Driver *d, Arena *arena, bool (*work)(Driver *d, void *state), void *state,
               Trial *trial);

/* For the work. It has no time limit until it sets one, and each replaces the last; 0 is none. */
void trial_allow(double seconds);
/* Adds to that a limit on processor time, which a busy machine does not use up sooner. */
void trial_allow_computing(double seconds);
void trial_send(const void *bytes, size_t size);
void trial_send_string(const char *string);
/* What the work has written to standard error, diagnostics included, since this was last asked. It
 * is then no part of the trial's messages. */
const char *trial_said(Driver *d);
/* The same for standard output, which is dropped until this is first asked. */
const char *trial_printed(Driver *d);

/* These take what was sent, in order. False or null where the reply ends first. */
bool trial_take(Trial *trial, void *bytes, size_t size);
const char *trial_take_string(Trial *trial);

/* What follows the first "error: ", to the end of its line. */
const char *first_cause(Arena *arena, const char *messages);

/* From now on SIGINT, SIGTERM and SIGHUP end the running trial, and any later one, instead of tlc.
 */
void trials_catch_interrupts(void);
bool trials_were_interrupted(void);

#endif
