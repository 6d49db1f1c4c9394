/* rig.h: runs a few lines of kernel code on the simulator, in a program that supplies the rest. */
#ifndef TEST_TENSIX_RIG_H
#define TEST_TENSIX_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/os/os.h"
#include "tl_tensix.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { SIDE = 32, TILE = SIDE * SIDE };

static const tl_dtype f32 = {TL_FLOAT, 32, 1};

static inline const char *either(const char *given, const char *otherwise) {
    return given ? given : otherwise;
}

/* cmocka's set-up and tear-down: a test's state is a folder of its own. */
static inline int make_folder(void **state) { return tl_os_temporary_folder((char **)state); }

static inline int remove_folder(void **state) {
    tl_os_remove_tree(*state);
    free(*state);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

typedef struct {
    char text[4096];
} Path;

static inline Path path_in(const char *folder, const char *name) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

/* Each ' becomes a ", which keeps the JSON in tests readable. */
__attribute__((format(printf, 3, 4))) static inline void
write_file(const char *folder, const char *name, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    FILE *file = fopen(path_in(folder, name).text, "w");
    assert_non_null(file);
    for (const char *c = text; *c; c++) fputc(*c == '\'' ? '"' : *c, file);
    assert_int_equal(fclose(file), 0);
    free(text);
}

static inline int run_seeded(const char *folder, void *const *arguments, tl_tensix_stats *stats,
                             uint64_t seed) {
    Path headers = path_in(either(getenv("TLC_BUILD"), "build"), "share/tl/tensix");
    tl_tensix_options options = {
        .include_folder = headers.text, .compiler = either(getenv("CXX"), "c++"), .seed = seed};
    tl_tensix_program *program = NULL;
    int status = tl_tensix_open(path_in(folder, "program.json").text, &program);
    if (status == TL_OK) status = tl_tensix_run(program, &options, arguments, stats);
    tl_tensix_close(program);
    return status;
}

static inline int run_program(const char *folder, void *const *arguments, tl_tensix_stats *stats) {
    return run_seeded(folder, arguments, stats, 0);
}

static inline void assert_ok(int status) {
    if (status == TL_OK) return;
    fail_msg("%s", tl_last_error());
    abort(); /* cmocka does not declare that a failure never returns */
}

static inline void assert_error(int status, const char *expected) {
    if (status == TL_OK) fail_msg("no error, where this was expected:\n%s", expected);
    if (!strstr(tl_last_error(), expected))
        fail_msg("expected:\n%s\nfound:\n%s", expected, tl_last_error());
}

/* The program has two inputs of one tile, a and b, and a result y of `outputs` tiles. Its buffers
 * are a_in (0), b_in (1) and out (16), in one format, and `halves` (2), in Float16_b. A kernel is
 * given by its body, whose first line is line 1. A body left out is the usual one: the reader
 * pushes a and b, the writer stores y, and there is no compute kernel. An empty one means no
 * kernel. Movers also have three semaphores, and macros for the first three cores of row 0. */
typedef struct {
    const char *reader, *compute, *writer;
    const char *headers; /* the compute kernel's, with spaces between them */
    const char *config;
    const char *format;
    const char *chip, *cores;
    bool old; /* Metalium 0.59 */
    int outputs;
    uint64_t seed;
    float a[TILE], b[TILE];
} Rig;

#define WIDE_DST "'fp32_dest_acc': true"

static inline void write_mover(const char *folder, const char *name, bool old, const char *body) {
    write_file(folder, name,
               "#include <%sdataflow_api.h>\n"
               "constexpr uint32_t a_in = 0, b_in = 1, halves = 2, out = 16;\n"
               "static InterleavedAddrGenFast<true> tensor(int i) {\n"
               "    return {get_arg_val<uint32_t>(i), get_tile_size(0), get_dataformat(0)};\n"
               "}\n"
               "template <typename T> static volatile T *as(uint32_t address) {\n"
               "    return reinterpret_cast<volatile T *>(address);\n"
               "}\n"
               "#define X(x) get_common_arg_val<uint32_t>(x)\n"
               "#define Y get_common_arg_val<uint32_t>(3)\n"
               "#define ON(x, address) get_noc_addr(X(x), Y, address)\n"
               "#define SPAN(x0, x1, address) get_noc_multicast_addr(X(x0), Y, X(x1), Y, address)\n"
               "#define WORD as<uint32_t>\n"
               "void kernel_main() {\n"
               "const uint32_t me = get_absolute_logical_x(), ready = get_semaphore(0),\n"
               "    flag = get_semaphore(1), one = get_semaphore(2);\n"
               "const auto a = tensor(0), b = tensor(1), y = tensor(2);\n"
               "#line 1\n%s\n}\n",
               old ? "" : "api/dataflow/", body);
}

static inline void write_compute(const char *folder, const Rig *rig) {
    char includes[4096] = "";
    const char *headers = either(rig->headers, "");
    for (const char *name = headers; *name; name += strspn(name, " ")) {
        int length = (int)strcspn(name, " ");
        size_t used = strlen(includes);
        snprintf(includes + used, sizeof includes - used, "#include <%s/%.*s.h>\n",
                 rig->old ? "compute_kernel_api" : "api/compute", length, name);
        name += length;
    }
    write_file(folder, "compute.cpp",
               "#define REDUCE_OP PoolType::SUM\n#define REDUCE_DIM ReduceDim::REDUCE_ROW\n"
               "#include <%s/common.h>\n%s"
               "constexpr uint32_t a = 0, b = 1, halves = 2, out = 16;\n"
               "static void take_inputs() { cb_wait_front(a, 1); cb_wait_front(b, 1); }\n"
               "static void emit(uint32_t tiles = 1, uint32_t cb = out) {\n"
               "    tile_regs_commit(); cb_reserve_back(cb, tiles); tile_regs_wait();\n"
               "    for (uint32_t i = 0; i < tiles; i++) pack_tile(i, cb);\n"
               "    tile_regs_release(); cb_push_back(cb, tiles);\n"
               "}\n"
               "%s {\n#line 1\n%s\n}%s\n",
               rig->old ? "compute_kernel_api" : "api/compute", includes,
               rig->old ? "namespace NAMESPACE { void MAIN" : "void kernel_main()", rig->compute,
               rig->old ? "}" : "");
}

static inline void write_rig(const char *folder, const Rig *rig) {
    const char *reader = either(rig->reader, "cb_reserve_back(a_in, 1); cb_reserve_back(b_in, 1);\n"
                                             "noc_async_read_tile(0, a, get_write_ptr(a_in));\n"
                                             "noc_async_read_tile(0, b, get_write_ptr(b_in));\n"
                                             "noc_async_read_barrier();\n"
                                             "cb_push_back(a_in, 1); cb_push_back(b_in, 1);");
    const char *writer =
        either(rig->writer, "for (uint32_t i = 0; i < get_arg_val<uint32_t>(3); i++) {\n"
                            "cb_wait_front(out, 1);\n"
                            "noc_async_write_tile(i, y, get_read_ptr(out));\n"
                            "noc_async_write_barrier(); cb_pop_front(out, 1); }");
    const struct {
        const char *kind, *body;
    } kernels[] = {{"reader", reader}, {"compute", either(rig->compute, "")}, {"writer", writer}};
    write_mover(folder, "reader.cpp", rig->old, reader);
    write_mover(folder, "writer.cpp", rig->old, writer);
    if (rig->compute) write_compute(folder, rig);

    char list[2048] = "";
    for (size_t i = 0; i < COUNT(kernels); i++) {
        if (!*kernels[i].body) continue;
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used,
                 "%s{'kind': '%s', 'file': '%s.cpp', 'common_runtime_args':"
                 " [{'noc_x': 0}, {'noc_x': 1}, {'noc_x': 2}, {'noc_y': 0}], 'runtime_args':"
                 " [{'address': 'a'}, {'address': 'b'}, {'address': 'y'}, %d]%s%s%s}",
                 used ? ",\n" : "", kernels[i].kind, kernels[i].kind, rig->outputs,
                 i == 1 ? ", 'config': {" : "", i == 1 ? either(rig->config, "") : "",
                 i == 1 ? "}" : "");
    }
    const char *format = either(rig->format, "Float32");
    write_file(
        folder, "program.json",
        "{'version': 1, 'entry': 'rig', 'chip': '%s', 'metalium': '%s', 'parameters': [\n"
        "{'name': 'a', 'role': 'input', 'dtype': 'f32', 'shape': [32, 32], 'format': '%s'},\n"
        "{'name': 'b', 'role': 'input', 'dtype': 'f32', 'shape': [32, 32], 'format': '%s'},\n"
        "{'name': 'y', 'role': 'result', 'dtype': 'f32', 'shape': [%d, 32, 32], 'format': '%s'}],\n"
        "'launches': [{'name': 'rig', 'location': 'rig.tl:3:1', 'cores': %s, 'buffers': [\n"
        "{'index': 0, 'name': 'a_in', 'format': '%s', 'pages': 4},\n"
        "{'index': 1, 'name': 'b_in', 'format': '%s', 'pages': 4},\n"
        "{'index': 2, 'name': 'halves', 'format': 'Float16_b', 'pages': 1},\n"
        "{'index': 16, 'name': 'out', 'format': '%s', 'pages': 4}],\n"
        "'semaphores': [{'name': 'ready'}, {'name': 'flag'}, {'name': 'one', 'initial': 1}],\n"
        "'kernels': [%s]}]}\n",
        either(rig->chip, "wormhole"), rig->old ? "0.59" : "0.81", format, format, rig->outputs,
        format, either(rig->cores, "[[0, 0, 0, 0]]"), format, format, format, list);
}

