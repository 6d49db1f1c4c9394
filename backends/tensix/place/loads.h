/* loads.h: what schedule.c, which orders an iteration's steps, shares with loads.c. */
#ifndef TLC_TENSIX_LOADS_H
#define TLC_TENSIX_LOADS_H

#include "backends/tensix/place/schedule.h"

typedef struct Scope {
    struct Scope *outer;
    Node *statement; /* the loop or the `if`; null for the iteration */
    Steps steps;
    double runs;
    unsigned follows;
} Scope;

typedef struct {
    Context *cx;
    Schedule *schedule;
    Region *region;
    Scope *scope;
    NodeMap follows;              /* of loop indices and carried integers */
    Nodes carried;                /* those integers */
    Nodes canonical[TL_MAX_RANK]; /* the indices that loads use, so that equal ones look equal */
    Nodes bound;                  /* by the statement's map and reductions */
    LIST(Transfer *) fresh;       /* its loads that are not placed yet */
} Scheduler;

/* The value, reading blocks in the place of DRAM. Those that are new become `fresh`. */
Node *extract_loads(Scheduler *s, Node *value);

bool reads_local(const Scheduler *s, Node *node);
bool is_for_mover(const Scheduler *s, Node *node);
Node *block_variable(Scheduler *s, const char *name, Element element, Nodes axes);
Node *read_block(Context *cx, Node *block, Nodes axes);
Transfer *new_transfer(Scheduler *s, Node *block);

#endif
