/* Every function of the vector unit, in each release that has it. */
#include "test/unit/tensix/rig.h"

enum { OLD = 1, NEW = 2, BOTH = OLD | NEW };

/* The code finds a in DST slot 0 and b in slot 1, and leaves its result in slot 0. */
static const struct {
    int releases;
    const char *code;
    double a, b, expected;
} cases[] = {
    {BOTH, "abs_tile_init(); abs_tile(0);", -1.5, 0, 1.5},
    {BOTH, "negative_tile_init(); negative_tile(0);", 1.5, 0, -1.5},
    {BOTH, "square_tile_init(); square_tile(0);", -1.5, 0, 2.25},
    {BOTH, "sign_tile_init(); sign_tile(0);", -1.5, 0, -1},
    {BOTH, "recip_tile_init(); recip_tile(0);", 8, 0, 0.125},
    {BOTH, "sqrt_tile_init(); sqrt_tile(0);", 2, 0, 1.4142136},
    {BOTH, "exp_tile_init(); exp_tile(0);", 0.5, 0, 1.6487213},
    {BOTH, "exp2_tile_init(); exp2_tile(0);", 0.5, 0, 1.4142136},
    {BOTH, "expm1_tile_init(); expm1_tile(0);", 0.5, 0, 0.64872127},
    {BOTH, "log_tile_init(); log_tile(0);", 3, 0, 1.0986123},
    {BOTH, "log1p_tile_init(); log1p_tile(0);", 3, 0, 1.3862944},
    {BOTH, "sin_tile_init(); sin_tile(0);", 0.5, 0, 0.47942554},
    {BOTH, "cos_tile_init(); cos_tile(0);", 0.5, 0, 0.87758256},
    {BOTH, "tan_tile_init(); tan_tile(0);", 0.5, 0, 0.54630249},
    {BOTH, "asin_tile_init(); asin_tile(0);", 0.5, 0, 0.52359878},
    {BOTH, "acos_tile_init(); acos_tile(0);", 0.5, 0, 1.0471976},
    {BOTH, "atan_tile_init(); atan_tile(0);", 0.5, 0, 0.46364761},
    {BOTH, "relu_tile_init(); relu_tile(0);", -2, 0, 0},
    {BOTH, "sigmoid_tile_init(); sigmoid_tile(0);", 0.5, 0, 0.62245933},
    {BOTH, "silu_tile_init(); silu_tile(0);", 0.5, 0, 0.31122967},
    {NEW, "isnan_tile_init(); isnan_tile(0);", NAN, 0, 1},
    {NEW, "isinf_tile_init(); isinf_tile(0);", -INFINITY, 0, 1},
    {NEW, "isposinf_tile_init(); isposinf_tile(0);", -INFINITY, 0, 0},
    {NEW, "isneginf_tile_init(); isneginf_tile(0);", -INFINITY, 0, 1},
    {NEW, "isfinite_tile_init(); isfinite_tile(0);", 3, 0, 1},
    {BOTH, "eqz_tile_init(); eqz_tile(0);", 0, 0, 1},
    {BOTH, "nez_tile_init(); nez_tile(0);", 0, 0, 0},
    {BOTH, "ltz_tile_init(); ltz_tile(0);", 0, 0, 0},
    {BOTH, "lez_tile_init(); lez_tile(0);", 0, 0, 1},
    {BOTH, "gtz_tile_init(); gtz_tile(0);", 0, 0, 0},
    {BOTH, "gez_tile_init(); gez_tile(0);", 0, 0, 1},
    {NEW, "sinh_tile_init(); sinh_tile(0);", 0.5, 0, 0.52109531},
    {NEW, "cosh_tile_init(); cosh_tile(0);", 0.5, 0, 1.127626},
    {NEW, "tanh_tile_init(); tanh_tile(0);", 0.5, 0, 0.46211716},
    {NEW, "asinh_tile_init(); asinh_tile(0);", 0.5, 0, 0.48121183},
    {NEW, "atanh_tile_init(); atanh_tile(0);", 0.5, 0, 0.54930614},
    {NEW, "erfc_tile_init(); erfc_tile(0);", 0.5, 0, 0.47950012},
    {NEW, "acosh_tile_init(); acosh_tile(0);", 2, 0, 1.3169579},
    {NEW, "rsqrt_tile_init(); rsqrt_tile(0);", 4, 0, 0.5},
    {OLD, "rsqrt_tile_init<false>(); rsqrt_tile<false>(0);", 2, 0, 0.70710678},
    {OLD, "erfc_tile_init<false>(); erfc_tile<false>(0);", 0.5, 0, 0.47950012},
    {OLD, "tanh_tile_init(); tanh_tile(0);", 1, 0, 0.90625},
    {OLD, "logical_not_unary_tile_init(); logical_not_unary_tile(0);", 0, 0, 1},
    {BOTH, "erf_tile_init<false>(); erf_tile<false>(0);", 0.5, 0, 0.52049988},
    {BOTH, "gelu_tile_init<false>(); gelu_tile<false>(0);", 0.5, 0, 0.34573123},
    {BOTH, "gelu_tile_init(); gelu_tile(0);", 0.5, 0, 0.34375},
    {NEW, "gelu_tanh_tile_init(); gelu_tanh_tile(0);", 0.5, 0, 0.34571401},
    {BOTH, "rounding_op_tile_init(); floor_tile(0);", -1.5, 0, -2},
    {BOTH, "rounding_op_tile_init(); ceil_tile(0);", 1.5, 0, 2},
    {NEW, "rounding_op_tile_init(); trunc_tile(0);", -1.5, 0, -1},
    {BOTH, "rounding_op_tile_init(); round_tile(0, 0);", 2.5, 0, 2},
    {BOTH, "rounding_op_tile_init(); round_tile(0, 1);", 2.375, 0, 2.4},
    {BOTH, "relu_min_tile_init(); relu_min_tile(0, TWO);", 1, 0, 2},
    {BOTH, "relu_max_tile_init(); relu_max_tile(0, TWO);", 3, 0, 2},
    {BOTH, "leaky_relu_tile_init(); leaky_relu_tile(0, TWO);", -3, 0, -6},
    {BOTH, "elu_tile_init(); elu_tile(0, TWO);", -1, 0, -1.2642411},
    {BOTH, "unary_max_tile_init(); unary_max_tile(0, TWO);", 1, 0, 2},
    {BOTH, "unary_min_tile_init(); unary_min_tile(0, TWO);", 3, 0, 2},
    {BOTH, "unary_eq_tile_init(); unary_eq_tile(0, TWO);", 2, 0, 1},
    {BOTH, "unary_eq_tile_init(); unary_eq_tile(0, 0x7F800000);", INFINITY, 0, 0},
    {BOTH, "unary_gt_tile_init(); unary_gt_tile(0, TWO);", NAN, 0, 1},
    {BOTH, "unary_ne_tile_init(); unary_ne_tile(0, TWO);", 2, 0, 0},
    {BOTH, "unary_lt_tile_init(); unary_lt_tile(0, TWO);", 1, 0, 1},
    {BOTH, "unary_gt_tile_init(); unary_gt_tile(0, TWO);", 1, 0, 0},
    {NEW, "unary_le_tile_init(); unary_le_tile(0, TWO);", 2, 0, 1},
    {NEW, "unary_ge_tile_init(); unary_ge_tile(0, TWO);", 1, 0, 0},
    {NEW, "power_tile_init(); power_tile(0, TWO);", 3, 0, 9},
    {NEW, "log_with_base_tile_init(); log_with_base_tile(0, TWO);", 3, 0, 2.1972246},
    {OLD, "power_tile_init(); power_tile(0, 3);", -3, 0, -27},
    {NEW, "power_iterative_tile_init(); power_iterative_tile(0, 3);", -3, 0, -27},
    {NEW, "clamp_tile_init(); clamp_tile(0, HALF, TWO);", 3, 0, 2},
    {BOTH, "softplus_tile_init(); softplus_tile(0, TWO, HALF, TWO);", 0.5, 0, 0.65663084},
    {BOTH, "binop_with_scalar_tile_init(); add_unary_tile(0, TWO);", 3, 0, 5},
    {BOTH, "binop_with_scalar_tile_init(); sub_unary_tile(0, TWO);", 3, 0, 1},
    {BOTH, "binop_with_scalar_tile_init(); rsub_unary_tile(0, TWO);", 3, 0, -1},
    {BOTH, "binop_with_scalar_tile_init(); mul_unary_tile(0, TWO);", 3, 0, 6},
    {BOTH, "binop_with_scalar_tile_init(); div_unary_tile(0, TWO);", 3, 0, 6},
    {BOTH, "add_binary_tile_init(); add_binary_tile(0, 1 INTO_0);", 3, 2, 5},
    {BOTH, "sub_binary_tile_init(); sub_binary_tile(0, 1 INTO_0);", 3, 2, 1},
    {BOTH, "rsub_binary_tile_init(); rsub_binary_tile(0, 1 INTO_0);", 3, 2, -1},
    {BOTH, "mul_binary_tile_init(); mul_binary_tile(0, 1 INTO_0);", 3, 2, 6},
    {BOTH, "div_binary_tile_init(); div_binary_tile(0, 1 INTO_0);", 3, 2, 1.5},
    {BOTH, "power_binary_tile_init(); power_binary_tile(0, 1 INTO_0);", 3, 2, 9},
    {BOTH, "binary_max_tile_init(); binary_max_tile(0, 1 INTO_0);", 3, 2, 3},
    {BOTH, "binary_min_tile_init(); binary_min_tile(0, 1 INTO_0);", 3, 2, 2},
    {NEW, "atan2_binary_tile_init(); atan2_binary_tile(0, 1, 0);", -3, 2, -0.98279372},
    {NEW, "fmod_binary_tile_init(); fmod_binary_tile(0, 1, 0);", -3, 2, -1},
    {NEW, "remainder_binary_tile_init(); remainder_binary_tile(0, 1, 0);", -3, 2, 1},
    {NEW, "eq_binary_tile_init(); eq_binary_tile(0, 1, 0);", -3, 2, 0},
    {NEW, "ne_binary_tile_init(); ne_binary_tile(0, 1, 0);", -3, 2, 1},
    {NEW, "lt_binary_tile_init(); lt_binary_tile(0, 1, 0);", -3, 2, 1},
    {NEW, "le_binary_tile_init(); le_binary_tile(0, 1, 0);", -3, 2, 1},
    {NEW, "gt_binary_tile_init(); gt_binary_tile(0, 1, 0);", -3, 2, 0},
    {NEW, "ge_binary_tile_init(); ge_binary_tile(0, 1, 0);", -3, 2, 0},
    {BOTH, "mask_tile_init(); mask_tile(0, 1);", NAN, 0, 0},
    {BOTH, "mask_tile_init(); mask_tile(0, 1);", 3, 1, 3},
    {OLD, "copy_dest_values_init(); copy_dest_values(0, 1);", 3, 2, 2},
    {NEW, "copy_dest_values_init(); copy_dest_values<DataFormat::Float32>(1, 0);", 3, 2, 2},
    {NEW, "where_tile_init(); where_tile<DataFormat::Float32>(1, 1, 0, 0);", NAN, 2, 2},
    {NEW, "where_tile_init(); where_tile<DataFormat::Float32>(1, 1, 0, 0);", 3, 0, 3},
    {NEW, "logical_not_tile_init(); logical_not_tile<DataFormat::Float32>(0);", 3, 0, 0},
    {BOTH, "CAST(0, 5);", 259, 0, 260},
    {BOTH, "CAST(0, 8); CAST(8, 0);", -1.5, 0, -1},
    {BOTH, "CAST(5, 8); CAST(8, 5); CAST(5, 0);", -3, 0, -3},
};

