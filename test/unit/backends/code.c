/* code.c: the machines that can be compiled for, and the quality of what is written for them. */
#include "test/unit/backends/rig.h"

#include <fcntl.h>
#include <unistd.h>

#define X86 "x86_64-linux-gnu"
#define ARM "aarch64-linux-gnu"

static const Exports exports = {.prefix = ""};

static Text emitted(Node *module, LlvmTarget target, LlvmFormat format) {
    Text out = {.arena = &rig.cx->arena};
    if (!llvm_emit(rig.cx, module, &exports, &target, format, &out)) fail_msg("%s", diagnostics());
    return out;
}

static int occurrences(const char *text, const char *words) {
    int count = 0;
    for (text = strstr(text, words); text; text = strstr(text + 1, words)) count++;
    return count;
}

TEST(machines_are_described) {
    if (!TLC_HAS_LLVM) skip();
    static const struct {
        LlvmTarget target;
        int bytes, registers;
        bool converts_f16;
    } machines[] = {
        {{X86, "x86-64"}, 16, 16, false},     {{X86, "sandybridge"}, 32, 16, false},
        {{X86, "znver3"}, 32, 16, true},      {{X86, "skylake-avx512"}, 64, 32, true},
        {{ARM, "neoverse-n1"}, 16, 32, true}, {{"arm64-apple-macosx", "apple-m1"}, 16, 32, true},
    };
    CpuMachine machine = {0};
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        assert_true(llvm_describe_machine(rig.cx, &machines[i].target, &machine));
        assert_int_equal(machine.vector_bytes, machines[i].bytes);
        assert_int_equal(machine.vector_registers, machines[i].registers);
        assert_int_equal(machine.converts_f16, machines[i].converts_f16);
    }
    assert_true(llvm_describe_machine(rig.cx, &(LlvmTarget){0}, &machine));
    assert_int_equal(machine.vector_bytes, cpu_host_machine().vector_bytes);
    assert_in_range(machine.l1_bytes, 8 << 10, machine.l2_bytes);
}

TEST(unknown_machines_are_refused_quietly) {
    if (!TLC_HAS_LLVM) skip();
    static const LlvmTarget targets[] = {
        {NULL, "pentium9"},
        {NULL, "help"},
        {X86, "i386"},
        {X86, "apple-m1"},
        {ARM, "znver3"},
        {"nonsense", NULL},
        {"", NULL},
        {"riscv64-linux-gnu", NULL},
        {"i686-linux-gnu", NULL},
        {"aarch64_be-linux-gnu", NULL},
        {"x86_64-linux-gnux32", NULL},
    };
    Node *module = read_program("loops");
    int saved = dup(STDERR_FILENO);
    int log = open(write_file("stderr", "", 0), O_WRONLY);
    if (saved < 0 || log < 0) abort();
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        Text out = {.arena = &rig.cx->arena};
        dup2(log, STDERR_FILENO);
        bool accepted = llvm_describe_machine(rig.cx, &targets[i], &(CpuMachine){0}) ||
                        llvm_emit(rig.cx, module, &exports, &targets[i], LLVM_OBJECT, &out);
        dup2(saved, STDERR_FILENO);
        assert_false(accepted);
        const char *message = diagnostics();
        assert_contains(message,
                        FORMAT("'%s'", targets[i].cpu ? targets[i].cpu : targets[i].triple));
    }
    assert_int_equal(lseek(log, 0, SEEK_END), 0);
    close(log);
    close(saved);

    assert_null(
        llvm_jit_new(rig.cx, module, &exports, &(LlvmTarget){"x86_64-windows-gnu", "x86-64"}));
    const char *message = diagnostics();
    assert_contains(message, "cannot run on this");
}

TEST(a_build_without_llvm_says_so) {
    if (TLC_HAS_LLVM) skip();
    assert_false(llvm_describe_machine(rig.cx, &(LlvmTarget){0}, &(CpuMachine){0}));
    assert_contains(diagnostics(), "built without LLVM");
}

/* A matmul's inner loop, with 6 rows of 2 vectors. */
static Node *microkernel(int lanes) {
    Text carries = {.arena = &rig.cx->arena};
    Text sums = carries;
    Text stores = carries;
    for (int i = 0; i < 12; i++) {
        text_format(&carries, "(carry %%c%d (splat %d 0.0))\n", i, lanes);
        text_format(&sums,
                    "(fma (splat %d (load f32 %%a (add (mul %%k 6) %d))) (load (vector %d f32) %%b "
                    "(add (mul %%k %d) %d)) %%c%d)\n",
                    lanes, i / 2, lanes, 2 * lanes, i % 2 * lanes, i);
        text_format(&stores, "(store %%c %d %%c%d)\n", i * lanes, i);
    }
    return read_module(FORMAT(
        "(function \"tile\" (size %%K) (param %%a (tensor f32 %%K 6)) (param %%b (tensor f32 %%K "
        "%d))\n"
        "(ref %%c (tensor f32 %d)) (block (for %s (over %%k 0 %%K) (block (yield %s))) %s))",
        2 * lanes, 12 * lanes, text_string(&carries), text_string(&sums), text_string(&stores)));
}

