/* work.h: how much one call has to do, counted from its source and so whatever the passes do. */
#ifndef TLC_WORK_H
#define TLC_WORK_H

#include "compiler/driver/call/call.h"

typedef struct {
    double flops;                     /* float operations; a function such as exp is one */
    double wide_flops;                /* those of them in f64 */
    double bytes_read, bytes_written; /* of the parameters and results, each element once */
    double steps;    /* operations of any kind, as the interpreter would make them */
    bool is_partial; /* what depends on data is left out, so these are the least */
} Work;

/* `function` is at the checked or the normal level, and `call` has its arguments. */
Work work_of(Driver *d, Node *function, const Call *call);

#endif
