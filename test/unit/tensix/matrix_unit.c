/* What the matrix unit and the packer compute, and how they round. */
#include "test/unit/tensix/rig.h"

static float y[16 * TILE];

static double product_at(const float *left, const float *right, int i, bool transposed) {
    double sum = 0;
    for (int k = 0; k < SIDE; k++)
        sum += left[i / SIDE * SIDE + k] *
               right[transposed ? i % SIDE * SIDE + k : k * SIDE + i % SIDE];
    return sum;
}

static void check_elementwise(const Rig *rig) {
    for (int i = 0; i < TILE; i++) {
        int row = i % SIDE;
        int column = i - i % SIDE;
        const float *a = rig->a;
        const float *b = rig->b;
        const double expected[] = {a[i] + b[i],
                                   a[i] - b[i],
                                   a[i] * b[i],
                                   a[i] + b[row],
                                   a[i] - b[column],
                                   a[i] * b[0],
                                   a[i % SIDE * SIDE + i / SIDE],
                                   b[column],
                                   a[i] - b[i],
                                   b[i] - a[i],
                                   a[i] * b[i],
                                   2 * a[i] + b[i]};
        for (int tile = 0; tile < rig->outputs; tile++) assert_element(y, tile, i, expected[tile]);
    }
}

static void elementwise_operations(void **state) {
    static Rig rig = {
        .outputs = 12,
        .format = "Float16_b",
        .headers = "bcast eltwise_binary tile_move_copy transpose",
        .compute =
            "using R = EltwiseBinaryReuseDestType;\n"
            "compute_kernel_hw_startup(a, b, out); take_inputs(); tile_regs_acquire();\n"
            "add_init(a, b); add_tiles(a, b, 0, 0, 0);\n"
            "sub_init(a, b); sub_tiles(a, b, 0, 0, 1);\n"
            "mul_init(a, b); mul_tiles(a, b, 0, 0, 2);\n"
            "add_bcast_rows_init(a, b); add_tiles_bcast_rows(a, b, 0, 0, 3);\n"
            "emit(4); tile_regs_acquire();\n"
            "sub_bcast_cols_init(a, b); sub_tiles_bcast_cols(a, b, 0, 0, 0);\n"
            "mul_bcast_scalar_init(a, b); mul_tiles_bcast_scalar(a, b, 0, 0, 1);\n"
            "transpose_init(a); transpose_tile(a, 0, 2);\n"
            "unary_bcast_init<BroadcastType::COL>(b); unary_bcast<BroadcastType::COL>(b, 0, 3);\n"
            "emit(4); tile_regs_acquire();\n"
            "copy_init(a); for (int i = 0; i < 4; i++) copy_tile(a, 0, i);\n"
            "sub_reuse_dest_init<R::DEST_TO_SRCA>(b); sub_reuse_dest_tiles<R::DEST_TO_SRCA>(b, 0, "
            "0);\n"
            "sub_reuse_dest_init<R::DEST_TO_SRCB>(b); sub_reuse_dest_tiles<R::DEST_TO_SRCB>(b, 0, "
            "1);\n"
            "mul_reuse_dest_init<R::DEST_TO_SRCA>(b); mul_reuse_dest_tiles<R::DEST_TO_SRCA>(b, 0, "
            "2);\n"
            "add_init(a, b, true); add_tiles(a, b, 0, 0, 3); emit(4);"};
    fill_inputs(&rig);
    assert_ok(run_rig(*state, &rig, y));
    check_elementwise(&rig);
}