#define SHARED_HEADERS                                                                          \
    "binary_max_min copy_dest_values eltwise_binary_sfpu mask eltwise_unary/binop_with_scalar " \
    "eltwise_unary/eltwise_unary eltwise_unary/elu eltwise_unary/erf_erfc eltwise_unary/exp "   \
    "eltwise_unary/fill eltwise_unary/gelu eltwise_unary/log1p "                                \
    "eltwise_unary/negative eltwise_unary/recip eltwise_unary/relu eltwise_unary/rounding "     \
    "eltwise_unary/softplus eltwise_unary/sqrt eltwise_unary/trigonometry eltwise_unary/typecast "

static float y[COUNT(cases) * TILE];

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void check_release(const char *folder, int release, const char *headers, const char *start) {
    Rig rig = {.old = release == OLD, .config = WIDE_DST, .headers = headers};
    char *code = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&code, &size);
    fprintf(stream, "%s\nconstexpr uint32_t HALF = 0x3F000000, TWO = 0x40000000;\n", start);
    for (size_t i = 0; i < COUNT(cases); i++) {
        if (!(cases[i].releases & release)) continue;
        fprintf(stream,
                "tile_regs_acquire(); fill_tile_init(); fill_tile_bitcast(0, %uU); "
                "fill_tile_bitcast(1, %uU);\n"
                "%s emit();\n",
                bits_of((float)cases[i].a), bits_of((float)cases[i].b), cases[i].code);
        rig.outputs++;
    }
    fclose(stream);
    rig.compute = code;
    assert_ok(run_rig(folder, &rig, y));
    free(code);

    const float *found = y;
    for (size_t i = 0; i < COUNT(cases); i++) {
        if (!(cases[i].releases & release)) continue;
        for (int element = 0; element < TILE; element++, found++)
            if (!(fabs(*found - cases[i].expected) <= 1e-6 * fabs(cases[i].expected)))
                fail_msg("%s expected %.9g, found %.9g", cases[i].code, cases[i].expected, *found);
    }
}

