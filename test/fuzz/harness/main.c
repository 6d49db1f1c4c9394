/* main.c: the fuzzer's side in C, which spares it a run of tlc for each pass of each program.
 *
 *   harness describe             lists the operators, the passes, the CPUs and the native targets
 *   harness trace STEM...        runs each program after each pass, and through LLVM
 *   harness emit STEM...         prints them all as one C file
 *   harness call LIBRARY STEM... runs what that file compiled to */
#include "backends/cpu/cpu.h"
#include "backends/tensix/tensix.h"
#include "compiler/ir/sx.h"
#include "test/fuzz/harness/job.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CPU_SECONDS = 30, WALL_SECONDS = 300 };

/* Those of a few kinds whose code this machine can run. */
static void describe_cpus(void) {
    static const char *const names[] = {"x86-64",     "x86-64-v2",  "sandybridge", "x86-64-v3",
                                        "alderlake",  "x86-64-v4",  "cascadelake", "znver4",
                                        "cortex-a53", "cortex-a76", "neoverse-v1"};
    Context *cx = context_new();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        CpuMachine machine;
        if (cpu_describe(cx, cpu_family_of(NULL), names[i], &machine) &&
            !(machine.features & ~cpu_host_machine().features))
            printf("cpu %s\n", names[i]);
    }
    context_free(cx);
}

/* A view takes a file, and a dot product a machine that has it. */
static bool can_be_reached(Op op) {
    CpuMachine host = cpu_host_machine();
    if (op >= OP_DOT_I16 && op <= OP_DOT_BF16) return cpu_has_dot(&host, op, host.vector_bytes);
    return op != OP_VIEW && op_info(op)->levels & (2 * LEVEL_MACHINE - LEVEL_CHECKED);
}

static void describe(void) {
    for (int op = 0; op < OP_KERNEL_CALL; op++) /* the rest are Tensix's */
        if (can_be_reached((Op)op)) printf("op %s\n", op_info((Op)op)->spelling);
    const Pass *const lists[] = {shared_passes, cpu_passes};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const Pass *pass = lists[i]; pass->name; pass++)
            printf("%s %s\n", pass->is_optional ? "optional" : "required", pass->name);
    for (const Pass *pass = shared_passes; pass->name; pass++)
        if (pass->is_optional) printf("tensix-optional %s\n", pass->name);
    for (const Pass *pass = tensix_passes; pass->name; pass++)
        if (pass->is_optional) printf("tensix-optional %s\n", pass->name);
    describe_cpus();
    printf("target c\n%s", TLC_HAS_LLVM ? "target cpu\n" : "");
}

static Node *read_lowered(Context *cx, const char *stem) {
    Program program;
    if (sx_read(cx, job_source(cx, stem, "sx"), &program)) return program.root->args[0];
    Text text = {.arena = &cx->arena};
    diag_render(&cx->diagnostics, &text);
    internal_error("the printed IR does not read back: %s", text_string(&text));
}

static void emit(char **stems) {
    Context *cx = context_new();
    Nodes functions = {0};
    for (; *stems; stems++) nodes_push(cx, &functions, read_lowered(cx, *stems));
    Text source = {.arena = &cx->arena};
    c_emit_source(cx, ir_list(cx, OP_MODULE, functions), &(Exports){.prefix = "", .packed = true},
                  &source);
    printf("#define JOIN(a, b) a##b\n#define NUMBERED(n) JOIN(entry_, n)\n"
           "#define " PACKED_ENTRY " NUMBERED(__COUNTER__)\n%s",
           text_string(&source));
    context_free(cx);
}

static void call(Job *job, void *library, int position) {
    PackedEntry *entry =
        (PackedEntry *)dlsym(library, arena_format(&job->cx->arena, "entry_%d", position));
    if (!entry) internal_error("%s", dlerror());
    job_run_native(job, "c", read_lowered(job->cx, job->stem), entry);
}

static void limit_time(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_CPU, &limit);
    limit.rlim_cur = (rlim_t)(clock() / CLOCKS_PER_SEC + CPU_SECONDS);
    setrlimit(RLIMIT_CPU, &limit);
    alarm(WALL_SECONDS);
}

static void run_job(const char *stem, void *library, int position) {
    Job job;
    job_open(&job, stem);
    limit_time();
    if (!freopen(arena_format(&job.cx->arena, "%s.log", stem), "a", stderr)) _exit(1);
    setvbuf(stderr, NULL, _IONBF, 0);
    if (library)
        call(&job, library, position);
    else
        job_trace(&job);
    job_close(&job);
}

/* A child runs the jobs. If one crashes or hangs, another child takes up the rest. */
static void run_jobs(char **stems, void *library) {
    volatile int *next =
        mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (next == MAP_FAILED) internal_error("out of memory");
    while (stems[*next]) {
        pid_t child = fork();
        if (child == 0) {
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
            for (; stems[*next]; ++*next) run_job(stems[*next], library, *next);
            _exit(0);
        }
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) < 0) internal_error("cannot start a process");
        if (!stems[*next]) break;
        Job job;
        job_open(&job, stems[(*next)++]);
        job_record(&job, "died", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "Exited");
        job_close(&job);
    }
}

int main(int count, char **words) {
    const char *command = count > 1 ? words[1] : "";
    if (!strcmp(command, "describe")) {
        describe();
    } else if (!strcmp(command, "trace")) {
        run_jobs(words + 2, NULL);
    } else if (!strcmp(command, "emit")) {
        emit(words + 2);
    } else if (!strcmp(command, "call") && count > 2) {
        void *library = dlopen(words[2], RTLD_NOW | RTLD_LOCAL);
        if (!library) internal_error("%s", dlerror());
        run_jobs(words + 3, library);
    } else {
        fputs("usage: harness describe|trace|emit|call ...; test/fuzz/fuzz.py runs it\n", stderr);
        return 2;
    }
    return 0;
}