static void elementwise_operations_of_0_59(void **state) {
    static Rig rig = {
        .old = true,
        .outputs = 12,
        .headers = "bcast eltwise_binary tile_move_copy transpose_wh",
        .compute =
            "constexpr auto A = EltwiseBinaryReuseDestType::DEST_TO_SRCA;\n"
            "constexpr auto B = EltwiseBinaryReuseDestType::DEST_TO_SRCB;\n"
            "binary_op_init_common(a, b, out); take_inputs(); tile_regs_acquire();\n"
            "add_tiles_init(a, b); add_tiles(a, b, 0, 0, 0);\n"
            "sub_tiles_init(a, b); sub_tiles(a, b, 0, 0, 1);\n"
            "mul_tiles_init(a, b); mul_tiles(a, b, 0, 0, 2);\n"
            "add_bcast_rows_init_short(a, b); add_tiles_bcast_rows(a, b, 0, 0, 3);\n"
            "emit(4); unary_bcast_init<BroadcastType::COL>(b, out); tile_regs_acquire();\n"
            "unary_bcast<BroadcastType::COL>(b, 0, 3);\n"
            "sub_bcast_cols_init_short(a, b); sub_tiles_bcast_cols(a, b, 0, 0, 0);\n"
            "mul_tiles_bcast_scalar_init_short(a, b); mul_tiles_bcast_scalar(a, b, 0, 0, 1);\n"
            "transpose_wh_init_short(a); transpose_wh_tile(a, 0, 2);\n"
            "emit(4); tile_regs_acquire();\n"
            "copy_tile_init(a); for (int i = 0; i < 4; i++) copy_tile(a, 0, i);\n"
            "binary_dest_reuse_tiles_init<ELWSUB, A>(b); binary_dest_reuse_tiles<ELWSUB, A>(b, 0, "
            "0);\n"
            "binary_dest_reuse_tiles_init<ELWSUB, B>(b); binary_dest_reuse_tiles<ELWSUB, B>(b, 0, "
            "1);\n"
            "binary_dest_reuse_tiles_init<ELWMUL, A>(b); binary_dest_reuse_tiles<ELWMUL, A>(b, 0, "
            "2);\n"
            "add_tiles_init(a, b, true); add_tiles(a, b, 0, 0, 3); emit(4);"};
    fill_inputs(&rig);
    assert_ok(run_rig(*state, &rig, y));
    check_elementwise(&rig);
}

/* a_in holds the tiles a b b a, a block of 2 by 2, and so does b_in. */
static void matmul_blocks(void **state) {
    static Rig rig = {
        .outputs = 5,
        .config = WIDE_DST,
        .headers = "matmul",
        .reader = "for (uint32_t cb = 0; cb < 2; cb++) {\n"
                  "cb_reserve_back(cb, 4);\n"
                  "for (int i = 0; i < 4; i++) noc_async_read_tile(0, i % 3 ? b : a, "
                  "get_write_ptr(cb) + 4096 * i);\n"
                  "noc_async_read_barrier(); cb_push_back(cb, 4); }",
        .compute =
            "compute_kernel_hw_startup<SrcOrder::Reverse>(a, b, out);\n"
            "cb_wait_front(a, 4); cb_wait_front(b, 4);\n"
            "matmul_block_init(a, b, false, 2, 2, 2); tile_regs_acquire();\n"
            "for (int k = 0; k < 2; k++) matmul_block(a, b, k, 2 * k, 0, false, 2, 2, 2);\n"
            "emit(4);\n"
            "matmul_init(a, b, true); tile_regs_acquire(); matmul_tiles(a, b, 0, 1, 0); emit();"};
    fill_inputs(&rig);
    assert_ok(run_rig(*state, &rig, y));
    for (int i = 0; i < TILE; i++) {
        double diagonal = product_at(rig.a, rig.a, i, false) + product_at(rig.b, rig.b, i, false);
        double other = product_at(rig.a, rig.b, i, false) + product_at(rig.b, rig.a, i, false);
        for (int tile = 0; tile < 4; tile++)
            assert_element(y, tile, i, tile % 3 ? other : diagonal);
        assert_element(y, 4, i, product_at(rig.a, rig.b, i, true));
    }
}

static void fill_scaler(float *scaler, float factor) {
    for (int i = 0; i < TILE; i++) scaler[i] = i / SIDE % 16 == 0 ? factor : 0;
}

