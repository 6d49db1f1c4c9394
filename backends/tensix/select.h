/* select.h: what the files of the `select` pass share. */
#ifndef TLC_TENSIX_SELECT_H
#define TLC_TENSIX_SELECT_H

#include "backends/tensix/passes.h"

/* The state of one thread. */
typedef struct {
    Context *cx;
    const Release *release;
    Nodes *buffers;                /* the launch's lets */
    Nodes opening, closing;        /* statements around the thread's own */
    NodeMap blocks;                /* to the `reserve` or `wait` that holds each */
    NodeMap selected;              /* tiles, to their `math` */
    Node *zeros, *cache, *staging; /* made at their first use */
    const char *barrier;           /* that transfers in flight need, or null */
    Nodes after_barrier;
} Selector;

Node *add_own_buffer(Selector *selector, const char *name, Element element, int64_t tiles);
/* Null after an error, if the tile is in no buffer. */
Node *buffer_of(Selector *selector, Node *tile);

/* A copy, a gather or a `set`, in the reader or the writer. */
void select_move(Selector *selector, Node *statement, Nodes *out);
void finish_transfers(Selector *selector, Nodes *out);

#endif
