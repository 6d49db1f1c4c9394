/* sweep.c: `sweep STRIDE [FUNCTION]` prints the worst error of each build of functions.tl, over
 * every STRIDEth f32 and the hard points, and fails if one is past its bound. */
#include "test/math/references.h"
#include "tl.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { BATCH = 4093, NEIGHBOURS = 48, BUILDS = TLC_HAS_LLVM ? 4 : 2 };
static const char *const builds[] = {"c_native", "c_plain", "cpu_native", "cpu_plain"};

/* Where a function is special, overflows, underflows or changes its method; then the f32 values
 * that are closest to a multiple of pi / 2. Each is taken with both signs. */
static const float hard_points[] = {0,
                                    FLT_TRUE_MIN,
                                    FLT_MIN,
                                    1e-30F,
                                    0x1p-24F,
                                    0.34657359F,
                                    0.41421356F,
                                    0.5F,
                                    0.625F,
                                    0.70710678F,
                                    0.78539816F,
                                    0.93F,
                                    1,
                                    1.41421356F,
                                    1.5F,
                                    2,
                                    2.5F,
                                    3,
                                    4,
                                    10,
                                    10.05F,
                                    20,
                                    87.336545F,
                                    88.722839F,
                                    103.97208F,
                                    126,
                                    128,
                                    149,
                                    150,
                                    0x1p23F,
                                    0x1p24F,
                                    0x1p26F,
                                    0x1p28F,
                                    1e9F,
                                    0x1p31F,
                                    0x1p64F,
                                    FLT_MAX,
                                    INFINITY,
                                    NAN,
                                    1.57079633F,
                                    3.14159265F,
                                    4.71238898F,
                                    252.898209F,
                                    52516.4336F,
                                    2709675.5F,
                                    21999384576.0F,
                                    0x1.f37c8ap95F};

typedef struct {
    double error, x, y;
} Worst;

typedef struct {
    const Reference *reference;
    void *entries[BUILDS];
    Worst worst[BUILDS];
    float x[BATCH], y[BATCH];
    int64_t count;
} Sweep;

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint32_t to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Infinite for a wrong sign, even of zero, and for a wrong NaN or a missing infinity. */
static double error_in_ulps(float got, double exact) {
    if (isnan(got) || isnan(exact)) return isnan(got) && isnan(exact) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(exact)) return INFINITY;
    if (isinf((float)exact)) return isinf(got) ? 0 : INFINITY;
    if (exact == 0) return got == 0 ? 0 : INFINITY;
    float below = (float)fabs(exact);
    uint32_t bits = to_bits(below) - (below > fabs(exact));
    double power = from_bits(bits & 0x7f800000);
    return fabs(got - exact) / (power > 0 ? power * FLT_EPSILON : FLT_TRUE_MIN);
}

static void call(Sweep *s, int build, int64_t first, int64_t count, float *results) {
    float *data[] = {s->x + first, s->y + first, results};
    tl_tensor t[3];
    for (int i = 0; i < 3; i++)
        t[i] = (tl_tensor){data[i], {TL_CPU, 0}, 1, {TL_FLOAT, 32, 1}, &count, NULL, 0};
    int (*unary)(const tl_tensor *, tl_tensor *) = s->entries[build];
    int (*binary)(const tl_tensor *, const tl_tensor *, tl_tensor *) = s->entries[build];
    if (s->reference->unary ? unary(t, t + 2) : binary(t, t + 1, t + 2)) {
        fprintf(stderr, "%s\n", tl_last_error());
        exit(1);
    }
}

static void note(Sweep *s, int build, int64_t i, double error) {
    if (error <= s->worst[build].error) return;
    if (s->reference->allowance) error -= s->reference->allowance(s->x[i]);
    if (error > s->worst[build].error) s->worst[build] = (Worst){error, s->x[i], s->y[i]};
}

static void measure(Sweep *s) {
    const Reference *r = s->reference;
    double exact[BATCH];
    float got[BATCH];
    for (int64_t i = 0; i < s->count; i++)
        exact[i] = r->unary ? r->unary(s->x[i]) : r->binary(s->x[i], s->y[i]);
    for (int build = 0; build < BUILDS; build++) {
        call(s, build, 0, s->count, got);
        for (int64_t i = 0; i < s->count; i++) note(s, build, i, error_in_ulps(got[i], exact[i]));
    }
    s->count = 0;
}