static void check_reductions(const float *a) {
    double row_sums[SIDE] = {0};
    double column_maxima[SIDE];
    double total = 0;
    for (int i = 0; i < TILE; i++) {
        row_sums[i / SIDE] += a[i];
        column_maxima[i % SIDE] = i < SIDE ? a[i] : fmax(column_maxima[i % SIDE], a[i]);
        total += a[i];
    }
    /* The factor is 3. A maximum takes only its exponent, and a scalar sum applies it twice. */
    for (int i = 0; i < TILE; i++) {
        assert_element(y, 0, i, i % SIDE == 0 ? 2 * 3 * row_sums[i / SIDE] : 0);
        assert_element(y, 1, i, i < SIDE ? 2 * column_maxima[i] : 0);
        assert_element(y, 2, i, i == 0 ? 9 * total : 0);
    }
}

#define REDUCTIONS                                                              \
    "constexpr auto S = PoolType::SUM, M = PoolType::MAX;\n"                    \
    "constexpr auto R = ReduceDim::REDUCE_ROW, C = ReduceDim::REDUCE_COL, A = " \
    "ReduceDim::REDUCE_SCALAR;\n"

static void reductions(void **state) {
    static Rig rig = {.outputs = 3, .config = WIDE_DST, .headers = "reduce"};
    static const char *const kernels[] = {
        REDUCTIONS "compute_kernel_hw_startup(a, b, out); take_inputs();\n"
                   "reduce_init<S, R>(a, b, out); tile_regs_acquire();\n"
                   "reduce_tile<S, R>(a, b, 0, 0, 0); reduce_tile<S, R>(a, b, 0, 0, 0); emit(); "
                   "reduce_uninit();\n"
                   "reduce_init<M, C>(a, b, out); tile_regs_acquire(); reduce_tile<M, C>(a, b, 0, "
                   "0, 0); emit();\n"
                   "reduce_init<S, A>(a, b, out); tile_regs_acquire(); reduce_tile<S, A>(a, b, 0, "
                   "0, 0); emit();",
        REDUCTIONS "reduce_init<true>(a, b, out); take_inputs(); tile_regs_acquire();\n"
                   "reduce_tile(a, b, 0, 0, 0); reduce_tile(a, b, 0, 0, 0); emit(); "
                   "reduce_revert_delta(out);\n"
                   "reduce_init_delta<false, M, C>(a, b, out); tile_regs_acquire(); reduce_tile<M, "
                   "C>(a, b, 0, 0, 0); emit();\n"
                   "reduce_init_short<S, A>(a, b, out); tile_regs_acquire(); reduce_tile<S, A>(a, "
                   "b, 0, 0, 0); emit();"};
    for (int i = 0; i < TILE; i++) rig.a[i] = (float)(i * 7 % 11 - i % SIDE);
    fill_scaler(rig.b, 3);
    for (size_t old = 0; old < COUNT(kernels); old++) {
        rig.old = old;
        rig.compute = kernels[old];
        assert_ok(run_rig(*state, &rig, y));
        check_reductions(rig.a);
    }
}

static void source_registers_cut(void **state) {
    static Rig rig = {.outputs = 1,
                      .headers = "tile_move_copy",
                      .compute = "compute_kernel_hw_startup(a, out); take_inputs(); copy_init(a);\n"
                                 "tile_regs_acquire(); copy_tile(a, 0, 0); emit();",
                      .a = {0x1.fffffep0F, INFINITY, NAN}};
    static const struct {
        const char *config;
        float kept;
    } cases[] = {{"", 0x1.fep0F},
                 {WIDE_DST, 0x1.ffcp0F},
                 {WIDE_DST ", 'unpack_to_dest': [0]", 0x1.fffffep0F}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        rig.config = cases[i].config;
        assert_ok(run_rig(*state, &rig, y));
        assert_element(y, 0, 0, cases[i].kept);
        assert_element(y, 0, 1, INFINITY);
        assert_true(isnan(y[2]));
    }
}

