/* call.h: the arguments of one call, from the command line, from files, or made up. */
#ifndef TLC_CALL_H
#define TLC_CALL_H

#include "compiler/driver/driver.h"
#include "runtime/tensix/profile.h"
#include "tl_files.h"
#include "tl_tensix.h"

/* Starts as {0}. */
typedef struct {
    tl_signature signature;
    /* One for each of the signature's parameters, with rank 0 for a scalar. `data` is null while a
     * tensor has no value. */
    tl_tensor *tensors;
    Loc *places;                /* where each parameter is declared */
    tl_tensix_program *emitted; /* what the simulator runs */
    tl_tensix_stats stats;      /* the other targets fill scratch_bytes alone */
    Profile *profile;           /* for tlc profile */
} Call;

/* Each gives every parameter a value of its type and rank. */
bool call_prepare(Driver *d, Call *call, Node *function);
bool call_prepare_emitted(Driver *d, Call *call);
/* Leaves without data the parameters that neither the command line nor a default gives. */
bool call_prepare_given(Driver *d, Call *call, Node *function);
/* Gives a tensor parameter memory of the shape that it must have. `function` is null for an emitted
 * program, whose shapes are fixed. */
bool call_allocate(Driver *d, Call *call, Node *function, int32_t index);
/* Another call with the same arguments, and no results. */
bool call_copy(Driver *d, const Call *call, Call *copy);
/* For --stats. */
bool call_write_stats(Driver *d, const Call *call);
void call_release(Call *call);

#endif
