/* trace.c: takes one program through the passes, and interprets it after each. */
#include "backends/cpu/cpu.h"
#include "backends/llvm/llvm.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/sx.h"
#include "compiler/ir/verify.h"
#include "lang/lang.h"
#include "test/fuzz/harness/job.h"

#include <string.h>

enum { CRAMPED_L1_BYTES = 1024, CRAMPED_L2_BYTES = 4096, COSTLY_CYCLES = 1 << 24 };

typedef struct {
    Job *job;
    bool used[OP_COUNT];
    size_t remarks_seen;
} Trace;

static bool note_op(void *state, Node *node) {
    Trace *t = state;
    if (!t->used[node->op]) job_record(t->job, "op", op_info(node->op)->spelling);
    t->used[node->op] = true;
    return true;
}

static void verify(Trace *t, Node *function, Level level) {
    Context *cx = t->job->cx;
    Node *module = IR(cx, OP_MODULE, function);
    const char *problem = ir_verify(cx, module, level);
    if (problem) internal_error("the pass left invalid IR: %s", problem);
    ir_walk(cx, module, note_op, t);
    for (; t->remarks_seen < cx->remarks.list.count; t->remarks_seen++)
        job_record(t->job, "rule", cx->remarks.list.items[t->remarks_seen].rule);
}

/* `target` is null for the passes that all share. Gives null for null, or after an error. */
static Node *lower(Trace *t, Node *function, const Pass *passes, const CpuMachine *machine,
                   const char *target) {
    Job *job = t->job;
    Context *cx = job->cx;
    for (const Pass *pass = passes; function && pass->name; pass++) {
        if (job_lists(job, job->skipped, pass->name)) continue;
        job_record(job, "stage",
                   target ? arena_format(&cx->arena, "%s for %s", pass->name, target) : pass->name);
        cx->here = function->loc;
        Node *lowered = pass->run(cx, function, machine);
        if (!lowered || cx->diagnostics.error_count) {
            job_record_errors(job, "refused");
            return NULL;
        }
        if (job_lists(job, job->faulty, pass->name)) lowered = job_mutate(job, lowered);
        verify(t, lowered, pass->level);
        if (job->runs_each_pass && lowered != function) job_run(job, lowered, NULL);
        function = lowered;
    }
    return function;
}

static Node *raise_cost(Rewriter *r, Node *node) {
    if (node->op != OP_TASKS) return node;
    return ir_remake(r->cx, node,
                     IR_ARGS(ir_index(r->cx, COSTLY_CYCLES), node->args[1], node->args[2]));
}

/* The runtime keeps cheap tasks on one thread, and these programs have no others. */
static Node *with_costly_tasks(Context *cx, Node *function) {
    return rewrite(&(Rewriter){.cx = cx, .after = raise_cost}, function);
}

static void cramp(CpuMachine *machine, const char *setting) {
    if (strcmp(setting, "cramped") != 0) return;
    machine->l1_bytes = CRAMPED_L1_BYTES;
    machine->l2_bytes = machine->l3_bytes = CRAMPED_L2_BYTES;
}

static void prepare_c(Trace *t, Node *function) {
    Job *job = t->job;
    Context *cx = job->cx;
    CpuMachine machine =
        strcmp(job->c_shape, "baseline") ? cpu_host_machine() : cpu_baseline_machine();
    machine.library_function = lang_library_function;
    cramp(&machine, job->c_shape);
    function = lower(t, function, cpu_passes, &machine, "c");
    if (!function || !job->is_native) return;
    job_record(job, "stage", "printing IR");
    Program program = {.root = IR(cx, OP_MODULE, with_costly_tasks(cx, function)),
                       .level = LEVEL_MACHINE,
                       .after = "parallelize",
                       .target = "cpu"};
    Text text = {.arena = &cx->arena};
    sx_print(cx, &program, &text);
    FILE *file = fopen(arena_format(&cx->arena, "%s.sx", job->stem), "w");
    if (!file || fputs(text_string(&text), file) < 0 || fclose(file))
        internal_error("cannot write %s.sx", job->stem);
}

static Node *check(Trace *t) {
    Job *job = t->job;
    Context *cx = job->cx;
    job_record(job, "stage", "check");
    Node *parsed = lang_parse(cx, job_source(cx, job->stem, "tl"));
    Node *module = parsed ? lang_check(cx, parsed, &(CheckOptions){.entry = "fuzz"}) : NULL;
    if (!module || cx->diagnostics.error_count) {
        job_record_errors(job, "refused");
        return NULL;
    }
    cx->diagnostics.list.count = 0; /* warnings */
    Node *function = module->args[0];
    verify(t, function, LEVEL_CHECKED);
    ir_walk(cx, function_prologue(cx, function), note_op, t);
    job_run(job, function, NULL);
    return function;
}

void job_trace(Job *job) {
    Context *cx = job->cx;
    cx->remarks.wanted = true;
    Trace t = {.job = job};
    bool is_host = !strcmp(job->cpu, "host") || !strcmp(job->cpu, "cramped");
    LlvmTarget target = {.cpu = is_host ? NULL : job->cpu};
    CpuMachine machine = cpu_host_machine();
    if (TLC_HAS_LLVM && !llvm_describe_machine(cx, &target, &machine)) {
        job_record_errors(job, "refused");
        return;
    }
    machine.library_function = lang_library_function;
    cramp(&machine, job->cpu);

    Node *shared = lower(&t, check(&t), shared_passes, &machine, NULL);
    if (shared && job->tuning_seed) job_answer_choices(job, shared, &machine);
    prepare_c(&t, shared);
    Node *function = lower(&t, shared, cpu_passes, &machine, "cpu");
    if (!function || !job->is_native || !TLC_HAS_LLVM) return;
    job_record(job, "stage", "LLVM");
    Node *module = IR(cx, OP_MODULE, with_costly_tasks(cx, function));
    LlvmJit *jit = llvm_jit_new(cx, module, &(Exports){.prefix = "", .packed = true}, &target);
    if (jit)
        job_run_native(job, "cpu", function, llvm_jit_entry(jit));
    else
        job_record_errors(job, "refused");
    llvm_jit_free(jit);
}