static void functions_of_0_81(void **state) {
    check_release(
        *state, NEW,
        SHARED_HEADERS "compute_kernel_api atan2 binary_fmod binary_remainder eltwise_unary/clamp "
                       "eltwise_unary/comp eltwise_unary/isinf_isnan eltwise_unary/logical_not "
                       "eltwise_unary/rsqrt eltwise_unary/where",
        "#define INTO_0 , 0\n"
        "#define CAST(from, to) typecast_tile_init<from, to>(); typecast_tile<from, to>(0)\n"
        "compute_kernel_hw_startup(a, out);");
}

static void functions_of_0_59(void **state) {
    check_release(*state, OLD,
                  SHARED_HEADERS
                  "../compute_kernel_api tile_move_copy eltwise_unary/logical_not_noti",
                  "#define INTO_0\n"
                  "#define CAST(from, to) typecast_tile_init(); typecast_tile<from, to>(0)\n"
                  "init_sfpu(a, out); take_inputs(); copy_tile_init(a);\n"
                  "tile_regs_acquire(); copy_tile(a, 0, 0); tile_regs_commit();\n"
                  "tile_regs_wait(); tile_regs_release();");
}

static void a_narrow_dst_truncates(void **state) {
    static const Rig rig = {.outputs = 1,
                            .reader = "",
                            .headers = "eltwise_unary/fill",
                            .compute = "compute_kernel_hw_startup(a, out); fill_tile_init();\n"
                                       "tile_regs_acquire(); fill_tile(0, 259.9f); emit();"};
    assert_ok(run_rig(*state, &rig, y));
    assert_element(y, 0, 0, 258);
}

