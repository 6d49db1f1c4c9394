/* main.c: `make bench`. A missed goal is printed; only a wrong result is a failure. */
#include "runtime/os/os.h"
#include "test/bench/bench.h"

#include <stdio.h>
#include <stdlib.h>

enum { COMPILES = 11, COMPILE_GOAL_MS = 100 };

static void time_compiler(const char *const *command) {
    double milliseconds[COMPILES];
    for (int i = 0; i < COMPILES; i++) {
        double start = seconds_now();
        require(tl_os_run(1, &command));
        milliseconds[i] = (seconds_now() - start) * 1e3;
    }
    double typical = median(milliseconds, COMPILES);
    for (; *command; command++) printf("%s%s", *command, command[1] ? " " : "\n");
    printf("takes %.0f ms, start-up included (the median of %d). Goal: under %d ms: %s\n", typical,
           COMPILES, COMPILE_GOAL_MS, typical < COMPILE_GOAL_MS ? "met" : "MISSED");
}

int main(int argc, char **argv) {
    long rounds = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (rounds < 1 || rounds > MAX_ROUNDS) {
        fprintf(stderr, "usage: bench ROUNDS COMPILE_COMMAND...   with 1 to %d rounds\n",
                MAX_ROUNDS);
        return 2;
    }
    time_compiler((const char *const *)argv + 2);
    printf(
        "\nKernels are called through the C interface, with sizes given at run time. Contestants\n"
        "take turns. A figure is the median, over %ld rounds, of a turn's fastest call.\n",
        rounds);
    race_linear_layers((int)rounds);
    race_chain((int)rounds);
    race_fusion((int)rounds);
    return 0;
}
