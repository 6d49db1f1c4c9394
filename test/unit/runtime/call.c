#include "support.h"

/* Returns x reversed, adds that to `total`, and counts the elements. It writes before it has read
 * everything, so it is wrong on overlapping storage. A negative element fails a check. */
enum { X, TOTAL, RESULT, ELEMENTS };

static const tl_parameter parameters[] = {{"x", F32, TL_INPUT, 2},
                                          {"total", F32, TL_REF, 2},
                                          {"result", F32, TL_RESULT, 2},
                                          {"elements", F32, TL_RESULT, 0}};
static const tl_signature signature = {"flip", "a{}%s.tl:1:4", parameters, 4, 0};
static const void *seen[3];

static int body(tl_frame *frame) {
    int64_t shape[] = {tl_frame_extent(frame, X, 0), tl_frame_extent(frame, X, 1)};
    const float *x = seen[X] = tl_frame_data(frame, X);
    float *total = tl_frame_data(frame, TOTAL), *result = tl_frame_result(frame, RESULT, shape);
    float *elements = tl_frame_result(frame, ELEMENTS, NULL);
    if (!result || !elements) return -1;
    seen[TOTAL] = total;
    seen[RESULT] = result;
    int64_t count = shape[0] * shape[1];
    *elements = (float)count;
    for (int64_t i = 0; i < count; i++) {
        result[i] = x[count - 1 - i];
        if (result[i] < 0)
            return tl_frame_fail(frame, TL_ERROR_CHECK, "a{}%s.tl:2:3", "{} of {} is 100% {wrong}",
                                 LIST(INT64_MIN, count));
        total[i] += result[i];
    }
    return 0;
}

static float element_count;

static int flip(tl_tensor *x, tl_tensor *total, tl_tensor *result) {
    return tl_call(&signature, body, (void *[]){x, total, result, &element_count});
}

#define SQUARE(data, strides) ((tl_tensor[]){f32_view(data, 2, LIST(2, 2), strides)})
#define ZEROS SQUARE(FLOATS(0, 0, 0, 0), NULL)

TEST(plain_arguments_are_not_copied) {
    float x[] = {9, 1, 2, 3, 4}, total[] = {10, 10, 10, 10}, result[4];
    tl_tensor *offset = SQUARE(x, LIST(2, 1));
    offset->byte_offset = sizeof(float);
    assert_ok(flip(offset, SQUARE(total, NULL), SQUARE(result, NULL)));
    assert_floats(result, 4, 3, 2, 1);
    assert_floats(total, 14, 13, 12, 11);
    assert_floats(&element_count, 4);
    assert_memory_equal(seen, ((void *[]){x + 1, total, result}), sizeof seen);
}

TEST(a_result_without_data_is_allocated) {
    tl_tensor x = f32_view(FLOATS(1, 2, 3), 2, LIST(1, 3), LIST(77, 1)), result = {0};
    assert_ok(flip(&x, ZEROS, &result));
    assert_ptr_equal(seen[X], x.data);
    assert_int_equal(result.ndim, 2);
    assert_memory_equal(result.shape, LIST(1, 3), 2 * sizeof(int64_t));
    assert_floats(result.data, 3, 2, 1);
    tl_free(&result);
}

TEST(a_failed_check_leaves_no_result) {
    tl_tensor result = {0};
    assert_int_equal(flip(SQUARE(FLOATS(1, -2, 3, 4), NULL), ZEROS, &result), TL_ERROR_CHECK);
    assert_string_equal(tl_last_error(),
                        "a{}%s.tl:2:3: error: -9223372036854775808 of 4 is 100% {wrong}");
    assert_null(result.data);
}

TEST(strided_arguments_are_staged) {
    float total[] = {10, 20, 30, 40}, result[7] = {0};
    assert_ok(flip(SQUARE(FLOATS(1, 2), LIST(0, 1)), SQUARE(total + 3, LIST(-2, -1)),
                   SQUARE(result, LIST(2, 4))));
    assert_floats(total, 11, 22, 31, 42);
    assert_floats(result, 2, 0, 2, 0, 1, 0, 1);
}

TEST(unaligned_arguments_are_staged) {
    _Alignas(float) char x[17], result[18];
    memcpy(x + 1, FLOATS(1, 2, 3, 4), 16);
    assert_ok(flip(SQUARE(x + 1, NULL), ZEROS, SQUARE(result + 2, NULL)));
    assert_floats(result + 2, 4, 3, 2, 1);
    assert_int_equal(((uintptr_t)seen[X] | (uintptr_t)seen[RESULT]) % sizeof(float), 0);
}

TEST(an_output_may_overlap_an_input) {
    float data[] = {1, 2, 3, 4, 5};
    tl_tensor *same = SQUARE(data, NULL);
    assert_ok(flip(same, ZEROS, same));
    assert_floats(data, 4, 3, 2, 1, 5);
    assert_ok(flip(same, SQUARE(data + 1, NULL), ZEROS));
    assert_floats(data, 4, 4, 4, 4, 9);

    float x[] = {1, 2, 3, 9}, result[4];
    void *arguments[] = {SQUARE(x, NULL), ZEROS, SQUARE(result, NULL), &x[3]};
    assert_ok(tl_call(&signature, body, arguments));
    assert_floats(result, 9, 3, 2, 1);
    assert_floats(x, 1, 2, 3, 4);
}

