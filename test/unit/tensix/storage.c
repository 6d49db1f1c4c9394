/* Tensors in every format, and what else passes between a host and its kernels. */
#include <fcntl.h>
#include <unistd.h>

#include "test/unit/tensix/rig.h"

enum { ROWS = 2, COLUMNS = 20, ELEMENTS = ROWS * COLUMNS };

/* One reader, with the tensors x and y and a page of memory. `extras` adds keys to the program. */
typedef struct {
    const char *dtype, *format, *release, *extras, *body;
} Mover;

static int run_mover(const char *folder, Mover mover, const void *x, void *y, int64_t n) {
    bool old = mover.release != NULL;
    write_file(folder, "k.cpp",
               "#include <%sdataflow_api.h>\n#include <%sdebug/dprint.h>\n"
               "#define ARG get_arg_val<uint32_t>\n"
               "void kernel_main() { DeviceZoneScopedN('all');\n"
               "const uint32_t page = get_write_ptr(0), x = ARG(0), y = ARG(1);\n"
               "auto at = [](uint32_t base, uint32_t bytes) {\n"
               "    return InterleavedAddrGen<true>{base, bytes}.get_noc_addr(0); };\n%s\n}\n",
               old ? "" : "api/dataflow/", old ? "" : "api/", mover.body);
    write_file(folder, "program.json",
               "{'version': 1, 'entry': 'f', 'chip': 'blackhole', 'metalium': '%s', 'parameters': ["
               "{'name': 'x', 'role': 'input', 'dtype': '%s', 'shape': [2, 20], 'format': '%s'},"
               "{'name': 'y', 'role': 'ref', 'dtype': '%s', 'shape': [2, 20], 'format': '%s'},"
               "{'name': 'n', 'role': 'input', 'dtype': 'i64'}],"
               "'scratch': [{'name': 'status', 'shape': [32, 32], 'format': 'UInt32'}], %s"
               "'launches': [{'name': 'f', 'cores': [[7, 3, 7, 3]],"
               "'buffers': [{'index': 0, 'name': 'page', 'format': 'Raw64', 'pages': 1}],"
               "'kernels': [{'kind': 'reader', 'noc': 1, 'file': 'k.cpp', 'runtime_args': "
               "[{'address': 'x'},"
               "{'address': 'y'}, {'scalar_low': 'n'}, {'scalar_high': 'n'}, {'address': 'status'},"
               "{'noc_x': [7]}, {'noc_y': 3}]}]}]}",
               either(mover.release, "0.81"), mover.dtype, mover.format, mover.dtype, mover.format,
               either(mover.extras, ""));
    static const int64_t shape[] = {ROWS, COLUMNS};
    tl_tensor tensors[] = {f32_tensor(x, 2, shape), f32_tensor(y, 2, shape)};
    assert_true(tl_dtype_from_name(mover.dtype, &tensors[0].dtype));
    tensors[1].dtype = tensors[0].dtype;
    return run_program(folder, (void *[]){&tensors[0], &tensors[1], &n}, NULL);
}

/* Element (1, 17) is at 256 + 16 + 1, in the second face. */
#define ADD_ONE(T, bytes)                                                            \
    "noc_async_read(at(x, " #bytes "), page, " #bytes "); noc_async_read_barrier();" \
    "((volatile " #T " *)page)[273] += 1;"                                           \
    "noc_async_write(page, at(y, " #bytes "), " #bytes "); noc_async_write_barrier();"

static void integers_keep_every_bit(void **state) {
    int64_t wide[ELEMENTS], wide_out[ELEMENTS];
    int8_t narrow[ELEMENTS], narrow_out[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++) {
        wide[i] = INT64_MIN + 3 * (int64_t)i;
        narrow[i] = (int8_t)(i - 30);
    }
    assert_ok(run_mover(*state, (Mover){"i64", "Raw64", .body = ADD_ONE(int64_t, 8192)}, wide,
                        wide_out, 0));
    assert_ok(run_mover(*state, (Mover){"i8", "Raw8", .body = ADD_ONE(int8_t, 1024)}, narrow,
                        narrow_out, 0));
    for (int i = 0; i < ELEMENTS; i++) {
        assert_int_equal(wide_out[i], wide[i] + (i == COLUMNS + 17));
        assert_int_equal(narrow_out[i], narrow[i] + (i == COLUMNS + 17));
    }

    Mover by_value = {"i64", "UInt16", .body = ADD_ONE(uint16_t, 2048)};
    for (int i = 0; i < ELEMENTS; i++) wide[i] = 65535 - i;
    assert_ok(run_mover(*state, by_value, wide, memset(wide_out, 0, sizeof wide_out), 0));
    for (int i = 0; i < ELEMENTS; i++) assert_int_equal(wide_out[i], wide[i] + (i == COLUMNS + 17));
    wide[21] = -1;
    assert_error(run_mover(*state, by_value, wide, wide_out, 0),
                 "x[1, 1] is -1, which does not fit UInt16");
    assert_error(run_mover(*state, (Mover){"i64", "Raw32", .body = ""}, wide, wide_out, 0),
                 "i64 has 64 bits, so Raw32 cannot hold it");
}

