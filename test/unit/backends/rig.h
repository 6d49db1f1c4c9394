/* rig.h: builds a machine-level function in every way, and holds each build to the interpreter. */
#ifndef TEST_BACKENDS_RIG_H
#define TEST_BACKENDS_RIG_H

#include "backends/llvm/llvm.h"
#include "compiler/ir/function.h"
#include "compiler/ir/interpret.h"
#include "compiler/ir/sx.h"
#include "runtime/os/os.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_open, rig_close)
#define FORMAT(...) arena_format(&rig.cx->arena, __VA_ARGS__)

static inline void assert_contains(const char *text, const char *words) {
    if (!strstr(text, words)) fail_msg("no '%s' in:\n%s", words, text);
}

static inline void assert_lacks(const char *text, const char *words) {
    if (strstr(text, words)) fail_msg("'%s' in:\n%s", words, text);
}

typedef struct {
    const char *name;
    PackedEntry *entry;
    const char *(*last_error)(void);
    LlvmJit *jit;
} Build;

static struct {
    Context *cx;
    char *folder;
    Node *function;
    LIST(Build) builds;
} rig;

static inline int rig_open(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    rig.cx = context_new();
    return tl_os_temporary_folder(&rig.folder);
}

static inline int rig_close(void **state) {
    (void)state;
    for (size_t i = 0; i < rig.builds.count; i++) llvm_jit_free(rig.builds.items[i].jit);
    tl_os_remove_tree(rig.folder);
    free(rig.folder);
    context_free(rig.cx);
    return 0;
}

/* What has been reported since the last call. */
static inline const char *diagnostics(void) {
    Text out = {.arena = &rig.cx->arena};
    diag_render(&rig.cx->diagnostics, &out);
    rig.cx->diagnostics.list.count = rig.cx->diagnostics.error_count = 0;
    return text_string(&out);
}

/* Null, with diagnostics, if it is not valid. */
static inline Node *try_module(const char *functions) {
    const char *text =
        FORMAT("(tlc-ir (version %d) (level machine) (after none) (target cpu))\n(module %s)",
               SX_VERSION, functions);
    Program program = {0};
    return sx_read(rig.cx, source_new(&rig.cx->arena, "test.sx", text, strlen(text)), &program)
               ? program.root
               : NULL;
}

static inline Node *read_module(const char *functions) {
    Node *module = try_module(functions);
    if (!module) fail_msg("%.2000s", diagnostics());
    return module;
}

/* The module in programs/NAME.sx. */
static inline Node *read_program(const char *name) {
    char *text = NULL;
    size_t length = 0;
    if (tl_os_read(FORMAT("test/unit/backends/programs/%s.sx", name), 1 << 20, &text, &length))
        fail_msg("%s", tl_last_error());
    const Source *source = source_new(&rig.cx->arena, FORMAT("%s.sx", name), text, length);
    free(text);
    Program program = {0};
    if (!sx_read(rig.cx, source, &program)) fail_msg("%s", diagnostics());
    return program.root;
}

static inline const char *write_file(const char *name, const char *data, size_t length) {
    const char *path = FORMAT("%s/%s", rig.folder, name);
    assert_int_equal(tl_os_write(path, 1, &(tl_os_part){data, length}), 0);
    return path;
}

static inline const char *c_source(Node *module, const Exports *exports) {
    Text out = {.arena = &rig.cx->arena};
    c_emit_source(rig.cx, module, exports, &out);
    return text_string(&out);
}

static inline const char *libtl(void) {
    return FORMAT("%s/lib/libtl.a", getenv("TLC_BUILD") ? getenv("TLC_BUILD") : "build");
}

/* A command of the words in `command`, and then the strict flags and the null-terminated `rest`. */
static inline const char *const *compiler_command(const char *command, const char *const *rest) {
    LIST(const char *) words = {0};
    char *line = FORMAT("%s -Wall -Wextra -Werror -Iruntime/include", command);
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
        LIST_PUSH(&rig.cx->arena, &words, word);
    for (; *rest; rest++) LIST_PUSH(&rig.cx->arena, &words, *rest);
    LIST_PUSH(&rig.cx->arena, &words, NULL);
    return words.items;
}

#define COMPILE(command, ...) compiler_command(command, (const char *[]){__VA_ARGS__, NULL})

static inline void run_command(const char *const *command) {
    if (tl_os_run(1, &command)) fail_msg("%s", tl_last_error());
}