/* The first FMA starts a run of 12 without a branch, a call or a use of the stack. */
static void assert_tight_loop(const char *assembly, const char *fma, const char *register_name) {
    assert_int_equal(occurrences(assembly, fma), 12);
    const char *first = strstr(assembly, fma);
    const char *last = first;
    for (const char *next = first; next; next = strstr(next + 1, fma)) last = next;
    const char *loop = FORMAT("%.*s", (int)(last - first), first);
    assert_contains(loop, register_name);
    static const char *const intruders[] = {"(%rsp", "(%rbp", "[sp", "\tj", "\tcall", "\tb"};
    for (size_t i = 0; i < COUNT_OF(intruders); i++) assert_lacks(loop, intruders[i]);
}

TEST(llvm_keeps_accumulators_in_registers) {
    if (!TLC_HAS_LLVM) skip();
    assert_tight_loop(emitted(microkernel(8), (LlvmTarget){X86, "haswell"}, LLVM_ASSEMBLY).data,
                      "\tvfmadd", "%ymm");
    assert_tight_loop(
        emitted(microkernel(16), (LlvmTarget){X86, "skylake-avx512"}, LLVM_ASSEMBLY).data,
        "\tvfmadd", "%zmm");
    assert_tight_loop(emitted(microkernel(4), (LlvmTarget){ARM, "generic"}, LLVM_ASSEMBLY).data,
                      "\tfmla", ".4s");
}

static const char *c_assembly(Node *module, const char *command) {
    const char *code = c_source(module, &exports);
    const char *path = FORMAT("%s/code.s", rig.folder);
    run_command(COMPILE(command, "-S", write_file("code.c", code, strlen(code)), "-o", path));
    char *text = NULL;
    size_t length = 0;
    assert_int_equal(tl_os_read(path, 1 << 20, &text, &length), 0);
    const char *assembly = arena_copy(&rig.cx->arena, text, length);
    free(text);
    return assembly;
}

TEST(c_fuses_fma_and_nothing_else) {
#ifndef __x86_64__
    skip();
#endif
    Node *unfused = read_module(
        "(function \"f\" (ref %x (tensor f32 16)) (param %a f32) (block\n"
        "(store %x 8 (add (mul %a %a) (load f32 %x 8)))\n"
        "(store %x 0 (add (mul (load (vector 8 f32) %x 0) (splat 8 %a)) (splat 8 %a)))))");
    const char *const compilers[] = {"cc -std=c11", "cc -std=gnu11", other_compiler()};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        const char *avx2 = FORMAT("%s -O2 -march=haswell", compilers[i]);
        const char *avx512 = FORMAT("%s -O2 -march=skylake-avx512", compilers[i]);
        assert_tight_loop(c_assembly(microkernel(8), avx2), "\tvfmadd", "%ymm");
        assert_tight_loop(c_assembly(microkernel(16), avx512), "\tvfmadd", "%zmm");
        const char *assembly = c_assembly(unfused, avx2);
        assert_lacks(assembly, "vfmadd");
    }
}

TEST(partial_vectors_share_a_function_where_masks_are_lacking) {
    if (!TLC_HAS_LLVM) skip();
    Node *module = read_program("tasks");
    const char *masked = emitted(module, (LlvmTarget){X86, "haswell"}, LLVM_IR).data;
    assert_contains(masked, "llvm.masked.load");
    const char *copied = emitted(module, (LlvmTarget){ARM, "generic"}, LLVM_IR).data;
    assert_lacks(copied, "llvm.masked");
    assert_int_equal(occurrences(copied, "define internal <8 x float> @tl.load_first.f32x8"), 1);
}

TEST(the_same_input_gives_the_same_bytes) {
    assert_string_equal(c_source(read_program("tasks"), &exports),
                        c_source(read_program("tasks"), &exports));
    for (LlvmFormat format = LLVM_OBJECT; format <= LLVM_IR && TLC_HAS_LLVM; format++) {
        Text first = emitted(read_program("tasks"), (LlvmTarget){0}, format);
        Text second = emitted(read_program("tasks"), (LlvmTarget){0}, format);
        assert_int_equal(first.length, second.length);
        assert_memory_equal(first.data, second.data, first.length);
    }
}

TEST(c_reads_as_if_written_by_hand) {
    const char *code = c_source(read_program("tasks"), &exports);
    assert_contains(code, "int64_t first = t * 64;");
    assert_contains(code, "for (int64_t i = 0; i < n; i += 8) {");
    assert_contains(code, "sum = f32x8_add(sum, v);");
    assert_contains(code, "/* tasks.sx:16: (let %first (mul %t 64)) */");
    code = c_source(read_program("loops"), &exports);
    assert_lacks(code, "vector_size");
    assert_lacks(code, "int64_t unused");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(machines_are_described),
        RIG_TEST(unknown_machines_are_refused_quietly),
        RIG_TEST(a_build_without_llvm_says_so),
        RIG_TEST(llvm_keeps_accumulators_in_registers),
        RIG_TEST(c_fuses_fma_and_nothing_else),
        RIG_TEST(partial_vectors_share_a_function_where_masks_are_lacking),
        RIG_TEST(the_same_input_gives_the_same_bytes),
        RIG_TEST(c_reads_as_if_written_by_hand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
