/* Reading program.json. Each case changes one thing in a valid file. */
#include "test/unit/tensix/rig.h"

static const char valid[] =
    "{'version': 1, 'entry': 'f', 'chip': 'wormhole', 'metalium': '0.81',\n"
    "'parameters': [{'name': 's', 'role': 'input', 'dtype': 'i32'},\n"
    "  {'name': 'y', 'role': 'result', 'dtype': 'f16', 'shape': [3, 40], 'format': 'Float32'}],\n"
    "'launches': [{'name': 'f', 'cores': [[0, 0, 1, 0]], 'semaphores': [],\n"
    "  'buffers': [{'index': 0, 'name': 'in', 'format': 'Float16_b', 'pages': 2},\n"
    "              {'index': 1, 'name': 'out', 'format': 'Float32', 'pages': 3}],\n"
    "  'kernels': [{'kind': 'compute', 'file': 'k.cpp', 'defines': {'N': '1'},\n"
    "    'compile_args': [-1, {'accessor': 'y'}],\n"
    "    'runtime_args': [7, [1, 2], {'address': 'y'}, {'scalar': 's'}],\n"
    "    'config': {'fidelity': 'LoFi', 'fp32_dest_acc': true, 'unpack_to_dest': [1]}}]}]}\n";

static int open_edited(const char *folder, const char *old, const char *replacement,
                       tl_tensix_program **program) {
    const char *at = strstr(valid, old);
    assert_non_null(at);
    write_file(folder, "k.cpp", "\n");
    write_file(folder, "wide.cpp", "\xFF\xFE\n");
    write_file(folder, "program.json", "%.*s%s%s", (int)(at - valid), valid, replacement,
               at + strlen(old));
    return tl_tensix_open(path_in(folder, "program.json").text, program);
}

static void describes_its_parameters(void **state) {
    tl_tensix_program *program = NULL;
    assert_ok(open_edited(*state, "{", "\xEF\xBB\xBF{\r\n\t", &program));
    const tl_signature *signature = tl_tensix_signature(program);
    assert_string_equal(signature->name, "f");
    assert_int_equal(signature->count, 2);
    assert_int_equal(signature->parameters[0].rank, 0);
    assert_string_equal(signature->parameters[1].name, "y");
    assert_string_equal(tl_dtype_name(signature->parameters[1].dtype), "f16");
    assert_int_equal(signature->parameters[1].role, TL_RESULT);
    assert_int_equal(tl_tensix_shape(program, 1)[1], 40);
    tl_tensix_close(program);
}

