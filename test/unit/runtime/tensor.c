#include "runtime/tensor.h"
#include "runtime/overlap.h"
#include "support.h"

TEST(allocation_is_aligned_and_owns_its_shape) {
    int64_t shape[] = {3, 5};
    tl_tensor tensor;
    assert_ok(tl_alloc(&tensor, type_named("f16"), 2, shape));
    shape[0] = 99;
    assert_int_equal(tl_element_count(&tensor), 15);
    assert_int_equal((uintptr_t)tensor.data % 64, 0);
    assert_int_equal(tensor.device.type, TL_CPU);
    tl_free(&tensor);
    assert_null(tensor.data);
    tl_free(&tensor);
}

TEST(scalars_and_empty_tensors_have_data) {
    tl_tensor tensor;
    assert_ok(tl_alloc(&tensor, type_named("f64"), 0, NULL));
    assert_int_equal(tl_element_count(&tensor), 1);
    tl_free(&tensor);
    assert_ok(tl_alloc(&tensor, type_named("f64"), 2, LIST(4, 0)));
    assert_non_null(tensor.data);
    tl_free(&tensor);
}

TEST(bad_shapes_are_refused) {
    tl_tensor tensor;
    tl_dtype f32 = F32;
    const int64_t huge = INT64_C(1) << 32;
    assert_fails(tl_alloc(&tensor, f32, 2, LIST(-2, -2)), TL_ERROR_ARGUMENT, "negative size");
    assert_fails(tl_alloc(&tensor, f32, 2, LIST(huge, huge)), TL_ERROR_ARGUMENT, "too large");
    assert_fails(tl_alloc(&tensor, f32, 3, LIST(huge, huge, 0)), TL_ERROR_ARGUMENT, "too large");
    assert_fails(tl_alloc(&tensor, f32, 9, LIST(1)), TL_ERROR_ARGUMENT, "rank");
    assert_fails(tl_alloc(&tensor, (tl_dtype){0}, 1, LIST(1)), TL_ERROR_ARGUMENT, "type");
}

enum { POOL_SIZE = 512, TRIALS = 20000 };

typedef struct {
    int64_t first, shape[3], strides[3];
} View;

static int64_t random_below(uint64_t *seed, int64_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(*seed >> 33) % limit;
}

static View random_view(uint64_t *seed) {
    View view = {.first = POOL_SIZE / 2 + random_below(seed, 24)};
    for (int axis = 0; axis < 3; axis++) {
        view.shape[axis] = 1 + random_below(seed, 4);
        view.strides[axis] = random_below(seed, 41) - 20;
    }
    if (random_below(seed, 2)) view.strides[2] = 1;
    return view;
}

static int64_t place_of(const View *view, int64_t index) {
    const int64_t *shape = view->shape, *strides = view->strides;
    return view->first + index / shape[2] / shape[1] * strides[0] +
           index / shape[2] % shape[1] * strides[1] + index % shape[2] * strides[2];
}

static tl_tensor tensor_of(View *view, float *pool) {
    return f32_view(pool + view->first, 3, view->shape, view->strides);
}

TEST(any_layout_is_gathered_and_scattered) {
    uint64_t seed = 1;
    float pool[POOL_SIZE], dense[64];
    for (int i = 0; i < POOL_SIZE; i++) pool[i] = (float)i;
    for (int trial = 0; trial < TRIALS; trial++) {
        View view = random_view(&seed);
        float blank[POOL_SIZE] = {0}, expected[POOL_SIZE] = {0};
        tl_tensor source = tensor_of(&view, pool), target = tensor_of(&view, blank);
        tl_tensor_gather(&source, dense);
        tl_tensor_scatter(&target, dense);
        for (int64_t i = 0; i < tl_element_count(&source); i++) {
            assert_true(dense[i] == pool[place_of(&view, i)]);
            expected[place_of(&view, i)] = dense[i];
        }
        assert_memory_equal(blank, expected, sizeof blank);
    }
}

/* Counts uses of each place, and says whether any has two. */
static bool mark_places(const View *view, int uses[POOL_SIZE]) {
    bool twice = false;
    for (int64_t i = 0; i < view->shape[0] * view->shape[1] * view->shape[2]; i++)
        twice |= uses[place_of(view, i)]++ > 0;
    return twice;
}

TEST(overlap_agrees_with_marking_each_element) {
    uint64_t seed = 2;
    float pool[POOL_SIZE];
    int outcomes[2] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        View first = random_view(&seed), second = random_view(&seed);
        tl_tensor a = tensor_of(&first, pool), b = tensor_of(&second, pool);
        int uses[POOL_SIZE] = {0};
        if (mark_places(&first, uses)) assert_true(tl_overlaps_itself(&a));
        if (tl_overlaps_itself(&a) || tl_overlaps_itself(&b)) continue;
        bool overlap = mark_places(&second, uses);
        assert_int_equal(tl_tensors_overlap(&a, &b), overlap);
        outcomes[overlap]++;
    }
    assert_true(outcomes[false] > 500 && outcomes[true] > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocation_is_aligned_and_owns_its_shape),
        cmocka_unit_test(scalars_and_empty_tensors_have_data),
        cmocka_unit_test(bad_shapes_are_refused),
        cmocka_unit_test(any_layout_is_gathered_and_scattered),
        cmocka_unit_test(overlap_agrees_with_marking_each_element),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
