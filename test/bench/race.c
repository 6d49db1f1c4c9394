#include "test/bench/bench.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define TURN_SECONDS 0.1
#define TOLERANCE 1e-4

/* Long enough for the last contestant's workers to stop spinning. */
static const struct timespec pause_between_turns = {.tv_nsec = 200000000};

void require(int status) {
    if (status == TL_OK) return;
    fprintf(stderr, "%s\n", tl_last_error());
    exit(1);
}

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

tl_tensor random_tensor(int32_t ndim, const int64_t *shape, unsigned short seed) {
    tl_tensor tensor;
    require(tl_alloc(&tensor, (tl_dtype){TL_FLOAT, 32, 1}, ndim, shape));
    float *data = tensor.data;
    unsigned short state[3] = {seed, 0, seed};
    for (int64_t left = tl_element_count(&tensor); left > 0; left--)
        *data++ = (float)erand48(state) * 2 - 1;
    return tensor;
}

/* One turn of a kernel or, if that is null, of the race's baseline. */
static double fastest(Kernel *kernel, const tl_tensor *inputs, const Race *race, int threads,
                      tl_tensor *result) {
    double best = INFINITY, deadline = seconds_now() + TURN_SECONDS;
    for (int calls = 0; calls < 3 || seconds_now() < deadline; calls++) {
        double start = seconds_now();
        if (kernel)
            require(kernel(&inputs[0], &inputs[1], &inputs[2], result));
        else if (race)
            race->baseline(race, threads, result->data);
        best = fmin(best, seconds_now() - start);
    }
    return best;
}

double fastest_call(Kernel *kernel, const tl_tensor *inputs, tl_tensor *result) {
    return fastest(kernel, inputs, NULL, 0, result);
}

static double take_turn(const Race *race, Contestant contestant, int threads, tl_tensor *result) {
    Kernel *kernels[] = {NULL, race->through_llvm, race->through_c};
    if (threads > 1) nanosleep(&pause_between_turns, NULL);
    return fastest(kernels[contestant], race->inputs, race, threads, result);
}

static void check_result(const Race *race, const tl_tensor *results, Contestant contestant) {
    const float *baseline = results[BASELINE].data, *actual = results[contestant].data;
    int64_t count = tl_element_count(&results[BASELINE]);
    double mean_size = 0;
    for (int64_t i = 0; i < count; i++) mean_size += fabsf(baseline[i]) / (double)count;
    for (int64_t i = 0; i < count; i++) {
        double expected = race->expected(race, i, baseline[i]);
        if (fabs(actual[i] - expected) <= TOLERANCE * (fabs(expected) + mean_size)) continue;
        fprintf(stderr, "bench: error: %s, through %s: element %" PRId64 " is %g, not %g\n",
                race->name, contestant == THROUGH_C ? "C" : "LLVM", i, actual[i], expected);
        exit(1);
    }
}

void race_print_heading(const char *title, const char *baseline) {
    printf("\n%-34s %7s %9s %8s %6s %8s %6s  %s\n", title, "threads", baseline, "-t cpu", "ratio",
           "-t c", "ratio", "goal for -t cpu");
}

static void run_with_threads(const Race *race, int rounds, int threads) {
    tl_tensor results[CONTESTANT_COUNT];
    double seconds[CONTESTANT_COUNT][MAX_ROUNDS], speed[CONTESTANT_COUNT];
    tl_set_threads(threads);
    for (int i = 0; i < CONTESTANT_COUNT; i++) results[i] = random_tensor(2, race->result_shape, 0);
    nanosleep(&pause_between_turns, NULL);
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < CONTESTANT_COUNT; i++)
            seconds[i][round] = take_turn(race, (Contestant)i, threads, &results[i]);
    check_result(race, results, THROUGH_LLVM);
    check_result(race, results, THROUGH_C);
    for (int i = 0; i < CONTESTANT_COUNT; i++) {
        speed[i] = race->work / median(seconds[i], rounds);
        tl_free(&results[i]);
    }
    double ratio = speed[THROUGH_LLVM] / speed[BASELINE];
    printf("%-34s %7d %9.1f %8.1f %6.2f %8.1f %6.2f", race->name, threads, speed[BASELINE],
           speed[THROUGH_LLVM], ratio, speed[THROUGH_C], speed[THROUGH_C] / speed[BASELINE]);
    if (race->goal > 0) printf("  %.2f: %s", race->goal, ratio >= race->goal ? "met" : "MISSED");
    printf("\n");
    fflush(stdout);
}

void race_run(Race *race, int rounds) {
    tl_set_threads(0);
    int cores = tl_threads();
    run_with_threads(race, rounds, 1);
    if (cores > 1) run_with_threads(race, rounds, cores);
    for (int i = 0; i < 3; i++) tl_free(&race->inputs[i]);
}
