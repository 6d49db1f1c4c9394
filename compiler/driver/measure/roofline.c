/* roofline.c: the two probes are IR at the machine level, so that they use the machine's widest
 * vectors however tlc itself was compiled, and no pass has a say in them. */
#include "compiler/driver/measure/roofline.h"

#include "compiler/driver/measure/timer.h"
#include "compiler/ir/function.h"
#include "runtime/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    STEPS = 1 << 14,
    TASKS_FOR_A_THREAD = 16,
    COSTLY_CYCLES = 1 << 20,
    RUN_BYTES = 4096, /* what a task reads and writes */
    READ_SUMS = 4,
    MOST_BYTES = 1 << 29,
};

/* A function of two arrays of f32, whose body is one loop of tasks. */
typedef struct {
    Text text;
    int lanes;
    int64_t from_count, to_count;
} Probe;

static void begin_probe(Probe *p, int64_t tasks, int64_t cycles) {
    text_format(&p->text,
                "(tlc-ir (version %d) (level machine) (after parallelize) (target cpu))\n"
                "(module (function \"probe\" (param %%from (tensor f32 %" PRId64 "))"
                " (ref %%to (tensor f32 %" PRId64 "))\n"
                "(block (tasks %" PRId64 " (over %%t 0 %" PRId64 ") (block\n",
                SX_VERSION, p->from_count, p->to_count, cycles, tasks);
}

/* Enough independent sums to hide the latency of every unit, and few enough for the registers. */
static double write_multiply_adds(Probe *p, int sums) {
    Text *out = &p->text;
    int64_t tasks = (int64_t)TASKS_FOR_A_THREAD * tl_threads();
    p->from_count = (int64_t)sums * p->lanes;
    p->to_count = tasks * p->from_count;
    begin_probe(p, tasks, COSTLY_CYCLES);
    text_format(out, "(let %%x (load (vector %d f32) %%from 0))\n(for", p->lanes);
    for (int i = 0; i < sums; i++)
        text_format(out, " (carry %%s%d (load (vector %d f32) %%from %d))", i, p->lanes,
                    i * p->lanes);
    text_format(out, " (over %%k 0 %d) (block (yield", STEPS);
    for (int i = 0; i < sums; i++) text_format(out, " (fma %%s%d %%x %%x)", i);
    text_add(out, ")))\n");
    for (int i = 0; i < sums; i++)
        text_format(out, "(store %%to (add (mul %%t %" PRId64 ") %d) %%s%d)\n", p->from_count,
                    i * p->lanes, i);
    return 2.0 * STEPS * (double)p->to_count;
}

static double write_moves(Probe *p, const Work *work) {
    Text *out = &p->text;
    double all = work->bytes_read + work->bytes_written;
    int64_t tasks = (int64_t)ceil(fmin(all, MOST_BYTES) / RUN_BYTES);
    int run = RUN_BYTES / sizeof(float), stride = READ_SUMS * p->lanes;
    int read = stride * (int)lround(work->bytes_read / all * run / stride);
    int written = read < run ? run - read : p->lanes; /* so that the reads are needed */
    p->from_count = tasks * read + 1;
    p->to_count = tasks * written;
    begin_probe(p, tasks, RUN_BYTES / 32);
    text_add(out, "(for");
    for (int i = 0; i < READ_SUMS; i++)
        text_format(out, " (carry %%s%d (splat %d 0.0))", i, p->lanes);
    text_format(out, " (over %%k 0 %d %d) (block (yield", read, stride);
    for (int i = 0; i < READ_SUMS; i++)
        text_format(out,
                    " (add %%s%d (load (vector %d f32) %%from (add (mul %%t %d) (add %%k %d))))", i,
                    p->lanes, read, i * p->lanes);
    text_format(out,
                ")))\n(let %%sum (add (add %%s0 %%s1) (add %%s2 %%s3)))\n(for (over %%j 0 %d %d)"
                " (block (store %%to (add (mul %%t %d) %%j) %%sum)))\n",
                written, p->lanes, written);
    return (double)(p->from_count + p->to_count) * sizeof(float);
}

static bool fill_array(Driver *d, tl_tensor *array, int64_t count) {
    if (!runtime_ok(d, tl_alloc(array, element_dtype(TYPE_F32), 1, &count))) return false;
    for (int64_t i = 0; i < count; i++) ((float *)array->data)[i] = 0.5F;
    return true;
}

static bool time_probe(Driver *d, Probe *p, double seconds, double *least) {
    Program program;
    text_add(&p->text, ")))))\n");
    if (!sx_read(d->cx, source_new(d->arena, "probe", p->text.data, p->text.length), &program)) {
        flush_diagnostics(d);
        internal_error("a probe of the roofline is not valid IR");
    }
    tl_tensor arrays[2] = {0};
    Call call = {.signature = function_signature(d->cx, program.root->args[0]), .tensors = arrays};
    Native native = {0};
    Timer timer = {0};
    Samples samples = {0};
    bool works = fill_array(d, &arrays[0], p->from_count) &&
                 fill_array(d, &arrays[1], p->to_count) && native_load(d, program.root, &native) &&
                 timer_open(&timer, d, &call, native.entry);
    timer.needs_reset = false; /* nothing reads what they write */
    works = works && timer_sample_for(&timer, native.entry, seconds, &samples);
    *least = samples_quantile(samples, 0);
    timer_close(&timer);
    native_unload(&native);
    call_release(&call);
    return works;
}

bool roofline_measure(Driver *d, const Work *work, double seconds, Roofline *roofline) {
    const CpuMachine *machine = &d->cpu_machine;
    Probe empty = {.text.arena = d->arena, .lanes = (int)(machine->vector_bytes / 4)};
    Probe arithmetic = empty, memory = empty;
    double least;
    *roofline = (Roofline){0};
    if (work->flops > 0) {
        double flops = write_multiply_adds(&arithmetic, (int)machine->vector_registers * 3 / 4);
        if (!time_probe(d, &arithmetic, seconds, &least)) return false;
        roofline->flops = flops / least;
    }
    if (work->bytes_read + work->bytes_written > 0) {
        double bytes = write_moves(&memory, work);
        if (!time_probe(d, &memory, seconds, &least)) return false;
        roofline->bytes = bytes / least;
    }
    return true;
}
