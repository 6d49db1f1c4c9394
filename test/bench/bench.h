/* bench.h: races between a baseline and the code that tlc writes through LLVM and through C. */
#ifndef TLC_BENCH_H
#define TLC_BENCH_H

#include "tl.h"

typedef enum { BASELINE, THROUGH_LLVM, THROUGH_C, CONTESTANT_COUNT } Contestant;

/* Every kernel here takes three tensors and gives one. */
typedef int Kernel(const tl_tensor *, const tl_tensor *, const tl_tensor *, tl_tensor *);

typedef struct Race Race;

struct Race {
    const char *name;
    double work; /* of one call, in billions of operations or bytes */
    double goal; /* for the LLVM code's speed over the baseline's; 0 for none */
    tl_tensor inputs[3];
    int64_t result_shape[2];
    Kernel *through_llvm, *through_c;
    void (*baseline)(const Race *race, int threads, float *result);
    /* What a kernel must give at this offset, where the baseline gave `baseline`. */
    double (*expected)(const Race *race, int64_t offset, float baseline);
};

/* Prints a row for one thread and a row for all, and frees the inputs. Exits if a result is wrong.
 */
void race_run(Race *race, int rounds);
void race_print_heading(const char *title, const char *baseline);

tl_tensor random_tensor(int32_t ndim, const int64_t *shape, unsigned short seed);
double seconds_now(void);
/* The seconds of the fastest call in one turn. */
double fastest_call(Kernel *kernel, const tl_tensor *inputs, tl_tensor *result);
/* Sorts the values. */
double median(double *values, int count);
/* Exits with libtl's message unless the status is TL_OK. */
void require(int status);

void race_linear_layers(int rounds);
void race_chain(int rounds);
void race_fusion(int rounds);
void triad(float *result, const float *a, const float *b, const float *c, int64_t count,
           int threads);

enum { MAX_ROUNDS = 99 };

#endif