static void refuses_mistakes(void **state) {
    static const struct {
        const char *old, *replacement, *error;
    } cases[] = {
        {"'i32'}", "'i32'", "program.json: error: line 3 is not valid JSON"},
        {"}]}]}", "}]}]", "program.json: error: the file is truncated"},
        {"'i32'}", "'i32', }", "error: line 2 is not valid JSON: it has a trailing comma"},
        {"}]}]}", "}]},\n]}", "error: line 10 is not valid JSON: it has a trailing comma"},
        {"'i32'}", "'i32', // why\n}", "error: line 2 is not valid JSON"},
        {"}]}]}", "}]}]} x", "error: line 10 is not valid JSON"},
        {"{", "\xFF\xFE{", "error: the file is in UTF-16; save it as UTF-8"},
        {valid, "[]", "program.json: error: expected an object"},
        {"'version': 1", "'version': 2, 'new': 0",
         "program.json: error: version: 2 needs a newer tlc; this one reads version 1"},
        {"'entry': 'f',", "", "program.json: error: the key \"entry\" is missing"},
        {"'entry': 'f'", "'entry': 'f', 'entry': 'g'", "error: entry: repeated key"},
        {"'entry': 'f'", "'entry': 1", "error: entry: expected a string"},
        {"'pages': 3", "'page': 3",
         "launches[0].buffers[1].page: unknown key; the keys here are index, name, format, pages"},
        {"wormhole", "grayskull", "chip: \"grayskull\" is not one of wormhole, blackhole"},
        {"0.81", "0.59", "compile_args[1]: Metalium 0.59 has no TensorAccessor"},
        {"'name': 'y'", "'name': 's'", "parameters[1].name: the name 's' is taken"},
        {"'input'", "'ref'", "parameters[0]: a ref needs a shape"},
        {"'Float32'}]", "'Float32'}, {'name': 't', 'role': 'input'}]",
         "parameters[2]: follows a result"},
        {"'i32'", "'i32', 'default': '0.5'",
         "parameters[0].default: \"0.5\" is not a value of i32"},
        {"'f16'", "'f16', 'default': '1'", "parameters[1].default: only a scalar input has one"},
        {"k.cpp", "wide.cpp", "wide.cpp is in UTF-16; save it as UTF-8"},
        {"i32", "int", "parameters[0].dtype: \"int\" is not a type"},
        {"[3, 40]", "[]", "shape: a tensor has at least one size"},
        {"[3, 40]", "[3, 1.5]", "shape[1]: expected an integer from 0 to 2147483647, not 1.5"},
        {"[3, 40]", "[1, 1, 1, 1, 1, 1, 1, 1, 1]", "shape: has 9 items; the limit is 8"},
        {"[3, 40]", "[2e9, 2e9, 2e9, 2e9]",
         "'y' does not fit in what is left of wormhole's 12 GiB of DRAM"},
        {"[[0, 0, 1, 0]]", "[[0, 0, 8, 0]]", "cores[0][2]: expected an integer from 0 to 7, not 8"},
        {"[[0, 0, 1, 0]]", "[0, 0, 1, 0]", "cores[0]: expected a rectangle"},
        {"[[0, 0, 1, 0]]", "[[0, 0, 1, 0], [1, 0, 1, 1]]", "cores[1]: core (1, 0) is listed twice"},
        {"'semaphores': []", "'semaphores': [{'name': 's', 'initial': 0.5}]",
         "launches[0].semaphores[0].initial: "},
        {"'index': 1", "'index': 0", "buffers[1].index: 'in' has this index too"},
        {"'index': 1", "'index': 32", "buffers[1].index: expected an integer from 0 to 31"},
        {"'pages': 3", "'pages': 340",
         "buffers: these take 1396736 bytes of L1, and wormhole has room for 1393000\n"
         "  'in': 2 pages of 2048 bytes\n  'out': 340 pages of 4096 bytes"},
        {"k.cpp", "missing.cpp", "missing.cpp: No such file or directory"},
        {"'file'", "'cores': [[2, 0, 2, 0]], 'file'",
         "kernels[0]: core (2, 0) is not one of the launch's"},
        {"[1]}}", "[1]}}, {'kind': 'compute', 'file': 'k.cpp'}",
         "kernels[1]: core (0, 0) has a compute kernel already"},
        /* Rule 16 */
        {"[1]}}",
         "[1]}}, {'kind': 'reader', 'file': 'k.cpp'}, {'kind': 'writer', 'noc': 0, 'file': "
         "'k.cpp'}",
         "kernels[2]: the reader and the writer of core (0, 0) both use NoC 0"},
        {"'runtime_args'", "'common_runtime_args'", "a common argument is the same on every core"},
        {"[7,", "[{'noc_x': 8},", "runtime_args[0].noc_x: expected an integer from 0 to 7, not 8"},
        {"'launches'", "'checks': {'tensor': 'y', 'messages': []}, 'launches'",
         "checks.tensor: expected the name of a scratch tensor of UInt32"},
        {"'N'", "'-o x'", "defines.-o x: not a macro's name"},
        {"[1, 2]", "[1]", "runtime_args[1]: has 1 words for 2 cores"},
        {"[7,", "[4294967296,",
         "runtime_args[0]: expected an integer from -2147483648 to 4294967295"},
        {"'address': 'y'", "'address': 's'",
         "runtime_args[2].address: the program has no tensor named 's'"},
        {"'scalar': 's'", "'scalar': 'z'",
         "runtime_args[3].scalar: the program has no scalar named 'z'"},
        {"{'scalar': 's'}", "{}", "runtime_args[3]: expected an address, a scalar or a coordinate"},
        {"'compute'", "'reader'", "config: only a compute kernel has one"},
        {"true", "1", "fp32_dest_acc: expected true or false"},
        {"true", "false", "unpack_to_dest: needs fp32_dest_acc"},
        {"[1]}}", "[0]}}", "unpack_to_dest[0]: the launch has no Float32 buffer of index 0"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        tl_tensix_program *program = NULL;
        assert_error(open_edited(*state, cases[i].old, cases[i].replacement, &program),
                     cases[i].error);
        assert_null(program);
    }
}

static void refuses_a_missing_file(void **state) {
    tl_tensix_program *program = NULL;
    assert_error(tl_tensix_open(path_in(*state, "none.json").text, &program), "none.json");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(describes_its_parameters), TEST(refuses_mistakes),
                                       TEST(refuses_a_missing_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
