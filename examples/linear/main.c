/* Calls the kernel of linear.tl on arrays of the program's own. */
#include "linear.h"

#include <stdio.h>

enum { M = 2, K = 3, N = 2 };

static tl_tensor f32_view(void *data, int32_t ndim, int64_t *shape) {
    return (tl_tensor){.data = data,
                       .device = {TL_CPU, 0},
                       .ndim = ndim,
                       .dtype = {TL_FLOAT, 32, 1},
                       .shape = shape};
}

int main(void) {
    float x_data[M][K] = {{1, 2, 3}, {4, 5, 6}};
    float w_data[K][N] = {{1, -3}, {0, 1}, {2, 1}};
    float b_data[N] = {0.5F, -1};
    const float expected[M][N] = {{7.5F, 1}, {16.5F, 0}};

    tl_tensor x = f32_view(x_data, 2, (int64_t[]){M, K});
    tl_tensor w = f32_view(w_data, 2, (int64_t[]){K, N});
    tl_tensor b = f32_view(b_data, 1, (int64_t[]){N});
    tl_tensor y = {0}; /* it has no data, so the call allocates it */
    if (linear(&x, &w, &b, &y) != TL_OK) {
        fprintf(stderr, "%s\n", tl_last_error());
        return 1;
    }

    const float(*rows)[N] = y.data;
    int wrong = 0;
    for (int m = 0; m < M; m++) {
        for (int n = 0; n < N; n++) {
            printf("%6.1f", rows[m][n]);
            wrong += rows[m][n] != expected[m][n];
        }
        printf("\n");
    }
    tl_free(&y);
    if (wrong) fprintf(stderr, "%d of these are not what was expected\n", wrong);
    return wrong != 0;
}
