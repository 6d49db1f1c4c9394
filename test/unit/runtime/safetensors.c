#include "support.h"
#include "tl_files.h"

static const char path[] = "x.safetensors";

/* Single quotes in the header stand for double ones. The data is up to three floats. */
static void write_by_hand(const char *header, size_t data_size) {
    char json[512];
    uint64_t length = strlen(header);
    for (size_t i = 0; i < length; i++) json[i] = (char)(header[i] == '\'' ? '"' : header[i]);
    tl_os_part parts[] = {{&length, 8}, {json, length}, {FLOATS(1, 2, 3), data_size}};
    assert_ok(tl_os_write(path, COUNT(parts), parts));
}

#define ENTRY(name, dtype, shape, offsets) \
    "'" name "':{'dtype':'" dtype "','shape':[" shape "],'data_offsets':[" offsets "]}"
#define ONLY(dtype, shape, offsets) "{" ENTRY("a", dtype, shape, offsets) "}"
#define AFTER_A(name, offsets) \
    "{" ENTRY("a", "F32", "2", "0,8") "," ENTRY(name, "F32", "", offsets) "}"

static const tl_tensor *get(tl_safetensors *file, const char *name) {
    const tl_tensor *tensor;
    assert_ok(tl_safetensors_get(file, name, &tensor));
    return tensor;
}

TEST(tensors_are_aligned_whatever_the_padding) {
    const char *header = "{" ENTRY("z", "F32", "", "8,12") ",'__metadata__':{'format':'pt'}," //
        ENTRY("\\u00e9", "F32", "1,2", "0,8") "," ENTRY("empty", "I8", "0,7", "8,8") "}";
    for (int padding = 0; padding < 4; padding++) {
        char padded[512];
        snprintf(padded, sizeof padded, "%s%*s", header, padding, "");
        write_by_hand(padded, 12);
        tl_safetensors *file;
        assert_ok(tl_safetensors_open(path, &file));
        assert_int_equal(tl_safetensors_count(file), 3);
        assert_string_equal(tl_safetensors_name(file, 0), "empty");
        assert_null(tl_safetensors_name(file, 3));
        assert_int_equal(get(file, "z")->ndim, 0);
        assert_floats(get(file, "z")->data, 3);
        assert_floats(get(file, "é")->data, 1, 2);
        assert_int_equal((uintptr_t)get(file, "é")->data % sizeof(float), 0);
        assert_int_equal(get(file, "empty")->shape[1], 7);
        tl_safetensors_close(file);
    }
}

TEST(a_file_may_hold_no_tensor) {
    const char *headers[] = {"{}", "{'__metadata__':{'note':'a\\u0000b'}}  "};
    for (size_t i = 0; i < COUNT(headers); i++) {
        write_by_hand(headers[i], 0);
        tl_safetensors *file;
        assert_ok(tl_safetensors_open(path, &file));
        assert_int_equal(tl_safetensors_count(file), 0);
        tl_safetensors_close(file);
    }
}

TEST(a_nul_does_not_end_a_name) {
    write_by_hand(AFTER_A("a\\u0000b", "8,12"), 12);
    tl_safetensors *file;
    assert_ok(tl_safetensors_open(path, &file));
    assert_floats(get(file, "a")->data, 1, 2);
    assert_floats(get(file, "a\300\200b")->data, 3);
    tl_safetensors_close(file);
}

TEST(writing_follows_the_format) {
    tl_tensor tensors[] = {f32_view("ab", 1, LIST(2), NULL),
                           f32_view(FLOATS(1, 2, 3, 4), 2, LIST(2, 2), LIST(1, 2))};
    tensors[0].dtype = type_named("u8");
    assert_ok(tl_safetensors_write(path, 2, (const char *[]){"\"\n", "w"}, tensors));

    const char header[] =
        "{\"w\":{\"dtype\":\"F32\",\"shape\":[2, 2],\"data_offsets\":[0, 16]},"
        "\"\\\"\\n\":{\"dtype\":\"U8\",\"shape\":[2],\"data_offsets\":[16, 18]}} ";
    char *bytes;
    size_t size;
    assert_ok(tl_os_read(path, 1024, &bytes, &size));
    assert_int_equal(size, 128 + 18);
    assert_memory_equal(bytes, LIST(120), 8);
    assert_memory_equal(bytes + 8, header, strlen(header));
    assert_floats(bytes + 128, 1, 3, 2, 4);
    assert_string_equal(bytes + 144, "ab");
    free(bytes);
}

TEST(every_type_survives_even_over_its_own_file) {
    const char *names[] = {"bool", "i8",     "i16",    "i32", "i64",  "u8",  "u16", "u32",
                           "u64",  "f8e4m3", "f8e5m2", "f16", "bf16", "f32", "f64"};
    tl_tensor tensors[COUNT(names)];
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_ok(tl_alloc(&tensors[i], type_named(names[i]), 0, NULL));
        tl_element_set(tensors[i].dtype, tensors[i].data, 0, 1);
    }
    assert_ok(tl_safetensors_write(path, COUNT(names), names, tensors));
    tl_safetensors *file;
    assert_ok(tl_safetensors_open(path, &file));
    assert_ok(tl_safetensors_write(path, 1, names, get(file, "bool")));
    for (size_t i = 0; i < COUNT(names); i++) {
        const tl_tensor *tensor = get(file, names[i]);
        assert_string_equal(tl_dtype_name(tensor->dtype), names[i]);
        assert_true(tl_element_get(tensor->dtype, tensor->data, 0) == 1);
        tl_free(&tensors[i]);
    }
    tl_safetensors_close(file);
}

