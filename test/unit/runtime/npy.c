#include "support.h"
#include "tl_files.h"

/* Debian's NumPy is installed for this interpreter, whatever PATH holds. */
static void run_numpy(const char *script) {
    const char *const command[] = {"/usr/bin/python3", "-c", script, NULL};
    assert_ok(tl_os_run(1, (const char *const *[]){command}));
}

static void write_npy(const char *header, size_t data_size) {
    uint16_t length = (uint16_t)strlen(header);
    tl_os_part parts[] = {
        {"\x93NUMPY\1\0", 8}, {&length, 2}, {header, length}, {FLOATS(1, 2, 3), data_size}};
    assert_ok(tl_os_write("x.npy", COUNT(parts), parts));
}

#define HEADER(descr, shape) "{'descr': " descr ", 'fortran_order': False, 'shape': " shape ", }\n"

TEST(what_numpy_writes_is_read_and_written_back) {
    enum { CASES = 12 * 2 * 2 * 4 };
    const char *cases =
        "import itertools, numpy as np\n"
        "for i, (kind, endian, order, shape) in enumerate(itertools.product(\n"
        "        'b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8'.split(), '<>', 'CF',\n"
        "        [(), (5,), (0, 3), (2, 3, 4)])):\n"
        "    x = np.arange(1, 1 + np.prod(shape)).reshape(shape).astype(endian + kind, order)\n";
    char script[1024], path[32];
    snprintf(script, sizeof script, "%s%s", cases,
             "    with open(f'{i}.npy', 'wb') as file:\n"
             "        np.lib.format.write_array(file, x, (1 + i % 3, 0))\n");
    run_numpy(script);
    for (int i = 0; i < CASES; i++) {
        tl_tensor tensor;
        snprintf(path, sizeof path, "%d.npy", i);
        assert_ok(tl_npy_read(path, &tensor));
        for (int64_t j = 0; j < tl_element_count(&tensor); j++)
            assert_int_equal(tl_element_get(tensor.dtype, tensor.data, j),
                             tensor.dtype.code == TL_BOOL ? 1 : j + 1);
        snprintf(path, sizeof path, "%d.out", i);
        assert_ok(tl_npy_write(path, &tensor));
        tl_free(&tensor);
    }
    snprintf(script, sizeof script, "%s%s", cases,
             "    y = np.load(f'{i}.out')\n"
             "    assert y.dtype == kind and np.array_equal(x, y), (i, x, y)\n");
    run_numpy(script);
}

TEST(other_writers_spellings_are_read) {
    const char *headers[] = {"{\"shape\":(1,3),\"fortran_order\":False,\"descr\":\"=f4\"}",
                             HEADER("'<f4'", "(1L, 3L)"), HEADER("'f4'", "( 1 , 3 , )")};
    for (size_t i = 0; i < COUNT(headers); i++) {
        tl_tensor tensor;
        write_npy(headers[i], 12);
        assert_ok(tl_npy_read("x.npy", &tensor));
        assert_memory_equal(tensor.shape, LIST(1, 3), 2 * sizeof(int64_t));
        assert_floats(tensor.data, 1, 2, 3);
        tl_free(&tensor);
    }
}

TEST(bad_headers_get_their_cause) {
    const char *cases[][2] = {
        {HEADER("'<f4'", "(4,)"), "x.npy: error: the file is truncated: it has 12 of the 16 bytes"},
        {HEADER("'<f4'", "(2,)"), "longer than"},
        {HEADER("'<f4'", "(1000000000000,)"), "truncated"},
        {HEADER("'<f4'", "(99999999999999999999,)"), "too large"},
        {HEADER("'<f4'", "(-3,)"), "damaged"},
        {HEADER("'<f4'", "(1, 1, 1, 1, 1, 1, 1, 1, 3)"), "rank 9"},
        {HEADER("'<c8'", "(3,)"), "'<c8' is not supported"},
        {HEADER("'<f16'", "(3,)"), "'<f16' is not supported"},
        {HEADER("'|O'", "(3,)"), "'|O' is not supported"},
        {HEADER("''", "(3,)"), "'' is not supported"},
        {HEADER("'<V2'", "(6,)"), "use a .safetensors file"},
        {HEADER("'<f1'", "(12,)"), "use a .safetensors file"},
        {HEADER("[('a', '<f4')]", "(3,)"), "named fields"},
        {HEADER("'<f4'", "(3,)") "x", "damaged"},
        {"{'descr': '<f4', 'shape': (3,), 'shape': (3,)}", "damaged"},
        {"{'descr': '<f4", "damaged"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        tl_tensor tensor;
        write_npy(cases[i][0], 12);
        assert_fails(tl_npy_read("x.npy", &tensor), TL_ERROR_FILE, cases[i][1]);
        assert_null(tensor.data);
    }
}

TEST(other_files_are_recognised) {
    const char *cases[][2] = {{"", "the file is empty"},
                              {"1.0,2.0,3.0\n", "not a .npy file"},
                              {"PK\3\4 and so on", "zip archive"},
                              {"version https://git-lfs", "Git LFS pointer"},
                              {"\x93NUMPY\4\1 and so on", "version 4.1"}};
    tl_tensor tensor;
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_text("x.npy", cases[i][0]);
        assert_fails(tl_npy_read("x.npy", &tensor), TL_ERROR_FILE, cases[i][1]);
    }
    assert_fails(tl_npy_read(".", &tensor), TL_ERROR_FILE, "Is a directory");
}

TEST(a_pipe_is_read_unless_cut_short) {
    tl_tensor tensor, transposed = f32_view(FLOATS(1, 2, 3, 4), 2, LIST(2, 2), LIST(1, 2));
    assert_ok(tl_npy_write("x.npy", &transposed));
    for (size_t cut = 0; cut < 128 + 16; cut++) {
        Pipe piped = pipe_from("x.npy", cut);
        if (cut) {
            assert_fails(tl_npy_read(piped.path, &tensor), TL_ERROR_FILE, "truncated");
        } else {
            assert_ok(tl_npy_read(piped.path, &tensor));
            assert_floats(tensor.data, 1, 3, 2, 4);
            tl_free(&tensor);
        }
        close(piped.descriptor);
    }
}

TEST(bf16_is_refused_and_the_old_file_kept) {
    tl_tensor tensor = f32_view(FLOATS(0), 1, LIST(2), NULL);
    tensor.dtype = type_named("bf16");
    write_text("x.npy", "old");
    assert_fails(tl_npy_write("x.npy", &tensor), TL_ERROR_ARGUMENT,
                 "x.npy: error: .npy cannot hold bf16; write a .safetensors file");
    assert_file("x.npy", "old");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(what_numpy_writes_is_read_and_written_back),
        TEST_IN_FOLDER(other_writers_spellings_are_read),
        TEST_IN_FOLDER(bad_headers_get_their_cause),
        TEST_IN_FOLDER(other_files_are_recognised),
        TEST_IN_FOLDER(a_pipe_is_read_unless_cut_short),
        TEST_IN_FOLDER(bf16_is_refused_and_the_old_file_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
