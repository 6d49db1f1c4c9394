/* block_float.c: what bfp8 and bfp4 keep of a tensor. */
#include "compiler/ir/array.h"

#include <float.h>
#include <math.h>

enum { RUN_LENGTH = 16 };

/* There is no hidden bit, and no infinity, NaN, denormal or negative zero. */
static void quantise_run(float *run, int64_t count, int magnitude_bits) {
    int exponent = FLT_MIN_EXP;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(run[i])) run[i] = copysignf(FLT_MAX, run[i]);
        if (!isnormal(run[i])) run[i] = 0;
        if (run[i] != 0 && ilogbf(run[i]) >= exponent) exponent = ilogbf(run[i]) + 1;
    }
    double unit = ldexp(1, exponent - magnitude_bits);
    double top = ldexp(1, magnitude_bits) - 1;
    for (int64_t i = 0; i < count; i++) {
        double magnitude = fmin(nearbyint(fabsf(run[i]) / unit), top);
        run[i] = magnitude == 0 ? 0 : copysignf((float)(magnitude * unit), run[i]);
    }
}

void array_quantise(Array *array) {
    if (!array || !element_is_block_float(array->element) || !array_data(array)) return;
    int64_t width = array->shape.rank ? array->shape.sizes[array->shape.rank - 1] : 1;
    for (int64_t row = 0; row < array->count; row += width)
        for (int64_t column = 0; column < width; column += RUN_LENGTH)
            quantise_run((float *)array->data + row + column,
                         width - column < RUN_LENGTH ? width - column : RUN_LENGTH,
                         array->element == TYPE_BFP8 ? 7 : 3);
}
