#include "support.h"

#include <math.h>

static uint64_t bits_of(const char *type, double value) {
    uint64_t bits = 0;
    tl_element_set(type_named(type), &bits, 0, value);
    return bits;
}

static double value_of(const char *type, uint64_t bits) {
    return tl_element_get(type_named(type), &bits, 0);
}

TEST(names_go_both_ways) {
    const char *names[] = {"bool", "i8", "i64", "u16", "f8e4m3", "f8e5m2", "f16", "bf16", "f64"};
    for (size_t i = 0; i < COUNT(names); i++)
        assert_string_equal(tl_dtype_name(type_named(names[i])), names[i]);
    tl_dtype dtype;
    assert_false(tl_dtype_from_name("float", &dtype));
    assert_null(tl_dtype_name((tl_dtype){TL_FLOAT, 32, 4}));
    assert_null(tl_dtype_name((tl_dtype){TL_INT, 4, 1}));
}

TEST(narrow_floats_have_their_known_values) {
    assert_true(value_of("f16", 0x3c00) == 1);
    assert_true(value_of("f16", 0x7bff) == 65504);
    assert_true(value_of("f16", 0x8001) == -0x1p-24);
    assert_true(value_of("f16", 0xfc00) == -INFINITY);
    assert_true(value_of("f8e4m3", 0x7e) == 448);
    assert_true(value_of("f8e4m3", 0x01) == 0x1p-9);
    assert_true(value_of("f8e5m2", 0x7b) == 57344);
    for (uint64_t bits = 0; bits <= 0xffff; bits++) {
        double wide = value_of("f32", bits << 16), narrow = value_of("bf16", bits);
        assert_true(isnan(wide) ? isnan(narrow) : wide == narrow);
    }
}

/* The doubles next to a midpoint would round to it in f32, so this catches rounding twice. */
static void check_every_midpoint(const char *type, uint64_t largest, uint64_t sign) {
    for (uint64_t bits = 0; bits < largest; bits++) {
        double low = value_of(type, bits), middle = (low + value_of(type, bits + 1)) / 2;
        assert_int_equal(bits_of(type, low), bits);
        assert_int_equal(bits_of(type, -low), bits | sign);
        assert_int_equal(bits_of(type, nextafter(middle, 0)), bits);
        assert_int_equal(bits_of(type, middle), bits + bits % 2);
        assert_int_equal(bits_of(type, nextafter(middle, INFINITY)), bits + 1);
    }
}

TEST(rounding_is_to_nearest_even) {
    check_every_midpoint("f16", 0x7bff, 0x8000);
    check_every_midpoint("bf16", 0x7f7f, 0x8000);
    check_every_midpoint("f8e4m3", 0x7e, 0x80);
    check_every_midpoint("f8e5m2", 0x7b, 0x80);
}

TEST(extremes_overflow_and_nan_is_kept) {
    assert_int_equal(bits_of("f16", 65519.999), 0x7bff);
    assert_int_equal(bits_of("f16", 65520), 0x7c00);
    assert_int_equal(bits_of("bf16", -1e300), 0xff80);
    assert_int_equal(bits_of("bf16", INFINITY), 0x7f80);
    assert_int_equal(bits_of("bf16", 5e-324), 0);
    assert_int_equal(bits_of("f8e4m3", 464), 0x7e);
    assert_true(isnan(value_of("f8e4m3", bits_of("f8e4m3", 465))));
    const char *floats[] = {"f8e4m3", "f8e5m2", "f16", "bf16", "f32", "f64"};
    double low_payload = value_of("f64", 0x7ff0000000000001);
    for (size_t i = 0; i < COUNT(floats); i++)
        assert_true(isnan(value_of(floats[i], bits_of(floats[i], low_payload))));
}

TEST(integers_truncate_and_saturate) {
    assert_true(value_of("i8", bits_of("i8", -2.9)) == -2);
    assert_int_equal(bits_of("i8", 300), 0x7f);
    assert_int_equal(bits_of("i16", -1e9), 0x8000);
    assert_int_equal(bits_of("i32", NAN), 0);
    assert_int_equal(bits_of("i64", 0x1p63), INT64_MAX);
    assert_int_equal(bits_of("i64", -INFINITY), INT64_MIN);
    assert_int_equal(bits_of("u8", -1), 0);
    assert_int_equal(bits_of("u16", 65534.9), 65534);
    assert_int_equal(bits_of("u64", 0x1p63), UINT64_C(1) << 63);
    assert_int_equal(bits_of("u64", 0x1p64), UINT64_MAX);
    assert_int_equal(bits_of("bool", 0.25), 1);
}

TEST(an_index_touches_one_element) {
    int16_t data[] = {1, 2, 3};
    tl_element_set(type_named("i16"), data, 1, -7);
    assert_memory_equal(data, ((int16_t[]){1, -7, 3}), sizeof data);
    assert_true(tl_element_get(type_named("i16"), data, 2) == 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_go_both_ways),
        cmocka_unit_test(narrow_floats_have_their_known_values),
        cmocka_unit_test(rounding_is_to_nearest_even),
        cmocka_unit_test(extremes_overflow_and_nan_is_kept),
        cmocka_unit_test(integers_truncate_and_saturate),
        cmocka_unit_test(an_index_touches_one_element),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