static inline tl_tensor f32_tensor(const float *data, int32_t rank, const int64_t *shape) {
    return (tl_tensor){.data = (void *)data,
                       .device = {TL_CPU, 0},
                       .ndim = rank,
                       .dtype = f32,
                       .shape = (int64_t *)shape};
}

/* `y` has room for the rig's outputs. */
static inline int run_rig(const char *folder, const Rig *rig, float *y) {
    write_rig(folder, rig);
    const int64_t shape[] = {rig->outputs, SIDE, SIDE};
    tl_tensor a = f32_tensor(rig->a, 2, shape + 1);
    tl_tensor b = f32_tensor(rig->b, 2, shape + 1);
    tl_tensor result = f32_tensor(y, 3, shape);
    return run_seeded(folder, (void *[]){&a, &b, &result}, NULL, rig->seed);
}

static inline void assert_rig_fails(void **state, const Rig *rig, const char *expected) {
    static float y[4 * TILE];
    assert_error(run_rig(*state, rig, y), expected);
}

/* Small integers, whose sums and products every format holds exactly. */
static inline void fill_inputs(Rig *rig) {
    for (int i = 0; i < TILE; i++) {
        rig->a[i] = (float)((i * 7 + i / SIDE * 3) % 11 - 5);
        rig->b[i] = (float)((i * 3 + i / SIDE * 5) % 7 - 3);
    }
}

static inline void assert_element(const float *y, int tile, int element, double expected) {
    float found = y[tile * TILE + element];
    if (found != expected)
        fail_msg("tile %d, element (%d, %d): expected %.9g, found %.9g", tile, element / SIDE,
                 element % SIDE, expected, found);
}

#endif
