/* native.c: calls the compiled layer, for demo.sh.
 *
 *   native time M K N           prints its speed
 *   native save M K N IN OUT    writes its inputs and its result as safetensors
 */
#include "linear.h"
#include "tl_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { X, W, B, RESULT, TENSOR_COUNT };
enum { TIMED_CALLS = 20 };

static void require(int status) {
    if (status == TL_OK) return;
    fprintf(stderr, "%s\n", tl_last_error());
    exit(1);
}

static tl_tensor random_tensor(unsigned short seed, int32_t ndim, const int64_t *shape) {
    tl_tensor tensor;
    require(tl_alloc(&tensor, (tl_dtype){TL_FLOAT, 32, 1}, ndim, shape));
    unsigned short state[3] = {seed, seed, seed};
    for (int64_t i = 0, count = tl_element_count(&tensor); i < count; i++)
        ((float *)tensor.data)[i] = (float)(2 * erand48(state) - 1);
    return tensor;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void print_speed(tl_tensor *t) {
    double best = 0;
    for (int call = 0; call < TIMED_CALLS; call++) {
        double start = now();
        require(linear(&t[X], &t[W], &t[B], &t[RESULT]));
        double seconds = now() - start;
        if (!call || seconds < best) best = seconds;
    }
    double operations = 2 * (double)tl_element_count(&t[RESULT]) * (double)t[X].shape[1];
    printf("%.1f GFLOP/s on %d threads (%.2f ms, the best of %d calls)\n", operations / best * 1e-9,
           tl_threads(), best * 1e3, TIMED_CALLS);
}

int main(int argc, char **argv) {
    bool times = argc == 5 && !strcmp(argv[1], "time");
    if (!times && (argc != 7 || strcmp(argv[1], "save") != 0)) {
        fputs("usage: native time M K N\n       native save M K N IN OUT\n", stderr);
        return 2;
    }
    int64_t m = strtoll(argv[2], NULL, 10), k = strtoll(argv[3], NULL, 10);
    int64_t n = strtoll(argv[4], NULL, 10);
    tl_tensor t[TENSOR_COUNT] = {[X] = random_tensor(1, 2, (int64_t[]){m, k}),
                                 [W] = random_tensor(2, 2, (int64_t[]){k, n}),
                                 [B] = random_tensor(3, 1, &n)};
    require(linear(&t[X], &t[W], &t[B], &t[RESULT]));
    if (times) {
        print_speed(t);
    } else {
        require(tl_safetensors_write(argv[5], RESULT, (const char *[]){"x", "w", "b"}, t));
        require(tl_safetensors_write(argv[6], 1, (const char *[]){"result"}, &t[RESULT]));
    }
    for (int i = 0; i < TENSOR_COUNT; i++) tl_free(&t[i]);
    return 0;
}
