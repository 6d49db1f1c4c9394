/* schedule.h: one iteration as a sequence of transfers and arithmetic on blocks.
 *
 * Each thread does its own steps in this one order, and a step waits only for earlier ones. So the
 * earliest step that is not done can always run, and the threads cannot deadlock. */
#ifndef TLC_TENSIX_SCHEDULE_H
#define TLC_TENSIX_SCHEDULE_H

#include "backends/tensix/place/region.h"

/* Which cores get a block from one that reads it for them all. */
typedef enum { SHARED_BY_NONE, SHARED_BY_BAND, SHARED_BY_COLUMN } Sharing;
/* For how long a core keeps a block. */
typedef enum { KEPT_FOR_ITERATION, KEPT_FOR_BAND_STEP, KEPT_FOR_LAUNCH } Keeping;

/* A block that comes from DRAM, or goes there, through a queue of its own. */
typedef struct {
    Node *block; /* compute's variable for it */
    Nodes maps;  /* what the reader fills it with: one, or one for each index of its first axis */
    Node *value; /* or what compute does */
    Node *write; /* what the writer does with it, or null */
    Loc loc;
    double runs;      /* in an iteration */
    double burst;     /* of those, how many come in a row before compute turns to other work */
    unsigned follows; /* a bit for each shared index that changes it, or whether it happens */
    bool is_constant; /* nothing in the launch writes what it reads */
    bool is_hoistable;
    /* What the layout decides. */
    Sharing sharing;
    bool is_read_by_writer;
    Keeping keeping;
    int64_t depth;
    Node *queue;
} Transfer;

typedef struct Step Step;
typedef LIST(Step) Steps;

/* A transfer, or a statement: a `let` in compute, a `check`, or a `for` or an `if` of steps. */
struct Step {
    Transfer *transfer;
    Node *statement;
    Steps blocks[2];
    double runs;
};

typedef struct {
    Region *region;
    Steps steps;
    LIST(Transfer *) transfers;
    unsigned uneven; /* a bit for each shared index that changes how long a loop runs */
    Obstacle obstacle;
} Schedule;

Schedule schedule_of(Context *cx, Region *region, Nodes statements);

/* Compute's statements with every ragged size at its most. */
Node *padded(Context *cx, Node *block);

#endif
