/* compile.c: from modules of IR to an object file, assembly or LLVM's own text. The pieces are
 * dealt into units, each an LLVM module that any thread may compile. The deal depends on the
 * program alone, so the bytes do too. */
#include "backends/llvm/generator.h"
#include "runtime/cores.h"
#include "runtime/cpu.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The loops arrive vectorised and unrolled. What is left is to share values between statements
 * and to lift the invariant ones. */
static const char passes[] = "function(early-cse,loop-mssa(licm),simplifycfg)";

enum {
    MOST_UNITS = 8,
    UNIT_WEIGHT = 300, /* the least that pays for setting LLVM up once more */
    PIECE_WEIGHT = 20, /* what any function costs */
};

typedef struct {
    LIST(const Piece *) pieces;
    int64_t weight;
    LLVMModuleRef module;
    LLVMMemoryBufferRef code;
} Unit;

typedef struct {
    const Target *target;
    LlvmFormat format;
    Unit units[MOST_UNITS];
    size_t count;
    atomic_size_t next;
} Job;

/* A long body without loops runs once for a call that does much else, so LLVM's quick way of
 * selecting instructions is good enough. */
static bool is_cold(const Piece *piece) {
    enum { LONG_BODY = 100 };
    return piece->kind == PIECE_BODY && !piece->has_loops && piece->weight > LONG_BODY;
}

static int64_t effort(const Piece *piece) {
    return PIECE_WEIGHT + piece->weight / (is_cold(piece) ? 3 : 1);
}

static int heaviest_first(const void *left, const void *right) {
    const Piece *a = *(const Piece *const *)left;
    const Piece *b = *(const Piece *const *)right;
    return effort(a) != effort(b) ? (effort(a) < effort(b) ? 1 : -1) : strcmp(a->name, b->name);
}

static void deal(Context *cx, Pieces *pieces, Job *job) {
    int64_t total = 0;
    for (size_t i = 0; i < pieces->all.count; i++) total += effort(pieces->all.items[i]);
    job->count = 1;
    while (job->format == LLVM_OBJECT && target_writes_elf(job->target) &&
           2 * job->count <= MOST_UNITS && 2 * job->count <= pieces->all.count &&
           total >= UNIT_WEIGHT * (int64_t)(job->count * job->count * job->count))
        job->count *= 2;
    if (job->count > 1)
        qsort((void *)pieces->all.items, pieces->all.count, sizeof(Piece *), heaviest_first);
    for (size_t i = 0; i < pieces->all.count; i++) {
        Unit *lightest = job->units;
        for (Unit *unit = job->units; unit < job->units + job->count; unit++)
            lightest = unit->weight < lightest->weight ? unit : lightest;
        LIST_PUSH(&cx->arena, &lightest->pieces, pieces->all.items[i]);
        lightest->weight += effort(pieces->all.items[i]);
    }
}

static Generator open_unit(Context *cx, const Job *job, Unit *unit) {
    LLVMContextRef llvm = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(llvm, job->format == LLVM_OBJECT);
    unit->module = LLVMModuleCreateWithNameInContext("tlc", llvm);
    target_lay_out(job->target, unit->module);
    return (Generator){
        .cx = cx,
        .llvm = llvm,
        .module = unit->module,
        .is_whole = job->count == 1,
        .builder = LLVMCreateBuilderInContext(llvm),
        .none = LLVMVoidTypeInContext(llvm),
        .i8 = LLVMInt8TypeInContext(llvm),
        .i16 = LLVMInt16TypeInContext(llvm),
        .i32 = LLVMInt32TypeInContext(llvm),
        .i64 = LLVMInt64TypeInContext(llvm),
        .pointer = LLVMPointerTypeInContext(llvm, 0),
    };
}

static void hurry_if_cold(const Unit *unit, const Piece *piece) {
    if (!is_cold(piece)) return;
    Value function = LLVMGetNamedFunction(unit->module, piece->name);
    add_attribute(function, "noinline", 0);
    add_attribute(function, "optnone", 0);
}

