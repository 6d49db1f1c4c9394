/* The interpreter's tensors are values, although an update moves the data. */
#include "compiler/ir/array.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { ROWS = 40, COLUMNS = 50, VERSIONS = 200 };

static Array *filled(Heap *heap, Shape shape, int64_t value) {
    Array *array = array_new(heap, TYPE_I32, &shape);
    for (int64_t i = 0; i < array->count; i++)
        scalar_store(TYPE_I32, array->data, i, (Scalar){.i = value});
    return array;
}

static void old_versions_keep_their_values(void **state) {
    (void)state;
    Heap heap = {0};
    Array *versions[VERSIONS] = {filled(&heap, (Shape){2, {ROWS, COLUMNS}}, 0)};
    for (int64_t v = 1; v < VERSIONS; v++) {
        Array *row = filled(&heap, (Shape){2, {1, 3}}, v);
        versions[v] = array_update(versions[v - 1], (int64_t[]){v % ROWS, 2}, row);
        array_release(row);
    }
    assert_true(heap.peak_bytes < (int64_t)VERSIONS * ROWS * COLUMNS * 4 / 10);
    for (int64_t turn = 0; turn < VERSIONS; turn++) {
        int64_t v = turn * 7 % VERSIONS;
        const char *data = array_data(versions[v]);
        for (int64_t row = 0; row < ROWS; row++) {
            int64_t last_writer = v < row ? 0 : v - (v - row) % ROWS;
            assert_int_equal(scalar_load(TYPE_I32, data, row * COLUMNS + 4).i, last_writer);
            assert_int_equal(scalar_load(TYPE_I32, data, row * COLUMNS + 5).i, 0);
        }
        array_release(versions[v]);
    }
    assert_int_equal(heap.bytes, 0);
}

static void sizes_that_overflow_are_refused(void **state) {
    (void)state;
    Heap heap = {0};
    assert_null(array_new(&heap, TYPE_F32, &(Shape){2, {(int64_t)1 << 40, (int64_t)1 << 40}}));
    assert_int_equal(shape_bytes(&(Shape){3, {INT64_MAX, INT64_MAX, 0}}, TYPE_F32), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_versions_keep_their_values),
        cmocka_unit_test(sizes_that_overflow_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
