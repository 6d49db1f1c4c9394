/* fusion.c: formulas against themselves without `group` and `stream`; and long attention. */
#include "fusion_apart.h"
#include "fusion_llvm.h"
#include "test/bench/bench.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define CAUSAL_GOAL 0.6
#define TOLERANCE 1e-4

enum { HEAD = 64 };

typedef struct {
    const char *name;
    Kernel *kernels[2];
    int64_t shapes[3][2]; /* a second size of 0 makes a vector; the result is like the first */
} Pair;

typedef struct {
    double seconds;
    int64_t scratch_bytes;
} Figures;

static void require_close(const char *name, double actual, double expected) {
    if (fabs(actual - expected) <= TOLERANCE * (fabs(expected) + 1)) return;
    fprintf(stderr, "bench: error: %s gives %g, not %g\n", name, actual, expected);
    exit(1);
}

/* The two kernels take turns. */
static void run_pair(const Pair *pair, int rounds, tl_tensor *inputs, tl_tensor *results,
                     Figures *figures) {
    double seconds[2][MAX_ROUNDS];
    for (int i = 0; i < 3; i++)
        inputs[i] =
            random_tensor(pair->shapes[i][1] ? 2 : 1, pair->shapes[i], (unsigned short)(i + 1));
    for (int i = 0; i < 2; i++) results[i] = random_tensor(2, pair->shapes[0], 0);
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 2; i++) {
            seconds[i][round] = fastest_call(pair->kernels[i], inputs, &results[i]);
            figures[i].scratch_bytes = tl_last_scratch_bytes();
        }
    }
    for (int i = 0; i < 2; i++) figures[i].seconds = median(seconds[i], rounds);
}

static void free_all(tl_tensor *inputs, tl_tensor *results) {
    for (int i = 0; i < 3; i++) tl_free(&inputs[i]);
    for (int i = 0; i < 2; i++) tl_free(&results[i]);
}

/* One row, in doubles, over the first `keys` positions. */
static void check_attention(const tl_tensor *inputs, const tl_tensor *result, int64_t row,
                            int64_t keys) {
    const float *q = inputs[0].data, *k = inputs[1].data, *v = inputs[2].data;
    double sums[HEAD] = {0}, total = 0;
    for (int64_t t = 0; t < keys; t++) {
        double score = 0;
        for (int d = 0; d < HEAD; d++) score += (double)q[row * HEAD + d] * k[t * HEAD + d];
        double weight = exp(score / sqrt(HEAD));
        total += weight;
        for (int d = 0; d < HEAD; d++) sums[d] += weight * v[t * HEAD + d];
    }
    for (int d = 0; d < HEAD; d++)
        require_close("attention", ((const float *)result->data)[row * HEAD + d], sums[d] / total);
}

static void race_attention(int64_t length, int rounds) {
    enum { ROWS_APART = 251 };
    Pair pair = {"",
                 {llvm_attention, llvm_causal_attention},
                 {{length, HEAD}, {length, HEAD}, {length, HEAD}}};
    tl_tensor inputs[3], results[2];
    Figures figures[2] = {{0}};
    run_pair(&pair, rounds, inputs, results, figures);
    for (int64_t row = length - 1; row >= 0; row -= ROWS_APART) {
        check_attention(inputs, &results[0], row, length);
        check_attention(inputs, &results[1], row, row + 1);
    }
    free_all(inputs, results);
    double ratio = figures[1].seconds / figures[0].seconds;
    printf("%9" PRId64 " %9.1f %8.1f %9.1f %6.2f %12" PRId64 "  under %.1f: %s\n", length,
           figures[0].seconds * 1e3, 4e-9 * (double)(length * length * HEAD) / figures[0].seconds,
           figures[1].seconds * 1e3, ratio, figures[0].scratch_bytes / 1024, CAUSAL_GOAL,
           ratio < CAUSAL_GOAL ? "met" : "MISSED");
    fflush(stdout);
}

static void race_pair(const Pair *pair, int rounds) {
    tl_tensor inputs[3], results[2];
    Figures figures[2] = {{0}};
    run_pair(pair, rounds, inputs, results, figures);
    const float *fused = results[0].data, *apart = results[1].data;
    for (int64_t i = 0; i < tl_element_count(&results[0]); i++)
        require_close(pair->name, fused[i] / HEAD, apart[i] / HEAD);
    free_all(inputs, results);
    printf("%-28s %9.2f %9.2f %7.2f %10" PRId64 " %10" PRId64 "\n", pair->name,
           figures[0].seconds * 1e3, figures[1].seconds * 1e3,
           figures[1].seconds / figures[0].seconds, figures[0].scratch_bytes / 1024,
           figures[1].scratch_bytes / 1024);
    fflush(stdout);
}

void race_fusion(int rounds) {
    static const Pair pairs[] = {
        {"softmax 4096 x 1024",
         {llvm_scaled_softmax, apart_scaled_softmax},
         {{4096, 1024}, {1024}, {1024}}},
        {"layernorm 4096 x 2048",
         {llvm_normalise, apart_normalise},
         {{4096, 2048}, {2048}, {2048}}},
        {"MLP 8192 x 64 x 512", {llvm_mlp, apart_mlp}, {{8192, 64}, {64, 512}, {512, 64}}},
        {"MLP 4096 x 256 x 1024", {llvm_mlp, apart_mlp}, {{4096, 256}, {256, 1024}, {1024, 256}}},
        {"MLP 256 x 576 x 1536", {llvm_mlp, apart_mlp}, {{256, 576}, {576, 1536}, {1536, 576}}},
        {"attention 2048 x 64",
         {llvm_attention, apart_attention},
         {{2048, HEAD}, {2048, HEAD}, {2048, HEAD}}},
    };
    tl_set_threads(0);
    printf("\nFormulas in f32 on %d threads, against the same with --skip group --skip stream.\n\n",
           tl_threads());
    printf("%-28s %9s %9s %7s %10s %10s\n", "", "ms", "ms apart", "gain", "KiB", "KiB apart");
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) race_pair(&pairs[i], rounds);

    printf("\nAttention as a formula, one head of %d, full and causal.\n\n", HEAD);
    printf("%9s %9s %8s %9s %6s %12s  %s\n", "positions", "full ms", "GFLOP/s", "causal ms",
           "ratio", "scratch KiB", "goal for the ratio");
    for (int64_t length = 1024; length <= 16384; length *= 4) race_attention(length, rounds);
}
