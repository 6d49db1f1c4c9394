/* A kernel in the form that tlc generates: squares(n) is [0, 1, 4, ...]. */
#include <tl_kernel.h>

static int fill(tl_frame *frame, const void *captures, int64_t begin, int64_t end, void *scratch) {
    (void)frame;
    int64_t *result = *(int64_t *const *)captures, *index = scratch;
    for (*index = begin; *index < end; ++*index) result[*index] = *index * *index;
    return 0;
}

static int body(tl_frame *frame) {
    const int64_t *count = tl_frame_data(frame, 0);
    int64_t *result = tl_frame_result(frame, 1, count);
    if (!result || !tl_frame_scratch(frame, 0, sizeof(int64_t))) return 1;
    return tl_frame_parallel(frame, fill, &result, *count, 1000000);
}

int squares(int64_t count, tl_tensor *result) {
    static const tl_parameter parameters[] = {{"n", {TL_INT, 64, 1}, TL_INPUT, 0},
                                              {"result", {TL_INT, 64, 1}, TL_RESULT, 1}};
    static const tl_signature signature = {"squares", "squares.tl:1:1", parameters, 2, 0};
    return tl_call(&signature, body, (void *[]){&count, result});
}
