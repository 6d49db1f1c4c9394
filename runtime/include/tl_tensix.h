/* tl_tensix.h: runs the kernel C++ that a program.json describes on the Tensix simulator. */
#ifndef TL_TENSIX_H
#define TL_TENSIX_H

#include "tl_kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tl_tensix_program tl_tensix_program;

typedef struct {
    const char *include_folder; /* the simulator's headers: PREFIX/share/tl/tensix */
    const char *compiler;       /* a C++17 compiler */
    uint64_t seed;              /* shuffles the threads; 0 keeps their fixed order */
    bool quiet;                 /* drops what kernels print */
} tl_tensix_options;

typedef struct {
    int64_t launches;
    int64_t cores; /* the most that one launch uses */
    int64_t scratch_bytes;
    int64_t dram_read_bytes;
    int64_t dram_write_bytes;
    int64_t cycles; /* an estimate */
} tl_tensix_stats;

int tl_tensix_open(const char *path, tl_tensix_program **program);
void tl_tensix_close(tl_tensix_program *program);

const tl_signature *tl_tensix_signature(const tl_tensix_program *program);
/* Sizes are fixed when a program is compiled. */
const int64_t *tl_tensix_shape(const tl_tensix_program *program, int64_t parameter);
/* A scalar's default, as text; null if it has none. */
const char *tl_tensix_default(const tl_tensix_program *program, int64_t parameter);

/* Takes its arguments as tl_call does. A null `stats` saves the time that the estimate takes. */
int tl_tensix_run(const tl_tensix_program *program, const tl_tensix_options *options,
                  void *const *arguments, tl_tensix_stats *stats);

#ifdef __cplusplus
}
#endif
#endif
