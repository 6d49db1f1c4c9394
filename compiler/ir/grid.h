/* grid.h: how the interpreter runs a kernel.
 *
 * Each thread of each core is a *strand*: a stack of open blocks, which stops at a statement that
 * has to wait. All share one Machine, and a strand's variables are in it only during its turn. A
 * rehearsal also runs the function around the kernels as a strand. */
#ifndef TLC_GRID_H
#define TLC_GRID_H

#include "compiler/ir/evaluate.h"
#include "compiler/ir/kernel.h"
#include "compiler/ir/rehearse.h"
#include "compiler/ir/rewrite.h"

/* What lasts through a rehearsal. A tensor is unknown if its slot has no array. */
typedef struct {
    bool *is_unknown; /* of scalars, by node id */
    NodeMap free_variables, effects;
    NodeMap causes; /* from an unknown variable to the first that made it so, for the user */
    int64_t steps;
    Verdict verdict;
} Rehearsal;

/* For each strand, how many of its periods are known to be over. Shared, so never changed. Null
 * stands for all zeros. */
typedef struct Clock Clock;

/* A block in a queue, or the room that one has left. */
typedef struct Parcel Parcel;
struct Parcel {
    Array *array;
    Clock *clock;
    const Node *push;
    Parcel *next;
};

typedef struct {
    Parcel *first, *last;
    int64_t count;
} Parcels;

/* One core's queue or semaphore. */
typedef struct {
    Parcels full, freed;
    int64_t depth, unused; /* slots in all, and those never yet reserved */
    int64_t count;         /* of a semaphore */
    Clock *clock;          /* of its signals */
} Channel;

/* A declaration of a queue or a semaphore. */
typedef struct {
    const Node *variable;
    Shape shape;
    Channel *on_core;
    const Node *receiver; /* as kernel_receiver() */
    ThreadKind ends[2];   /* the consumer, then the producer; THREAD_KINDS for none */
} Declared;

/* A block of statements that is being run, and the loop or the `if` that it belongs to. */
typedef struct {
    Node *owner, *block;
    size_t next;
    uint64_t turn, end; /* of a loop, counted over all its indices */
    bool is_stopping;
} Activation;

typedef struct {
    Scalar scalar;
    Array *array;
    bool is_unknown;
} Saved;

typedef struct Grid Grid;

typedef struct {
    Machine *m;
    Rehearsal *rehearsal; /* null in a full run */
    Grid *grid;           /* null outside a kernel */
    Node *thread;
    int64_t core;
    LIST(Activation) stack;
    Saved *saved;

    /* The statement at which it waits, with what that evaluated. */
    Node *waiting;
    Declared *declared;
    int64_t operands[4];
    bool is_delivered; /* of a receive */
    Array *parcel;     /* what it was sent */

    Clock *clock;
    bool has_touched; /* a carried tensor, in its present period */
} Strand;

typedef struct Shadow Shadow;

struct Grid {
    Machine *m;
    Node *kernel;
    int64_t width, height;
    Strand *strands; /* THREAD_KINDS for each core. Those of absent threads start finished */
    size_t strand_count;
    Nodes variables[THREAD_KINDS]; /* that a strand of each kind defines */
    LIST(Declared *) declarations;
    NodeMap declared; /* from the variable of a queue, a semaphore or a block */
    Shadow *shadows;  /* one for each carry */
    size_t shadow_count;
    uint64_t carried_bits; /* as Node.variables */
    uint64_t clock_count;
    Arena arena;
};

static inline Strand *strand_at(const Grid *grid, int64_t core, ThreadKind kind) {
    return &grid->strands[core * THREAD_KINDS + kind];
}
static inline size_t strand_number(const Strand *s) { return (size_t)(s - s->grid->strands); }
static inline ThreadKind strand_kind(const Strand *s) {
    return (ThreadKind)(strand_number(s) % THREAD_KINDS);
}

/* grid.c: runs a `kernel` statement, whose carries have their first values. */
void run_kernel(Machine *m, Rehearsal *rehearsal, Node *kernel);

/* strand.c */
void strand_enter(Strand *s, Node *owner, Node *block);
/* Runs until it ends, has to wait or has run so many statements. */
void strand_run(Strand *s, int64_t most);
/* Releases the variables of the blocks that a failure left open. */
void strand_abandon(Strand *s);

/* rehearse.c */
bool is_known(Strand *s, Node *value);
/* Whether a definition's value is worked out: in a rehearsal, floats in tensors are not. */
bool is_computed(Strand *s, Node *value);
void note_cause(Strand *s, const Node *variable, Node *value);
void set_unknown(Strand *s, const Node *variable);
/* Whether a loop or an `if` can be left out of a rehearsal, which then forgets what it changes. */
bool skip_if_idle(Strand *s, Node *statement);
/* The same where its course is unknown. If other threads rest on it, the rehearsal ends. */
void skip_unknown(Strand *s, Node *statement, Node *cause);
/* Ends a rehearsal without a verdict, because `cause` is unknown. */
void give_up(Strand *s, Node *cause);
void count_step(Strand *s);

/* grid_channels.c */
void declare_channel(Strand *s, Node *let);
/* Runs a statement on a queue or a semaphore, or leaves the strand waiting at it. */
void begin_exchange(Strand *s, Node *statement);
bool can_resume(const Strand *s);
void resume(Strand *s);
/* The cores that the send, receive or signal at hand names, row by row. */
int64_t cores_named(const Strand *s);
int64_t named_core(const Strand *s, int64_t which);
/* Whether a send still waits for this core. A mover does not send a buffer's block to itself. */
bool lacks_receiver(const Strand *sender, int64_t core);
/* The strand on that core whose posted receive would meet this send, or null. */
Strand *find_receiver(const Strand *sender, int64_t core);
void release_channels(Grid *grid);

/* grid_races.c */
Clock *clock_retain(Clock *clock);
void clock_release(Clock *clock);
/* A clock for others to merge, which covers all that the strand has done. */
Clock *clock_publish(Strand *s);
void clock_merge(Grid *grid, Clock **into, Clock *other);
void shadows_open(Grid *grid);
void shadows_close(Grid *grid);
void note_reads(Strand *s, Node *value);
void note_write(Strand *s, const Node *tensor, const int64_t *origin, const Shape *region);

/* grid_report.c */
/* "the reader of core [1, 0]" */
const char *strand_name(const Strand *s);
void report_deadlock(Grid *grid);
void report_leftovers(Grid *grid);

#endif