/* SrcA's high part is 1 and its low part 2^-5; SrcB's are 1 and 2^-7. */
static void fidelity_adds_passes(void **state) {
    static Rig rig = {
        .outputs = 2,
        .headers = "eltwise_binary matmul",
        .compute = "compute_kernel_hw_startup(a, b, out); take_inputs(); tile_regs_acquire();\n"
                   "mul_init(a, b); mul_tiles(a, b, 0, 0, 0);\n"
                   "matmul_init(b, a); matmul_tiles(b, a, 0, 0, 1); emit(2);",
        .a = {1 + 0x1p-5F, [TILE - 1] = INFINITY},
        .b = {1 + 0x1p-7F, [TILE - 1] = -2}};
    static const struct {
        const char *config;
        double product;
    } cases[] = {{WIDE_DST ", 'fidelity': 'LoFi'", 1},
                 {WIDE_DST ", 'fidelity': 'HiFi2'", 1 + 0x1p-5},
                 {WIDE_DST ", 'fidelity': 'HiFi3'", 1 + 0x1p-5 + 0x1p-7},
                 {WIDE_DST, 1 + 0x1p-5 + 0x1p-7 + 0x1p-12},
                 {"", 1 + 0x1p-5 + 0x1p-7}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        rig.config = cases[i].config;
        assert_ok(run_rig(*state, &rig, y));
        for (int tile = 0; tile < 2; tile++) {
            assert_element(y, tile, 0, cases[i].product);
            assert_element(y, tile, TILE - 1, -INFINITY);
        }
    }
}

static void packer_rounds_and_accumulates(void **state) {
    static Rig rig = {.outputs = 2,
                      .format = "Float16_b",
                      .config = WIDE_DST,
                      .headers = "eltwise_binary",
                      .compute =
                          "compute_kernel_hw_startup(a, b, out); take_inputs(); add_init(a, b);\n"
                          "tile_regs_acquire(); add_tiles(a, b, 0, 0, 0); tile_regs_commit();\n"
                          "cb_reserve_back(out, 2); tile_regs_wait();\n"
                          "pack_tile(0, out); pack_tile(0, out, 1);\n" /* pages 0 and 1 */
                          "pack_reconfig_l1_acc(1); pack_tile<true>(0, out, 1);\n"
                          "tile_regs_release(); cb_push_back(out, 2);",
                      .a = {256, -256},
                      .b = {1, -1}};
    assert_ok(run_rig(*state, &rig, y));
    assert_element(y, 0, 0, 258); /* a tie, which rounding to even would make 256 */
    assert_element(y, 0, 1, -258);
    assert_element(y, 1, 0, 516);
}

/* The second reserve needs the pop that follows it: only separate threads get past it. */
static void unpack_runs_ahead_of_pack(void **state) {
    static Rig rig = {
        .outputs = 1,
        .format = "Float16_b",
        .config = "'dst_full_sync': true",
        .headers = "eltwise_binary",
        .compute =
            "compute_kernel_hw_startup(a, b, out); take_inputs(); add_init(a, b);\n"
            "tile_regs_acquire(); add_tiles(a, b, 0, 0, 0); emit(1, halves);\n"
            "cb_wait_front(halves, 1);\n"
            "tile_regs_acquire(); add_tiles(halves, b, 0, 0, 15); add_tiles(halves, b, 0, 0, 0);\n"
            "emit(1, halves); cb_pop_front(halves, 1); cb_wait_front(halves, 1);\n"
            "tile_regs_acquire(); add_tiles(halves, b, 0, 0, 0); emit();"};
    fill_inputs(&rig);
    assert_ok(run_rig(*state, &rig, y));
    for (int i = 0; i < TILE; i++) assert_element(y, 0, i, rig.a[i] + 3 * rig.b[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(elementwise_operations),
        TEST(elementwise_operations_of_0_59),
        TEST(matmul_blocks),
        TEST(reductions),
        TEST(source_registers_cut),
        TEST(fidelity_adds_passes),
        TEST(packer_rounds_and_accumulates),
        TEST(unpack_runs_ahead_of_pack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
