/* channels.h: which handshake each `send` and `receive` gets, and the launch's semaphores. */
#ifndef TLC_TENSIX_CHANNELS_H
#define TLC_TENSIX_CHANNELS_H

#include "backends/tensix/stage/lower.h"

enum { MOST_SENDS = 4 };

/* A buffer whose every block goes between the same cores, from one slot to the same slot. Each of
 * a block's sends counts its receivers in a semaphore of its own. */
typedef struct {
    size_t first_ready; /* the id of the first of those */
    Nodes ready_ids;    /* for each core, of the one that counts it */
    size_t sends;
    bool is_unicast[MOST_SENDS], may_be_empty[MOST_SENDS];
    bool holds_sender[MOST_SENDS]; /* the range does, and the sender is left out */
} Channel;

struct Channels {
    Nodes semaphores;               /* their lets, in order of id */
    NodeMap steady;                 /* queues, to their Channel */
    NodeMap turns;                  /* sends, to their position among those of their block */
    Node *arrived[THREAD_KINDS];    /* the semaphore for which each mover waits on a Channel */
    NodeMap accepted[THREAD_KINDS]; /* the types of block that each mover receives otherwise */
    int inbox[THREAD_KINDS];        /* its first semaphore; see tlc_cores.hpp */
};

/* Null after an error. */
Channels *plan_channels(Context *cx, Node *kernel);

#endif
