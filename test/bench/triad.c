/* triad.c: built with -O3 -march=native and OpenMP. */
#include "test/bench/bench.h"

void triad(float *result, const float *a, const float *b, const float *c, int64_t count,
           int threads) {
#pragma omp parallel for simd num_threads(threads) schedule(static)
    for (int64_t i = 0; i < count; i++) result[i] = a[i] * b[i] + c[i];
    (void)threads; /* a linter reads this without OpenMP */
}