static void integers_pass_through(void **state) {
    static const Rig rig = {.outputs = 1,
                            .format = "Int32",
                            .config = WIDE_DST,
                            .headers = "tile_move_copy",
                            .compute =
                                "compute_kernel_hw_startup(a, out); take_inputs(); copy_init(a);\n"
                                "tile_regs_acquire(); copy_tile(a, 0, 0); emit();",
                            .a = {-1, 1, 16777215, -4194305}};
    assert_ok(run_rig(*state, &rig, y));
    for (int i = 0; i < TILE; i++) assert_element(y, 0, i, rig.a[i]);
}

#define WITH_UNWRITTEN_TILE(code)                                                           \
    {.outputs = 1,                                                                          \
     .reader = "cb_reserve_back(a_in, 1); cb_push_back(a_in, 1);",                          \
     .headers = "tile_move_copy eltwise_unary/comp eltwise_unary/fill eltwise_unary/where", \
     .compute = "compute_kernel_hw_startup(a, out); cb_wait_front(a, 1); copy_init(a);\n"   \
                "tile_regs_acquire(); copy_tile(a, 0, 0);\n" code " emit();"}

static void only_a_select_hides_unwritten_memory(void **state) {
    static const Rig compared = WITH_UNWRITTEN_TILE("gtz_tile_init(); gtz_tile(0);");
    static const Rig selected =
        WITH_UNWRITTEN_TILE("fill_tile_init(); fill_tile(1, 5);\n"
                            "where_tile_init(); where_tile<DataFormat::Float16_b>(1, 1, 0, 0);");
    assert_rig_fails(state, &compared, "y[0, 0, 0] was never written, or depends on padding");
    assert_ok(run_rig(*state, &selected, y));
    assert_element(y, 0, 0, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(functions_of_0_81),
        TEST(functions_of_0_59),
        TEST(a_narrow_dst_truncates),
        TEST(integers_pass_through),
        TEST(only_a_select_hides_unwritten_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