TEST(outputs_may_interleave_but_not_overlap) {
    float data[8] = {0};
    tl_tensor *x = SQUARE(FLOATS(1, 2, 3, 4), NULL);
    assert_ok(flip(x, SQUARE(data, LIST(4, 1)), SQUARE(data + 2, LIST(4, 1))));
    assert_floats(data, 4, 3, 4, 3, 2, 1, 2, 1);
    assert_fails(flip(x, SQUARE(data, NULL), SQUARE(data + 3, NULL)), TL_ERROR_ARGUMENT,
                 "output 'result' of 'flip' overlaps 'total'");
    assert_fails(flip(x, SQUARE(data, LIST(0, 1)), ZEROS), TL_ERROR_ARGUMENT,
                 "'total' of 'flip' is written, but its strides [0, 1] make its elements overlap");
    assert_floats(data, 4, 3, 4, 3, 2, 1, 2, 1);
}

TEST(empty_tensors_need_no_data) {
    tl_tensor empty = f32_view(NULL, 2, LIST(0, 3), LIST(0, 0)), result = {0};
    assert_ok(flip(&empty, &empty, &result));
    assert_non_null(seen[X]);
    assert_memory_equal(result.shape, LIST(0, 3), 2 * sizeof(int64_t));
    assert_ok(flip(&empty, &empty, &result));
    tl_free(&result);
}

#define assert_refused(field, value, words)                                 \
    do {                                                                    \
        tl_tensor *x = ZEROS;                                               \
        x->field = value;                                                   \
        assert_fails(flip(x, ZEROS, ZEROS), TL_ERROR_ARGUMENT,              \
                     "a{}%s.tl:1:4: error: argument 'x' of 'flip' " words); \
    } while (0)

TEST(bad_arguments_are_named) {
    assert_refused(data, NULL, "has null data");
    assert_refused(device.type, 2, "is not in CPU memory");
    assert_refused(dtype.bits, 64, "has type f64, but must have type f32");
    assert_refused(dtype.lanes, 4, "has an unknown element type");
    assert_refused(ndim, 1, "has rank 1 (shape [2]), but must have rank 2");
    assert_refused(ndim, -1, "has a rank outside 0 to 8");
    assert_refused(shape, NULL, "has a null shape");
    assert_refused(shape, LIST(2, -1), "has a negative size");
    assert_refused(shape, LIST(INT64_MAX, 2), "is too large");
    assert_refused(strides, LIST(INT64_MIN, 1), "has strides too large");
    assert_refused(byte_offset, UINT64_MAX, "has a byte offset too large");
    assert_fails(flip(ZEROS, NULL, ZEROS), TL_ERROR_ARGUMENT,
                 "'total' of 'flip' is a null pointer");
    tl_tensor row = f32_view(FLOATS(0, 0, 0, 0), 2, LIST(1, 4), NULL);
    assert_fails(flip(ZEROS, ZEROS, &row), TL_ERROR_ARGUMENT,
                 "output 'result' of 'flip' has shape [1, 4], but must have shape [2, 2]");
}

enum { MANY = 100 };

static int number_each(tl_frame *frame) {
    for (int i = 0; i < MANY; i++) {
        float *result = tl_frame_result(frame, i, LIST(1));
        if (!result) return 1;
        *result = (float)i;
    }
    return 0;
}

TEST(many_results_each_need_their_own_tensor) {
    tl_parameter many[MANY];
    tl_tensor results[MANY] = {0};
    void *arguments[MANY];
    for (int i = 0; i < MANY; i++) {
        many[i] = (tl_parameter){"y", F32, TL_RESULT, 1};
        arguments[i] = &results[i];
    }
    tl_signature wide = {"wide", "wide.tl:1:1", many, MANY, 0};
    assert_ok(tl_call(&wide, number_each, arguments));
    for (int i = 0; i < MANY; i++) {
        assert_floats(results[i].data, (float)i);
        tl_free(&results[i]);
    }
    arguments[MANY - 1] = arguments[0];
    assert_fails(tl_call(&wide, number_each, arguments), TL_ERROR_ARGUMENT, "overlaps 'y'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_arguments_are_not_copied),
        cmocka_unit_test(a_result_without_data_is_allocated),
        cmocka_unit_test(a_failed_check_leaves_no_result),
        cmocka_unit_test(strided_arguments_are_staged),
        cmocka_unit_test(unaligned_arguments_are_staged),
        cmocka_unit_test(an_output_may_overlap_an_input),
        cmocka_unit_test(outputs_may_interleave_but_not_overlap),
        cmocka_unit_test(empty_tensors_need_no_data),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(many_results_each_need_their_own_tensor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
