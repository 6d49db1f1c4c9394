/* sfpu.c: calls of the vector unit, which works in place on DST. Its functions are sfpu_ops.h. */
#include <math.h>

#include "runtime/tensix/machine.h"

/* An approximate form keeps 5 bits of the fraction, so that choosing one by accident shows. */
#define APPROXIMATE_BITS 0xFFFC0000U

/* The vendor's compiler records a function's body for replay, from slot 0 on, and the matrix unit
 * keeps its own instructions from slot 16 on. A body runs 32 times for a tile. */
enum { MOST_CYCLES_OF_A_SHORT_FUNCTION = 16 * 32 };

static float round_to_decimals(float a, float decimals) {
    double scale = pow(10, decimals);
    return (float)(nearbyint(a * scale) / scale);
}

static float softplus(float a, float beta, float beta_reciprocal, float threshold) {
    return a * beta > threshold ? a : beta_reciprocal * log1pf(expf(a * beta));
}

static float gelu(float a) { return 0.5F * a * erfcf(-a * (float)M_SQRT1_2); }

static float gelu_tanh(float a) {
    return 0.5F * a * (1 + tanhf(sqrtf((float)M_2_PI) * (a + 0.044715F * a * a * a)));
}

static float tanh_by_table(float a) {
    float size = fabsf(a);
    return copysignf(size < 1 ? 0.90625F * size : smaller(0.09375F * size + 0.8125F, 1), a);
}

static float floored_remainder(float a, float b) {
    float rest = fmodf(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static float to_int32(float a) {
    uint32_t bits = 0;
    tl_element_set((tl_dtype){TL_INT, 32, 1}, &bits, 0, a);
    return float_of(bits);
}

/* A comparison with a scalar tests the sign of a difference, so NaN is not unordered. */
static bool is_below(float a, float p) { return a - p != 0 && signbit(a - p); }
static bool is_above(float a, float p) { return a - p != 0 && !signbit(a - p); }

static float choose(float condition, float if_true, float if_false) {
    if (is_poison(condition)) return condition;
    return condition != 0 ? if_true : if_false;
}

typedef float Formula(float a, float b, float c, float p, float q, float r);

#define AS_FUNCTION(name, init, inputs, cycles, formula)                                \
    static float formula_##name(float a, float b, float c, float p, float q, float r) { \
        (void)a, (void)b, (void)c, (void)p, (void)q, (void)r;                           \
        return (float)(formula);                                                        \
    }
TL_SFPU_OPS(AS_FUNCTION)
TL_SFPU_MOVES(AS_FUNCTION)

typedef struct {
    const char *init;
    Formula *formula;
    int inputs;
    int cycles;
    bool is_move;
} Function;

#define AS_ROW(name, init, inputs, cycles, formula) \
    {#init "_init", formula_##name, inputs, cycles, false},
#define AS_MOVE_ROW(name, init, inputs, cycles, formula) \
    {#init "_init", formula_##name, inputs, cycles, true},
static const Function functions[] = {TL_SFPU_OPS(AS_ROW) TL_SFPU_MOVES(AS_MOVE_ROW)};

void sim_sfpu_init(Thread *thread, uint32_t variant) {
    sim_check_started(thread);
    thread->engines.sfpu_init = thread->site;
    thread->engines.sfpu_variant = variant;
    if (thread->role == ROLE_MATH) RECORD(thread, EVENT_SETUP);
}

static void check_init(const Thread *thread, const tl_sfpu *call) {
    const char *needed = functions[call->op].init;
    const Site *init = &thread->engines.sfpu_init;
    if (!init->call) sim_fault(thread, "%s needs %s first", thread->site.call, needed);
    if (strcmp(init->call, needed) != 0)
        sim_fault(thread, "%s needs %s first: the latest init is %s, on %s", thread->site.call,
                  needed, init->call, sim_earlier_line(thread, *init));
    if (call->variant != thread->engines.sfpu_variant)
        sim_fault(thread, "%s and the %s of %s have different template arguments",
                  thread->site.call, needed, sim_earlier_line(thread, *init));
}

static void check_call(Thread *thread, const tl_sfpu *call) {
    const Function *function = &functions[call->op];
    check_init(thread, call);
    if (!thread->engines.dst_is_set)
        sim_fault(thread,
                  "%s may run before the unpacker has made DST 32 bits wide: unpack a tile first",
                  thread->site.call);
    for (int i = 0; i < function->inputs; i++) sim_check_written(thread, call->inputs[i]);
    sim_claim_slot(thread, call->output);
    if (call->op == TL_SFPU_mask && call->inputs[1] != call->inputs[0] + 1)
        sim_fault(thread, "mask_tile takes its mask from the slot after its data, which is %u",
                  call->inputs[0] + 1);
    if (call->sorts_slots && call->inputs[0] > call->inputs[1])
        sim_fault(thread, "%s needs its first operand in the lower slot", thread->site.call);
    /* Every typecast here has a side of 32 bits. */
    if (strcmp(function->init, "typecast_tile_init") == 0 && !thread->kernel->config.fp32_dest)
        sim_fault(thread, "typecast_tile needs fp32_dest_acc");
}

void sim_sfpu(Thread *thread, const tl_sfpu *call) {
    check_call(thread, call);
    const Function *function = &functions[call->op];
    if (function->cycles > MOST_CYCLES_OF_A_SHORT_FUNCTION)
        thread->engines.long_function = thread->site;
    if (thread->role != ROLE_MATH) return;

    RECORD(thread, EVENT_SFPU, .cycles = function->cycles,
           .approximate = call->variant == TL_APPROXIMATE);
    if (!does_arithmetic(thread)) return;

    static const Tile zeros;
    const Tile *inputs[3];
    for (int i = 0; i < 3; i++)
        inputs[i] = i < function->inputs ? sim_slot(thread, call->inputs[i]) : &zeros;
    float p = float_of(call->scalars[0]);
    float q = float_of(call->scalars[1]);
    float r = float_of(call->scalars[2]);
    uint32_t kept = thread->kernel->config.fp32_dest ? UINT32_MAX : BF16_BITS;
    if (call->variant == TL_APPROXIMATE) kept &= APPROXIMATE_BITS;
    bool keeps_bits = function->is_move || call->op == TL_SFPU_to_int32;

    Tile *output = sim_slot(thread, call->output);
    for (size_t i = 0; i < TILE_ELEMENTS; i++) {
        float a = inputs[0]->at[i];
        float b = inputs[1]->at[i];
        float result = cut(function->formula(a, b, inputs[2]->at[i], p, q, r), kept);
        /* Even a comparison with padding gives a result that nothing promises. */
        bool poisoned = !function->is_move && (is_poison(a) || is_poison(b));
        output->at[i] = poisoned ? poison() : keeps_bits ? result : flush_denormal(result);
    }
}