/* A second C compiler where there is one. */
static inline const char *other_compiler(void) {
    static const char *const names[] = {"clang-19", "clang"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!tl_os_run(1, &(const char *const *){(const char *[]){names[i], "--version", NULL}}))
            return names[i];
    return "cc";
}

static inline void add_jit(Node *module, const char *cpu) {
    if (!TLC_HAS_LLVM) return;
    LlvmJit *jit =
        llvm_jit_new(rig.cx, module, &(Exports){"", .packed = true}, &(LlvmTarget){.cpu = cpu});
    if (!jit) fail_msg("%s", diagnostics());
    LIST_PUSH(&rig.cx->arena, &rig.builds,
              (Build){FORMAT("LLVM for %s", cpu), llvm_jit_entry(jit), tl_last_error, jit});
}

/* Each library has its own libtl, whose threads keep it loaded. */
static inline void add_c_builds(Node *module) {
    enum { LONG_SOURCE = 100000 }; /* at which -O2 takes seconds */
    const char *code = c_source(module, &(Exports){"", .packed = true});
    const char *const compilers[] = {
        FORMAT("cc -std=c11 -O%d -march=native", strlen(code) < LONG_SOURCE ? 2 : 1),
        "cc -std=c11 -DTL_SCALAR_FALLBACK -fsanitize=undefined,float-cast-overflow "
        "-fsanitize-undefined-trap-on-error",
        FORMAT("%s -std=c11", other_compiler()),
    };
    const char *source = write_file("kernel.c", code, strlen(code));
    const char *libraries[COUNT_OF(compilers)];
    const char *const *commands[COUNT_OF(compilers)];
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        libraries[i] = FORMAT("%s/kernel%zu.so", rig.folder, rig.builds.count + i);
        commands[i] =
            COMPILE(compilers[i], "-fPIC", "-shared", "-o", libraries[i], source, libtl(), "-lm");
    }
    if (tl_os_run(COUNT_OF(commands), commands)) fail_msg("%s", tl_last_error());
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        void *library = dlopen(libraries[i], RTLD_NOW);
        if (!library) fail_msg("%s", dlerror());
        LIST_PUSH(&rig.cx->arena, &rig.builds,
                  (Build){compilers[i], (PackedEntry *)dlsym(library, PACKED_ENTRY),
                          (const char *(*)(void))dlsym(library, "tl_last_error"), NULL});
    }
}

/* For this machine and by the C compilers. */
static inline void build_for_host(Node *module) {
    rig.function = module->args[0];
    add_jit(module, "native");
    add_c_builds(module);
}

/* Also for a CPU without masks, FMA or rounding instructions. */
static inline void build(Node *module) {
    build_for_host(module);
#ifdef __x86_64__
    add_jit(module, "x86-64");
#else
    add_jit(module, "generic");
#endif
}

/* Zeros; a scalar if the length is negative. */
static inline tl_tensor tensor_of(Element element, int64_t length) {
    int64_t *shape = arena_alloc(&rig.cx->arena, sizeof *shape);
    *shape = length;
    return (tl_tensor){.data = arena_array(&rig.cx->arena, length > 0 ? length : 1, sizeof(double)),
                       .device = {TL_CPU, 0},
                       .ndim = length >= 0,
                       .dtype = element_dtype(element),
                       .shape = shape};
}

static inline tl_tensor scalar_of(Element element, double value) {
    tl_tensor scalar = tensor_of(element, -1);
    tl_element_set(scalar.dtype, scalar.data, 0, value);
    return scalar;
}

/* 1, 2, 3... 100, 1, 2... */
static inline tl_tensor counting(Element element, int64_t length) {
    tl_tensor tensor = tensor_of(element, length);
    for (int64_t i = 0; i < length; i++)
        tl_element_set(tensor.dtype, tensor.data, i, (double)(i % 100 + 1));
    return tensor;
}

/* The arguments of one call: the inputs themselves, copies of the refs, and room for results. */
static inline tl_tensor *fresh_arguments(const tl_signature *signature, const tl_tensor *given) {
    tl_tensor *arguments = arena_array(&rig.cx->arena, signature->count, sizeof *arguments);
    for (int i = 0; i < signature->count && signature->parameters[i].role != TL_RESULT; i++) {
        arguments[i] = given[i];
        size_t bytes = tl_element_count(&given[i]) * given[i].dtype.bits / 8;
        if (signature->parameters[i].role == TL_REF)
            arguments[i].data =
                memcpy(arena_alloc(&rig.cx->arena, bytes + 1), given[i].data, bytes);
    }
    return arguments;
}

