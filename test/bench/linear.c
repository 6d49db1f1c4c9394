/* linear.c: the whole layer, bias and relu included, against OpenBLAS's bare product. */
#include "kernels_c.h"
#include "kernels_llvm.h"
#include "test/bench/bench.h"

#include <cblas.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    int m, k, n;
    bool transposed; /* the weights are [N, K] */
    double goal;
} Layer;

static const Layer layers[] = {
    {1024, 1024, 1024, false, 0.9}, {1024, 1024, 1024, true, 0}, {1001, 767, 1279, false, 0},
    {128, 128, 128, false, 0},      {1, 4096, 4096, false, 0},   {1, 4096, 4096, true, 0},
};

static void product(const Race *race, int threads, float *y, bool transposed) {
    const float *x = race->inputs[0].data, *w = race->inputs[1].data;
    int m = (int)race->result_shape[0], n = (int)race->result_shape[1];
    int k = (int)race->inputs[0].shape[1];
    int rows = transposed ? n : k, columns = transposed ? k : n;
    openblas_set_num_threads(threads);
    if (m == 1)
        cblas_sgemv(CblasRowMajor, transposed ? CblasNoTrans : CblasTrans, rows, columns, 1, w,
                    columns, x, 1, 0, y, 1);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, transposed ? CblasTrans : CblasNoTrans, m, n, k, 1,
                    x, k, w, columns, 0, y, n);
}

static void plain_product(const Race *race, int threads, float *y) {
    product(race, threads, y, false);
}

static void transposed_product(const Race *race, int threads, float *y) {
    product(race, threads, y, true);
}

static double with_bias_and_relu(const Race *race, int64_t offset, float baseline) {
    const float *b = race->inputs[2].data;
    return fmaxf(baseline + b[offset % race->result_shape[1]], 0);
}

static void race_layer(Layer layer, int rounds) {
    int64_t m = layer.m, k = layer.k, n = layer.n;
    char name[64];
    snprintf(name, sizeof name, "%d x %d x %d%s%s", layer.m, layer.k, layer.n,
             layer.transposed ? ", w as [N, K]" : "", m == 1 ? " (v)" : "");
    Race race = {
        .name = name,
        .work = 2e-9 * (double)(m * k * n),
        .goal = layer.goal,
        .inputs = {random_tensor(2, (int64_t[]){m, k}, 1),
                   random_tensor(2, layer.transposed ? (int64_t[]){n, k} : (int64_t[]){k, n}, 2),
                   random_tensor(1, &n, 3)},
        .result_shape = {m, n},
        .through_llvm = layer.transposed ? llvm_linear_transposed : llvm_linear,
        .through_c = layer.transposed ? c_linear_transposed : c_linear,
        .baseline = layer.transposed ? transposed_product : plain_product,
        .expected = with_bias_and_relu,
    };
    race_run(&race, rounds);
}

void race_linear_layers(int rounds) {
    printf("\nrelu(x @ w + b) in f32, against a bare sgemm or, where marked (v), sgemv.\n"
           "%s chose its %s kernel.\n",
           openblas_get_config(), openblas_get_corename());
    race_print_heading("GFLOP/s at M x K x N", "OpenBLAS");
    for (size_t i = 0; i < sizeof layers / sizeof *layers; i++) race_layer(layers[i], rounds);
}
