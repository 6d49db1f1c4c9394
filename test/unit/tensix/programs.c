/* Whole programs: their arguments, results and statistics. */
#include "runtime/tensix/costs.h"
#include "test/unit/tensix/rig.h"

static tl_tensor patterned(const char *type, int32_t rank, const int64_t *shape, int period) {
    tl_dtype dtype;
    tl_tensor tensor;
    assert_true(tl_dtype_from_name(type, &dtype));
    assert_ok(tl_alloc(&tensor, dtype, rank, shape));
    for (int64_t i = 0; i < tl_element_count(&tensor); i++)
        tl_element_set(dtype, tensor.data, i, (double)(i * 5 % period - (period >> 1)));
    return tensor;
}

static double at(const tl_tensor *tensor, int64_t index) {
    return tl_element_get(tensor->dtype, tensor->data, index);
}

static void scales_on_three_cores(void **state) {
    (void)state;
    tl_tensor x = patterned("bf16", 2, (int64_t[]){40, 64}, 101);
    tl_tensor result = {0};
    float s = 0.375F;
    tl_tensix_stats stats;
    assert_ok(run_program("test/tensix/scale", (void *[]){&x, &s, &result}, &stats));
    assert_int_equal(tl_element_count(&result), 40 * 64);
    for (int64_t i = 0; i < tl_element_count(&x); i++) assert_true(at(&result, i) == at(&x, i) * s);
    assert_int_equal(stats.launches, 1);
    assert_int_equal(stats.cores, 3);
    assert_int_equal(stats.dram_read_bytes, 4 * 2048);
    assert_int_equal(stats.dram_write_bytes, 4 * 4096);
    assert_int_equal(stats.scratch_bytes, 0);
    /* Once launched, core 0 waits out two reads and a write, of 400 cycles or more each. */
    assert_in_range(stats.cycles - LAUNCH_CYCLES, 1200, 4000);
    tl_free(&x);
    tl_free(&result);
}

static void multiplies_ragged_matrices(void **state) {
    (void)state;
    enum { M = 70, K = 50, N = 90 };
    tl_tensor x = patterned("bf16", 2, (int64_t[]){M, K}, 11);
    tl_tensor w = patterned("bf16", 2, (int64_t[]){K, N}, 7);
    tl_tensor b = patterned("f16", 1, (int64_t[]){N}, 13);
    tl_tensor y = {0};
    assert_ok(run_program("test/tensix/linear", (void *[]){&x, &w, &b, &y}, NULL));
    for (int64_t m = 0; m < M; m++) {
        for (int64_t n = 0; n < N; n++) {
            double sum = at(&b, n);
            for (int64_t k = 0; k < K; k++) sum += at(&x, m * K + k) * at(&w, k * N + n);
            assert_true(at(&y, m * N + n) == fmax(sum, 0));
        }
    }
    tl_free(&x);
    tl_free(&w);
    tl_free(&b);
    tl_free(&y);
}

static void refuses_another_size(void **state) {
    (void)state;
    tl_tensor x = patterned("bf16", 2, (int64_t[]){40, 65}, 3);
    tl_tensor result = {0};
    float s = 1;
    int status = run_program("test/tensix/scale", (void *[]){&x, &s, &result}, NULL);
    assert_error(
        status,
        "scale.tl:1:4: error: axis 1 of 'x' has size 65, but the program was compiled for 64");
    assert_int_equal(status, TL_ERROR_ARGUMENT);
    assert_null(result.data);
    tl_free(&x);
}

/* Two launches copy a stack of padded matrices through a scratch tensor. The second adds the scalar
 * n to the first element of each page, and shifts the pages by SHIFT. */
static void write_relay(const char *folder, int shift) {
    write_file(
        folder, "copy.cpp",
        "#include <api/dataflow/dataflow_api.h>\n"
        "void kernel_main() {\n"
        "  constexpr auto first = TensorAccessorArgs<0>();\n"
        "  constexpr auto second = TensorAccessorArgs<first.next_compile_time_args_offset()>();\n"
        "  const auto from = TensorAccessor(first, get_arg_val<uint32_t>(0));\n"
        "  const auto to = TensorAccessor(second, get_arg_val<uint32_t>(1));\n"
        "  for (uint32_t page = 0; page < 20; page++) {\n"
        "    noc_async_read_page((page + SHIFT) %% 20, from, get_write_ptr(40));\n"
        "    noc_async_read_barrier();\n"
        "    *reinterpret_cast<volatile float *>(get_write_ptr(40)) += get_arg_val<int32_t>(2);\n"
        "    noc_async_write_page(page, to, get_write_ptr(40));\n"
        "    noc_async_write_barrier();\n"
        "  }\n"
        "}\n");
    const char *launch =
        "'name': 'copy', 'cores': [[10, 9, 10, 9]],"
        "'buffers': [{'index': 40, 'name': 'page', 'format': 'Float32', 'pages': 1}]";
    write_file(
        folder, "program.json",
        "{'version': 1, 'entry': 'relay', 'chip': 'blackhole', 'metalium': '0.81', 'parameters': ["
        "{'name': 'x', 'role': 'ref', 'dtype': 'f32', 'shape': [5, 33, 34], 'format': 'Float32'},"
        "{'name': 'n', 'role': 'input', 'dtype': 'i64'}],"
        "'scratch': [{'name': 't', 'shape': [5, 33, 34], 'format': 'Float32'}], 'launches': ["
        "{%s, 'kernels': [{'kind': 'reader', 'file': 'copy.cpp', 'defines': {'SHIFT': '0'},"
        " 'compile_args': [{'accessor': 'x'}, {'accessor': 't'}],"
        " 'runtime_args': [{'address': 'x'}, {'address': 't'}, 0]}]},"
        "{%s, 'kernels': [{'kind': 'writer', 'file': 'copy.cpp', 'defines': {'SHIFT': '%d'},"
        " 'compile_args': [{'accessor': 't'}, {'accessor': 'x'}],"
        " 'runtime_args': [{'address': 't'}, {'address': 'x'}, {'scalar': 'n'}]}]}]}",
        launch, launch, shift);
}

