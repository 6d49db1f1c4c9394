/* host.h: what a host program does round its launches. */
#ifndef TL_TENSIX_HOST_H
#define TL_TENSIX_HOST_H

#include "runtime/tensix/profile.h"
#include "runtime/tensix/program.h"

/* A Value during one call. */
typedef struct {
    uint8_t *banks; /* a tensor's share of each bank in turn, in memory that a child shares */
    uint64_t bits;  /* a scalar */
} Binding;

/* One call of a program. */
typedef struct {
    const Program *program;
    const tl_tensix_options *options;
    Binding *bindings;      /* one for each of the program's values */
    const char **libraries; /* the compiled kernels, by number */
    bool timed;
    Profile *profile; /* null unless one is wanted */
    bool skips_arithmetic;
    Pool pool;
} Call;

/* Compiles every kernel into `folder`, and fills in the libraries. */
int sim_compile(Call *call, const char *folder);

/* Fill in, read back and release the bindings. */
int sim_upload(Call *call, tl_frame *frame);
int sim_download(Call *call, tl_frame *frame);
void sim_unbind(Call *call);

/* The host's index of a poisoned element of a parameter's page, or -1. */
int64_t sim_find_poison(const Call *call, int32_t parameter, int64_t page, bool written);

/* "[1, 2]", for the element of this index. */
typedef struct {
    char text[TL_MAX_RANK * sizeof ", 2147483647"];
} Subscripts;
Subscripts sim_subscripts(const Value *value, int64_t index);

/* Runs the launches in a child process, so that no kernel can harm this one. */
int sim_run_isolated(const Call *call, tl_tensix_stats *stats);

int sim_out_of_memory(const Call *call);

#endif
