/* chain.c: a fused elementwise chain against a triad, which moves the same bytes. */
#include "kernels_c.h"
#include "kernels_llvm.h"
#include "test/bench/bench.h"

#include <math.h>
#include <stdio.h>

enum { SIDE = 2048, ARRAYS = 4 };

static void baseline_triad(const Race *race, int threads, float *result) {
    triad(result, race->inputs[0].data, race->inputs[1].data, race->inputs[2].data, SIDE * SIDE,
          threads);
}

static double rest_of_chain(const Race *race, int64_t offset, float sum) {
    const float *a = race->inputs[0].data;
    return sum / (1 + exp(-(double)sum)) * a[offset];
}

void race_chain(int rounds) {
    const int64_t shape[] = {SIDE, SIDE};
    Race race = {
        .name = "2048 x 2048",
        .work = 1e-9 * SIDE * SIDE * ARRAYS * sizeof(float),
        .goal = 0.85,
        .inputs = {random_tensor(2, shape, 1), random_tensor(2, shape, 2),
                   random_tensor(2, shape, 3)},
        .result_shape = {SIDE, SIDE},
        .through_llvm = llvm_chain,
        .through_c = c_chain,
        .baseline = baseline_triad,
        .expected = rest_of_chain,
    };
    printf("\nsilu(a * b + c) * a in f32, against the triad a * b + c. Both read three arrays and\n"
           "write one.\n");
    race_print_heading("GB/s", "triad");
    race_run(&race, rounds);
}