static void assert_prints(const char *folder, Mover mover, const float *x, const char *expected) {
    static float y[ELEMENTS];
    Path path = path_in(folder, "printed");
    fflush(stdout);
    int saved = dup(STDOUT_FILENO);
    int file = open(path.text, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (saved < 0 || file < 0 || dup2(file, STDOUT_FILENO) < 0) abort();
    int status = run_mover(folder, mover, x, y, -(INT64_C(5) << 32));
    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(file);
    assert_ok(status);
    char *text = NULL;
    size_t size = 0;
    assert_ok(tl_os_read(path.text, 4096, &text, &size));
    assert_string_equal(text, expected);
    free(text);
}

#define SHOW_BYTES(bytes)                                                            \
    "noc_async_read(at(x, " #bytes "), page, " #bytes "); noc_async_read_barrier();" \
    "auto *b = (volatile uint8_t *)page;"                                            \
    "DPRINT('{} {:02x} {:02x} {:02x} {:02x} {:02x}\\n', b[0], b[64], b[65], b[66], b[67], b[68]);"

/* Under an exponent of 2^1, a unit is 1/32 in Bfp8_b and 1/2 in Bfp4_b. */
static void host_encodes_block_floats(void **state) {
    static const float x[ELEMENTS] = {3.999F, -1.25F, 2.5F / 32, -0.01F, 0.75F};
    assert_prints(*state, (Mover){"f32", "Bfp8_b", .body = SHOW_BYTES(1088)}, x,
                  "128 7f a8 02 00 18\n");
    assert_prints(*state, (Mover){"f32", "Bfp4_b", .body = SHOW_BYTES(576)}, x,
                  "128 a7 00 02 00 00\n");
}

static void engines_unpack_and_pack_block_floats(void **state) {
    static Rig rig = {.outputs = 1,
                      .headers = "eltwise_binary",
                      .config = WIDE_DST,
                      .compute =
                          "compute_kernel_hw_startup(a, b, out); add_init(a, b); take_inputs();"
                          "tile_regs_acquire(); add_tiles(a, b, 0, 0, 0); emit();",
                      .a = {2, 1.0F / 32, -1.5F, [16] = 0.125F},
                      .b = {0, 1.0F / 64, -0.25F, 1.0F / 256, [17] = -96}};
    static float y[TILE];
    static const struct {
        const char *format;
        float first[4], later[2];
    } cases[] = {{"Bfp8_b", {2, 2.0F / 32, -1.75F, 0}, {0, -96}}, /* a tie goes away from zero */
                 {"Bfp4_b", {2, 0, -1.5F, 0}, {0, -96}}};         /* and this is cut */
    for (size_t k = 0; k < COUNT(cases); k++) {
        rig.format = cases[k].format;
        assert_ok(run_rig(*state, &rig, y));
        for (int i = 0; i < 4; i++) assert_element(y, 0, i, cases[k].first[i]);
        for (int i = 0; i < 2; i++) assert_element(y, 0, 16 + i, cases[k].later[i]);
    }
}

/* Read as rows, two pages are one matrix of 32 by 64. */
static void engines_tilize_and_untilize(void **state) {
    static Rig rig = {
        .outputs = 4,
        .headers = "tilize pack_untilize",
        .config = WIDE_DST,
        .reader = "cb_reserve_back(a_in, 2); cb_reserve_back(b_in, 2);"
                  "for (uint32_t i = 0; i < 2048; i++)"
                  "    as<float>(get_write_ptr(a_in))[i] = as<float>(get_write_ptr(b_in))[i] = i;"
                  "cb_push_back(a_in, 2); cb_push_back(b_in, 2);"};
    static float y[4 * TILE];
#define TILIZE                                                              \
    "cb_wait_front(a, 2); cb_reserve_back(out, 2); tilize_init(a, 2, out);" \
    "tilize_block(a, 2, out); cb_push_back(out, 2);"
#define UNTILIZE                                                                   \
    "cb_wait_front(b, 2); cb_reserve_back(out, 2); pack_untilize_init<2>(b, out);" \
    "pack_untilize_block<2>(b, 1, out); cb_push_back(out, 2);"
    for (int old = 0; old < 2; old++) {
        rig.old = old;
        rig.compute = old ? TILIZE "tilize_uninit(a, out);" UNTILIZE
                          : "compute_kernel_hw_startup(a, out);" TILIZE
                            "tilize_uninit(a, out);" UNTILIZE;
        assert_ok(run_rig(*state, &rig, y));
        for (int i = 0; i < 2 * TILE; i++) {
            int tile = i / TILE;
            int row = i % TILE / SIDE;
            int column = i % SIDE;
            int in_rows = row * 2 * SIDE + tile * SIDE + column;
            int in_pages =
                tile * TILE + row / 16 * 512 + column / 16 * 256 + row % 16 * 16 + column % 16;
            assert_element(y, tile, i % TILE, in_rows);
            int face = in_rows % TILE / 256; /* the host reads the untilized rows as faces */
            assert_element(y, 2 + in_rows / TILE,
                           (face / 2 * 16 + in_rows % 256 / 16) * SIDE + face % 2 * 16 +
                               in_rows % 16,
                           in_pages);
        }
    }
    /* Rule 23 */
    rig.old = false;
    rig.compute = "compute_kernel_hw_startup(a, out);" TILIZE UNTILIZE;
    assert_rig_fails(state, &rig,
                     "still change the layout for the tilize_init of line 1: call its uninit");
}

static void compute_reads_words_of_a_page(void **state) {
    static Rig rig = {
        .outputs = 1,
        .headers = "eltwise_unary/fill",
        .config = WIDE_DST,
        .compute =
            "compute_kernel_hw_startup(a, out); take_inputs(); float sum = 0;"
            "for (uint32_t i = 0; i < 20; i++) sum += __builtin_bit_cast(float, read_tile_value(a, "
            "0, i));"
            "fill_tile_init(); tile_regs_acquire(); fill_tile(0, sum); if (sum == 7) emit();",
        .a = {[1] = 3, [16] = 100, [SIDE + 3] = 4}}; /* words 16 to 19 are in row 1 */
    static float y[TILE];
    assert_ok(run_rig(*state, &rig, y));
    assert_element(y, 0, 0, 7);
}

static void prints_in_both_spellings(void **state) {
    static const float x[ELEMENTS];
    assert_prints(
        *state,
        (Mover){
            "f32", "Float32",
            .body =
                "DPRINT('n={} {} {{{:#x}}} ', int64_t(ARG(2) | uint64_t(ARG(3)) << 32), ~0U, 255);"
                "DPRINT_DATA0('no\\n'); DPRINT_DATA1('{} {:.2f} {} ', 0.1f, 2.0f, true);"
                "DPRINT('({}, {}) ({}, {})\\n', ARG(5), ((uint32_t *)get_arg_addr(5))[1], my_x[1], "
                "my_y[1]);"},
        x, "n=-21474836480 4294967295 {0xff} 0.1 2.00 true (10, 5) (10, 5)\n");
    assert_prints(
        *state,
        (Mover){"f32", "Float32", "0.59",
                .body = "DPRINT << '{} ' << -3 << ' ' << HEX() << 255U << DEC() << ' ' << 0.5f"
                        " << ' ' << BF16(0x4040) << ENDL();"},
        x, "{} -3 ff 0.5 3\n");
}

static void reports_a_failed_check(void **state) {
    static float x[ELEMENTS];
    Mover mover = {
        "f32", "Float32",
        .extras =
            "'checks': {'tensor': 'status', 'messages': [{'location': 'f.tl:1:1', 'text': 'no'},"
            "{'location': 'f.tl:4:12', 'text': 'index {} of {u} {{at}} {f}'}]},",
        .body = "auto *record = (volatile int64_t *)page;"
                "record[0] = ARG(2); record[1] = record[2] = -1; record[3] = 0x3fc00000;"
                "noc_async_write(page, at(ARG(4), 4096) + 128, 64); noc_async_write_barrier();"};
    static float y[ELEMENTS];
    assert_ok(run_mover(*state, mover, x, y, 0));
    assert_int_equal(run_mover(*state, mover, x, y, 2), TL_ERROR_CHECK);
    assert_string_equal(tl_last_error(),
                        "f.tl:4:12: error: index -1 of 18446744073709551615 {at} 1.5\n"
                        "  in the reader of core (7, 3), launch 'f'");
    assert_error(run_mover(*state, mover, x, y, 3), "reports check 3, but the program has 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(integers_keep_every_bit),
        TEST(host_encodes_block_floats),
        TEST(engines_unpack_and_pack_block_floats),
        TEST(engines_tilize_and_untilize),
        TEST(compute_reads_words_of_a_page),
        TEST(prints_in_both_spellings),
        TEST(reports_a_failed_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
