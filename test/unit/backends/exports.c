/* exports.c: what a C or C++ program sees of a module. */
#include "test/unit/backends/rig.h"

static const Exports exports = {.prefix = "my_", .max_threads = 1};

static const char *write_header(Node *module) {
    Text header = {.arena = &rig.cx->arena};
    c_emit_header(rig.cx, module, &exports, &header);
    write_file("scalars.h", header.data, header.length);
    return text_string(&header);
}

static void call_from(const char *language, const char *object) {
    const char *program = FORMAT("%s/caller", rig.folder);
    run_command(COMPILE(FORMAT("cc -x %s", language), "-I", rig.folder,
                        "test/unit/backends/programs/scalars_caller.txt", "-x", "none", object,
                        libtl(), "-lm", "-o", program));
    run_command((const char *[]){program, NULL});
}

TEST(c_is_called_from_cxx) {
    Node *module = read_program("scalars");
    write_header(module);
    const char *code = c_source(module, &exports);
    const char *source = write_file("scalars.c", code, strlen(code));
    const char *object = FORMAT("%s/scalars.o", rig.folder);
    const char *header = FORMAT("%s/scalars.h", rig.folder);
    run_command(COMPILE("cc -pedantic -c", "-include", header, source, "-o", object));
    call_from("c++", object);
}

TEST(native_code_is_called_from_c) {
    if (!TLC_HAS_LLVM) skip();
    Node *module = read_program("scalars");
    write_header(module);
    Text object = {.arena = &rig.cx->arena};
    assert_true(llvm_emit(rig.cx, module, &exports, &(LlvmTarget){0}, LLVM_OBJECT, &object));
    call_from("c", write_file("scalars.o", object.data, object.length));
}

TEST(the_header_gives_source_signatures) {
    const char *header = write_header(read_program("scalars"));
    assert_contains(header, "fn mix(x: Tensor<f32, [N]>, ref count: Tensor<i64, [1]>, flag: bool");
    assert_contains(header, "-> (Tensor<f32, [N + 1]>, f64, f16, bf16, bool)");
    assert_contains(header, "int my_mix(const tl_tensor *x, tl_tensor *count, bool flag");
    assert_contains(header, "int my_nothing(void);");
}

TEST(parameters_may_have_any_name) {
    Node *module = read_program("names");
    write_header(module);
    const char *header = FORMAT("%s/scalars.h", rig.folder);
    run_command(COMPILE("cc -fsyntax-only -x c -include complex.h -include math.h", header));
    run_command(COMPILE("cc -fsyntax-only -x c++", header));
    const char *code = c_source(module, &exports);
    run_command(
        COMPILE("cc -fsyntax-only -D_GNU_SOURCE", write_file("names.c", code, strlen(code))));
}

static bool may_export(const char *prefix, const char *name, bool packed) {
    Node *module = read_module(FORMAT("(function \"%s\" (block))", name));
    return c_check_exports(rig.cx, module, &(Exports){prefix, .packed = packed});
}

TEST(names_in_use_are_refused) {
    static const char *const taken[] = {"exp", "gamma", "read", "index", "isnan", "signbit",
                                        "int", "class", "main", "tl_x",  "_x",    "NULL"};
    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        assert_false(may_export("", taken[i], false));
        const char *message = diagnostics();
        assert_contains(message, FORMAT("test.sx:2:9: error: cannot export '%s'", taken[i]));
        assert_contains(message, "--prefix");
        assert_true(may_export("my_", taken[i], false));
        assert_true(may_export("", taken[i], true));
    }
    assert_false(may_export("re", "ad", false));
    assert_false(may_export("my-", "f", false));
    assert_contains(diagnostics(), "'my-f': it is not a C identifier");

    /* The last two are zlib's, which LLVM brings into the process. */
    static const char *const unused[] = {"linear", "matmul_t", "bf16_matmul", "compress",
                                         "inflate"};
    for (size_t i = 0; i < COUNT_OF(unused); i++) assert_true(may_export("", unused[i], false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(c_is_called_from_cxx),
        RIG_TEST(native_code_is_called_from_c),
        RIG_TEST(the_header_gives_source_signatures),
        RIG_TEST(parameters_may_have_any_name),
        RIG_TEST(names_in_use_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
