/* agree.c: compares the tensor "result" of two safetensors files, for demo.sh.
 *
 *   agree FILE REFERENCE LIMIT
 *
 * An element's error is its difference over the sum of its reference's size and the reference
 * tensor's root mean square. The exit status is 1 if any is above the limit. */
#include "tl_files.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const tl_tensor *result_in(const char *path, tl_safetensors **file) {
    const tl_tensor *tensor;
    if (tl_safetensors_open(path, file) == TL_OK &&
        tl_safetensors_get(*file, "result", &tensor) == TL_OK)
        return tensor;
    fprintf(stderr, "%s\n", tl_last_error());
    exit(1);
}

static double element(const tl_tensor *tensor, int64_t index) {
    return tl_element_get(tensor->dtype, tensor->data, index);
}

/* Infinite for another shape, or a NaN. */
static double largest_error(const tl_tensor *actual, const tl_tensor *reference) {
    if (actual->ndim != reference->ndim ||
        memcmp(actual->shape, reference->shape, (size_t)actual->ndim * sizeof(int64_t)) != 0)
        return INFINITY;
    int64_t count = tl_element_count(reference);
    double squares = 0, largest = 0;
    for (int64_t i = 0; i < count; i++) squares += element(reference, i) * element(reference, i);
    for (int64_t i = 0; i < count; i++) {
        double wanted = element(reference, i), difference = fabs(element(actual, i) - wanted);
        double error = difference / (fabs(wanted) + sqrt(squares / (double)count));
        if (difference != 0) largest = isnan(error) ? INFINITY : fmax(largest, error);
    }
    return largest;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: agree FILE REFERENCE LIMIT\n", stderr);
        return 2;
    }
    tl_safetensors *files[2];
    const tl_tensor *actual = result_in(argv[1], &files[0]);
    const tl_tensor *reference = result_in(argv[2], &files[1]);
    double error = largest_error(actual, reference), limit = strtod(argv[3], NULL);
    printf("%s: largest relative error %.1e, limit %.1e\n", error <= limit ? "agree" : "DIFFER",
           error, limit);
    tl_safetensors_close(files[0]);
    tl_safetensors_close(files[1]);
    return error <= limit ? 0 : 1;
}