/* Touches nothing of the Context's, and leaves only the unit's code. */
static void compile_unit(const Job *job, Unit *unit) {
    char *problem = NULL;
    if (LLVMVerifyModule(unit->module, LLVMReturnStatusAction, &problem))
        internal_error("LLVM rejects the generated module: %s", problem);
    LLVMDisposeMessage(problem);

    LLVMTargetMachineRef machine = target_open(job->target);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(unit->module, passes, machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (error) internal_error("LLVM's passes failed: %s", LLVMGetErrorMessage(error));
    for (size_t i = 0; i < unit->pieces.count; i++) hurry_if_cold(unit, unit->pieces.items[i]);
    unit->code = target_write(machine, unit->module, job->format);
    LLVMDisposeTargetMachine(machine);
    LLVMContextDispose(LLVMGetModuleContext(unit->module));
}

static void *compile_some(void *state) {
    Job *job = state;
    for (size_t i = job->next++; i < job->count; i = job->next++) compile_unit(job, &job->units[i]);
    return NULL;
}

/* If a thread cannot start, the others do its share. */
static void compile_all(Job *job) {
    const size_t stack_bytes = (size_t)256 << 20; /* LLVM recurses over expressions */
    pthread_t helpers[MOST_UNITS];
    size_t count = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    while (count + 1 < job->count && (int)count + 1 < tl_usable_cores() &&
           !pthread_create(&helpers[count], &attributes, compile_some, job))
        count++;
    pthread_attr_destroy(&attributes);
    compile_some(job);
    while (count) pthread_join(helpers[--count], NULL);
}

void compile_variants(Context *cx, const LlvmVariant *variants, const Target *targets, size_t count,
                      const Exports *exports, LlvmFormat format, Text *out) {
    Node *module = variants[0].module;
    Pieces pieces = {.cx = cx, .has_lines = exports->has_lines};
    const Piece **bodies =
        (const Piece **)arena_array(&cx->arena, module->count * count, sizeof(Piece *));
    for (size_t i = 0; i < module->count * count; i++)
        bodies[i] =
            pieces_add(&pieces, variants[i % count].module->args[i / count], &targets[i % count]);
    Target least = target_least(targets);
    Job job = {.target = &least, .format = format};
    deal(cx, &pieces, &job);

    for (Unit *unit = job.units; unit < job.units + job.count; unit++) {
        Generator g = open_unit(cx, &job, unit);
        if (exports->has_lines) lines_open(&g, module->args[0]->loc);
        for (size_t i = 0; i < unit->pieces.count; i++) gen_piece(&g, unit->pieces.items[i]);
        g.target = &least;
        for (size_t i = 0; i < module->count && unit + 1 == job.units + job.count; i++)
            gen_entry(&g, bodies + i * count, count, exports);
        lines_close(&g);
        LLVMDisposeBuilder(g.builder);
    }
    compile_all(&job);

    /* LLVM's assembly does not say that it needs these. */
    if (format == LLVM_ASSEMBLY && targets->machine.features & TL_CPU_DOTPROD)
        text_add(out, "\t.arch armv8.2-a+dotprod+i8mm\n");
    Text codes[MOST_UNITS];
    for (size_t i = 0; i < job.count; i++) {
        LLVMMemoryBufferRef code = job.units[i].code;
        codes[i] = (Text){.arena = &cx->arena};
        text_append(job.count > 1 ? &codes[i] : out, LLVMGetBufferStart(code),
                    LLVMGetBufferSize(code));
        LLVMDisposeMemoryBuffer(code);
    }
    if (job.count > 1) join_objects(cx, codes, job.count, out);
}

bool llvm_emit_variants(Context *cx, const LlvmVariant *variants, size_t count,
                        const Exports *exports, LlvmFormat format, Text *out) {
    Target *targets = arena_array(&cx->arena, count, sizeof *targets);
    for (size_t i = 0; i < count; i++)
        if (!target_resolve(cx, &variants[i].target, &targets[i])) return false;
    compile_variants(cx, variants, targets, count, exports, format, out);
    return true;
}