static inline int call_build(const Build *build, const tl_signature *signature,
                             tl_tensor *arguments) {
    void **addresses = (void **)arena_array(&rig.cx->arena, signature->count, sizeof(void *));
    for (int i = 0; i < signature->count; i++) {
        const tl_parameter *parameter = &signature->parameters[i];
        if (!parameter->rank && parameter->role == TL_RESULT) {
            arguments[i] = tensor_of(TYPE_F64, -1);
            arguments[i].dtype = parameter->dtype;
        }
        addresses[i] = parameter->rank ? &arguments[i] : arguments[i].data;
    }
    return build->entry(addresses);
}

/* Bit for bit, but for NaNs, and for tensors named near_..., which hold libm's results. */
static inline void compare_tensors(const Build *build, const char *name, const tl_tensor *actual,
                                   const tl_tensor *expected) {
    assert_int_equal(tl_element_count(actual), tl_element_count(expected));
    size_t bytes = expected->dtype.bits / 8;
    double tolerance = strncmp(name, "near_", 5) != 0 ? 0 : bytes == 4 ? 1e-6 : 1e-14;
    for (int64_t i = 0; i < tl_element_count(expected); i++) {
        if (!memcmp((char *)actual->data + i * bytes, (char *)expected->data + i * bytes, bytes))
            continue;
        double got = tl_element_get(expected->dtype, actual->data, i);
        double wanted = tl_element_get(expected->dtype, expected->data, i);
        if ((isnan(got) && isnan(wanted)) ||
            fabs(got - wanted) < tolerance * (fabs(wanted) + 1e-30))
            continue;
        fail_msg("%s: %s[%" PRId64 "] is %.17g, not %.17g", build->name, name, i, got, wanted);
    }
}

/* Gives the arguments as the interpreter left them, with the results after them. */
static inline const tl_tensor *compare_builds(const tl_tensor *given) {
    tl_signature signature = function_signature(rig.cx, rig.function);
    tl_tensor *expected = fresh_arguments(&signature, given);
    int64_t peak_bytes = 0;
    if (!interpret(rig.cx, rig.function, expected, &peak_bytes)) fail_msg("%.2000s", diagnostics());
    for (const Build *build = rig.builds.items; build < rig.builds.items + rig.builds.count;
         build++) {
        tl_tensor *actual = fresh_arguments(&signature, given);
        if (call_build(build, &signature, actual))
            fail_msg("%s: %s", build->name, build->last_error());
        for (int i = 0; i < signature.count; i++) {
            const tl_parameter *parameter = &signature.parameters[i];
            compare_tensors(build, parameter->name, &actual[i], &expected[i]);
            if (parameter->role == TL_RESULT && parameter->rank) tl_free(&actual[i]);
        }
    }
    for (int i = 0; i < signature.count; i++) {
        if (signature.parameters[i].role != TL_RESULT) continue;
        tl_tensor kept = tensor_of(TYPE_F64, tl_element_count(&expected[i]));
        kept.dtype = expected[i].dtype;
        memcpy(kept.data, expected[i].data, kept.shape[0] * kept.dtype.bits / 8);
        tl_free(&expected[i]);
        expected[i] = kept;
    }
    return expected;
}

#define COMPARE(...) compare_builds((tl_tensor[]){__VA_ARGS__})

static inline void expect_error(int status, const char *message, const tl_tensor *given) {
    tl_signature signature = function_signature(rig.cx, rig.function);
    for (const Build *build = rig.builds.items; build < rig.builds.items + rig.builds.count;
         build++) {
        assert_int_equal(call_build(build, &signature, fresh_arguments(&signature, given)), status);
        assert_string_equal(build->last_error(), message);
    }
}

static inline void expect_failure(const char *message, const tl_tensor *given) {
    expect_error(TL_ERROR_CHECK, message, given);
}

static inline void expect_values(const tl_tensor *tensor, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double got = tl_element_get(tensor->dtype, tensor->data, (int64_t)i);
        if (got != values[i]) fail_msg("element %zu is %.17g, not %.17g", i, got, values[i]);
    }
}

#define EXPECT_VALUES(tensor, ...) \
    expect_values(tensor, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

#endif
