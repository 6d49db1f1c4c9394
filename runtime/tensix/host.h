/* host.h: what a host program does round its launches. */
#ifndef TL_TENSIX_HOST_H
#define TL_TENSIX_HOST_H

#include "runtime/tensix/program.h"

/* A Value during one call. */
typedef struct {
    uint8_t *banks; /* a tensor's share of each bank in turn, in memory that a child shares */
    bool *written;  /* for each page, whether a kernel has written to it; shared too */
    uint64_t bits;  /* a scalar */
} Binding;

/* One call of a program. */
typedef struct {
    const Program *program;
    const tl_tensix_options *options;
    Binding *bindings;      /* one for each of the program's values */
    const char **libraries; /* the compiled kernels, by number */
    Pool pool;
} Call;

/* Compiles every kernel into `folder`, and fills in the libraries. */
int sim_compile(Call *call, const char *folder);

/* Fill in, read back and release the bindings. */
int sim_upload(Call *call, tl_frame *frame);
int sim_download(Call *call, tl_frame *frame);
void sim_unbind(Call *call);

/* Runs the launches in a child process, so that no kernel can harm this one. */
int sim_run_isolated(const Call *call, tl_tensix_stats *stats);

int sim_out_of_memory(const Call *call);

#endif
