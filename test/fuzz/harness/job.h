/* job.h: one program with its inputs, and the record of what became of it.
 *
 * STEM.tl is the program. STEM.in has a line of settings, as in Job, then for each call and each
 * parameter a line "RANK SIZE..." and the elements. STEM.out gains these lines:
 *   stage NAME            what runs next, so that a crash can be blamed on it
 *   call N                the outcome of that call follows
 *   tensor TYPE SIZE...   a ref parameter or a result, then its elements
 *   failed MESSAGE        the call failed
 *   refused MESSAGE       the program did not compile
 *   died HOW              the process crashed or hung
 *   op NAME, rule NAME    what the compiler used
 *   mutated OP            where a fault was seeded */
#ifndef TLC_FUZZ_JOB_H
#define TLC_FUZZ_JOB_H

#include "backends/c/c.h"
#include "backends/cpu/machine.h"
#include "compiler/ir/function.h"

#include <stdio.h>

enum { SETTING_BYTES = 256 };

typedef struct {
    Context *cx;
    const char *stem;
    FILE *in, *out;
    long first_call; /* its offset in `in` */
    int calls;
    bool runs_each_pass;         /* else the interpreter runs the checked program alone */
    bool is_native;              /* else the interpreter alone runs */
    bool guards_start;           /* a page that faults lies just before a tensor, and else after */
    uint64_t tuning_seed;        /* 0 leaves every choice to the passes */
    char cpu[SETTING_BYTES];     /* host, cramped, or LLVM's name for one */
    char c_shape[SETTING_BYTES]; /* host, baseline, or cramped for caches that small sizes fill */
    char skipped[SETTING_BYTES]; /* passes, with a comma on each side */
    char faulty[SETTING_BYTES];  /* likewise, those whose output gets a mistake */
} Job;

void job_open(Job *job, const char *stem);
void job_close(Job *job);
void job_record(Job *job, const char *kind, const char *text);
/* Records the diagnostics as one line, and forgets them. */
void job_record_errors(Job *job, const char *kind);
/* Whether one of the job's lists has this pass. */
bool job_lists(const Job *job, const char *list, const char *pass);
/* The file STEM.suffix. */
const Source *job_source(Context *cx, const char *stem, const char *suffix);

/* Each makes every call. The interpreter runs `function` where `entry` is null. */
void job_run(Job *job, Node *function, PackedEntry *entry);
/* Native code, as the stages "TARGET" and "TARGET on threads". */
void job_run_native(Job *job, const char *target, Node *function, PackedEntry *entry);

/* Compiles and runs the program on ref and cpu, and leaves STEM.sx for the C emitter. */
void job_trace(Job *job);
/* Finds what the CPU's passes would ask about this function, and answers at random. */
void job_answer_choices(Job *job, Node *function, const CpuMachine *machine);
/* The function with one mistake, if it has a place for one. */
Node *job_mutate(Job *job, Node *function);

static inline uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

#endif