TEST(bad_headers_get_their_cause) {
    const char *cases[][2] = {
        {"{'a':", "x.safetensors: error: the header is not a JSON object"},
        {"{'caf\xe9':1}", "the header is not UTF-8: see byte 13"},
        {"[1]", "not a JSON object"},
        {ONLY("F32", "3", "0,12") "x", "not a JSON object"},
        {"{'a\\nb':1}", "tensor 'a?b' has no valid \"dtype\""},
        {ONLY("F32", "-3", "0,12"), "no valid \"shape\""},
        {ONLY("F32", "1.5,2", "0,12"), "no valid \"shape\""},
        {ONLY("F32", "1e300", "0,12"), "no valid \"shape\""},
        {ONLY("F32", "3", "12"), "no valid \"data_offsets\""},
        {ONLY("F32", "3", "12,0"), "no valid \"data_offsets\""},
        {ONLY("F16", "3", "0,12"), "'a' has 12 bytes, which does not match F16 [3]"},
        {ONLY("F32", "4294967296,4294967296", "0,0"), "does not match"},
        {ONLY("F32", "4", "0,16"), "truncated: it has 12 of the 16 bytes of its data"},
        {ONLY("F32", "2", "0,8"), "longer than"},
        {AFTER_A("b", "4,8"), "'b' overlaps another"},
        {AFTER_A("b", "9,13"), "'b' follows a gap"},
        {AFTER_A("a", "8,12"), "two tensors are named 'a'"},
        {"{'__metadata__':{'n':1}}", "__metadata__ must map names to strings"},
    };
    tl_safetensors *file;
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_by_hand(cases[i][0], 12);
        assert_fails(tl_safetensors_open(path, &file), TL_ERROR_FILE, cases[i][1]);
        assert_null(file);
    }
    write_text(path, "version https://git-lfs");
    assert_fails(tl_safetensors_open(path, &file), TL_ERROR_FILE, "Git LFS pointer");
    write_bytes(path, LIST(100000001), 8);
    assert_fails(tl_safetensors_open(path, &file), TL_ERROR_FILE, "exceed the limit");
}

TEST(an_unusable_tensor_spoils_no_other) {
    write_by_hand("{" ENTRY("a", "C64", "1", "0,8") "," ENTRY("b", "F32", "", "8,12") "," //
                  ENTRY("c", "U8", "0,1,1,1,1,1,1,1,1", "0,0") "}",
                  12);
    tl_safetensors *file;
    const tl_tensor *tensor;
    assert_ok(tl_safetensors_open(path, &file));
    assert_floats(get(file, "b")->data, 3);
    assert_fails(tl_safetensors_get(file, "a", &tensor), TL_ERROR_FILE, "'a' has type C64");
    assert_fails(tl_safetensors_get(file, "c", &tensor), TL_ERROR_FILE, "'c' has rank 9");
    assert_fails(tl_safetensors_get(file, "d", &tensor), TL_ERROR_FILE,
                 "no tensor is named 'd'; the file has 'a', 'b', 'c'");
    tl_safetensors_close(file);
}

TEST(a_pipe_is_read_unless_cut_short) {
    const char header[] = ONLY("F32", "3", "0,12");
    write_by_hand(header, 12);
    for (size_t cut = 0; cut < 8 + strlen(header) + 12; cut++) {
        tl_safetensors *file;
        Pipe piped = pipe_from(path, cut);
        if (cut) {
            assert_fails(tl_safetensors_open(piped.path, &file), TL_ERROR_FILE, "truncated");
        } else {
            assert_ok(tl_safetensors_open(piped.path, &file));
            assert_floats(get(file, "a")->data, 1, 2, 3);
            tl_safetensors_close(file);
        }
        close(piped.descriptor);
    }
}

TEST(bad_names_write_nothing) {
    tl_tensor one = f32_view(FLOATS(1), 0, NULL, NULL), tensors[] = {one, one};
    assert_fails(tl_safetensors_write(path, 2, (const char *[]){"a", "a"}, tensors),
                 TL_ERROR_ARGUMENT, "tensor 'a' is given twice");
    assert_fails(tl_safetensors_write(path, 1, (const char *[]){"__metadata__"}, tensors),
                 TL_ERROR_ARGUMENT, "reserves");
    assert_fails(tl_safetensors_write(path, 1, (const char *[]){"caf\xe9"}, tensors),
                 TL_ERROR_ARGUMENT, "has a name that is not UTF-8");
    tensors[0].dtype = type_named("string");
    assert_fails(tl_safetensors_write(path, 1, (const char *[]){"a"}, tensors), TL_ERROR_ARGUMENT,
                 "has an unknown element type");
    assert_int_equal(count_entries("."), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(tensors_are_aligned_whatever_the_padding),
        TEST_IN_FOLDER(a_file_may_hold_no_tensor),
        TEST_IN_FOLDER(a_nul_does_not_end_a_name),
        TEST_IN_FOLDER(writing_follows_the_format),
        TEST_IN_FOLDER(every_type_survives_even_over_its_own_file),
        TEST_IN_FOLDER(bad_headers_get_their_cause),
        TEST_IN_FOLDER(an_unusable_tensor_spoils_no_other),
        TEST_IN_FOLDER(a_pipe_is_read_unless_cut_short),
        TEST_IN_FOLDER(bad_names_write_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