static void relays_through_scratch(void **state) {
    enum { MATRIX = 33 * 34 };
    tl_tensor x = patterned("f32", 3, (int64_t[]){5, 33, 34}, 1009);
    tl_tensor old = patterned("f32", 3, (int64_t[]){5, 33, 34}, 1009);
    int64_t n = -7;
    tl_tensix_stats stats;
    write_relay(*state, 4); /* a whole matrix */
    assert_ok(run_program(*state, (void *[]){&x, &n}, &stats));
    for (int64_t i = 0; i < tl_element_count(&x); i++) {
        bool corner = i % MATRIX / 34 % 32 == 0 && i % 34 % 32 == 0;
        assert_true(at(&x, i) == at(&old, (i + MATRIX) % tl_element_count(&x)) + (corner ? -7 : 0));
    }
    assert_int_equal(stats.launches, 2);
    assert_int_equal(stats.scratch_bytes, 20 * 4096);

    n = INT64_C(1) << 31;
    assert_error(run_program(*state, (void *[]){&x, &n}, NULL),
                 "'n' is 2147483648, which does not fit a runtime argument's 32 bits");
    tl_free(&x);
    tl_free(&old);
}

static void catches_padding_and_changes_nothing(void **state) {
    tl_tensor x = patterned("f32", 3, (int64_t[]){5, 33, 34}, 1009);
    tl_tensor old = patterned("f32", 3, (int64_t[]){5, 33, 34}, 1009);
    int64_t n = 1;
    write_relay(*state, 1); /* a page with two real columns lands on a full one */
    assert_error(run_program(*state, (void *[]){&x, &n}, NULL),
                 ": error: x[0, 0, 2] was never written, or depends on padding");
    assert_error(TL_ERROR_DEVICE, "the last write to its page is this noc_async_write");
    assert_memory_equal(x.data, old.data, (size_t)tl_element_count(&x) * sizeof(float));
    tl_free(&x);
    tl_free(&old);
}

static void runs_an_empty_program(void **state) {
    write_file(
        *state, "program.json",
        "{'version': 1, 'entry': 'f', 'chip': 'wormhole', 'metalium': '0.81', 'launches': [],"
        "'parameters': [{'name': 'y', 'role': 'result', 'dtype': 'f32', 'shape': [0, 3], 'format': "
        "'Float32'}]}");
    tl_tensor y = {0};
    assert_ok(run_program(*state, (void *[]){&y}, NULL));
    assert_int_equal(y.ndim, 2);
    assert_int_equal(y.shape[1], 3);
    tl_free(&y);
}

/* Row 0 gets a's element (17, 19) throughout, row 1 comes from the next core, and the rest is zero.
 */
static void gathers_through_pointers(void **state) {
    static Rig rig = {
        .outputs = 1,
        .cores = "[[0, 0, 1, 0]]",
        .reader =
            "static int visits;\n"
            "const uint32_t staging = get_write_ptr(halves), tile = get_write_ptr(out);\n"
            "const uint32_t offset = 4 * (768 + 16 * 1 + 3);\n"
            "noc_async_read(get_noc_addr(0, a, offset), staging + offset % 32, 4);\n"
            "cb_reserve_back(out, 1);\n"
            "for (uint32_t at = 0; at < 4096; at += MEM_ZEROS_SIZE)\n"
            "    noc_async_read(get_noc_addr(MEM_ZEROS_BASE), tile + at, MEM_ZEROS_SIZE);\n"
            "noc_async_read_barrier();\n"
            "for (int c = 0; c < 32; c++)\n"
            "    as<float>(tile)[c / 16 * 256 + c % 16] = *as<float>(staging + offset % 32);\n"
            "if (me == 0) { as<float>(tile)[16] = ++visits * 100;\n"
            "    noc_semaphore_inc(ON(1, flag), 1); noc_async_atomic_barrier(); return; }\n"
            "noc_semaphore_wait(WORD(flag), 1);\n"
            "noc_async_read(get_noc_addr(18, 18, tile + 64), tile + 64, 4);\n"
            "noc_async_read_barrier();\n"
            "as<float>(tile)[16] += ++visits;\n"
            "noc_async_write_tile(0, y, tile); noc_async_write_barrier();",
        .writer = ""};
    static float y[TILE];
    for (int i = 0; i < TILE; i++) rig.a[i] = (float)i;
    assert_ok(run_rig(*state, &rig, y));
    /* Each core has its own `visits`. */
    for (int i = 0; i < TILE; i++)
        assert_element(y, 0, i, i < SIDE ? 17 * SIDE + 19 : i == SIDE ? 101 : 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(scales_on_three_cores),
        TEST(multiplies_ragged_matrices),
        TEST(refuses_another_size),
        TEST(relays_through_scratch),
        TEST(catches_padding_and_changes_nothing),
        TEST(runs_an_empty_program),
        TEST(gathers_through_pointers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