static void add(Sweep *s, float x, float y) {
    s->x[s->count] = x;
    s->y[s->count] = y;
    if (++s->count == BATCH) measure(s);
}

static uint32_t scrambled(uint32_t bits) {
    uint64_t product = (bits + UINT64_C(1)) * 0x9e3779b97f4a7c15U;
    return (uint32_t)(((product ^ product >> 32) * 0xd6e8feb86659fd93U) >> 32);
}

/* A second operand: any f32, a small integer, one within 2^32 of x, or one that keeps x^y finite.
 */
static float partner_of(float x) {
    uint32_t choice = scrambled(to_bits(x));
    uint32_t bits = scrambled(choice);
    double fraction = ldexp(bits, -31) - 1;
    switch (choice % 4) {
    case 0: return from_bits(bits);
    case 1: return (float)rint(fraction * 20);
    case 2: return (float)ldexp(x * fraction, (int)(choice / 4 % 64) - 32);
    default: return (float)(fraction * 152 / log2(fabs((double)x)));
    }
}

static float hard_point(size_t i) { return i % 2 ? -hard_points[i / 2] : hard_points[i / 2]; }

static void add_hard_points(Sweep *s) {
    for (size_t i = 0; i < 2 * COUNT_OF(hard_points); i++) {
        for (size_t j = 0; j < 2 * COUNT_OF(hard_points); j++) add(s, hard_point(i), hard_point(j));
        for (int step = -NEIGHBOURS; step <= NEIGHBOURS; step++) {
            float x = from_bits(to_bits(hard_point(i)) + (uint32_t)step);
            add(s, x, partner_of(x));
        }
    }
    measure(s);
}

/* A value among all kinds of others must give the same bits as it does alone. */
static void check_lanes_are_independent(Sweep *s) {
    enum { VALUES = 512 };
    for (uint32_t i = 0; i < VALUES; i++) {
        s->x[i] = from_bits(scrambled(i));
        s->y[i] = partner_of(s->x[i]);
    }
    for (int build = 0; build < BUILDS; build++) {
        float together[VALUES];
        call(s, build, 0, VALUES, together);
        for (int i = 0; i < VALUES; i++) {
            float alone = 0;
            call(s, build, i, 1, &alone);
            if (to_bits(alone) != to_bits(together[i]) && !(isnan(alone) && isnan(together[i])))
                note(s, build, i, INFINITY);
        }
    }
}

static bool report(const Sweep *s) {
    const Worst *worst = s->worst;
    printf("%-11s", s->reference->name);
    for (int build = 0; build < BUILDS; build++) {
        printf(" %s %.2f ", builds[build], s->worst[build].error);
        if (s->worst[build].error > worst->error) worst = &s->worst[build];
    }
    printf(" at %.9g", worst->x);
    if (s->reference->binary) printf(", %.9g", worst->y);
    bool holds = worst->error <= s->reference->bound;
    puts(holds ? "" : "  TOO FAR");
    return holds;
}

static bool sweep(const Reference *reference, uint64_t stride) {
    Sweep s = {.reference = reference};
    for (int build = 0; build < BUILDS; build++) {
        char symbol[64];
        snprintf(symbol, sizeof symbol, "%s_of_%s", builds[build], reference->name);
        s.entries[build] = dlsym(RTLD_DEFAULT, symbol);
        if (!s.entries[build]) {
            printf("%s is missing\n", symbol);
            return false;
        }
    }
    check_lanes_are_independent(&s);
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += stride) {
        float x = from_bits((uint32_t)bits);
        add(&s, x, reference->binary ? partner_of(x) : 0);
    }
    add_hard_points(&s);
    return report(&s);
}

int main(int argc, char **argv) {
    uint64_t stride = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    int swept = 0;
    bool holds = true;
    tl_set_threads(1);
    for (const Reference *r = references; r->name && stride && stride <= UINT32_MAX; r++) {
        if (argc > 2 && strcmp(argv[2], r->name) != 0) continue;
        holds &= sweep(r, stride);
        swept++;
    }
    if (!swept) fputs("usage: sweep STRIDE [FUNCTION]\n", stderr);
    return swept ? !holds : 2;
}
