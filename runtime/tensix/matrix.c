#include "runtime/tensix/matrix.h"

/* Compiles a function, with all that it calls, for wider vectors too. The results are the same. */
#if defined(__x86_64__) && !defined(__clang__)
#define WIDENED __attribute__((flatten, target_clones("avx2", "default")))
#else
#define WIDENED
#endif

void sim_cut_to_source(Tile *tile, const ComputeConfig *config) {
    uint32_t kept = config->fp32_dest ? TF32_BITS : BF16_BITS;
    for (size_t i = 0; i < TILE_ELEMENTS; i++) tile->at[i] = flush_denormal(cut(tile->at[i], kept));
}

void sim_transpose(Tile *tile) {
    Tile old = *tile;
    for (size_t r = 0; r < TILE_SIDE; r++)
        for (size_t c = 0; c < TILE_SIDE; c++)
            tile->at[r * TILE_SIDE + c] = old.at[c * TILE_SIDE + r];
}

void sim_broadcast(Tile *tile, tl_part part) {
    if (part == TL_PART_ALL) return;
    for (size_t i = 0; i < TILE_ELEMENTS; i++) tile->at[i] = tile->at[element_of_part(part, i)];
}

static void round_to_dst(Tile *dst, const ComputeConfig *config) {
    if (config->fp32_dest)
        for (size_t i = 0; i < TILE_ELEMENTS; i++) dst->at[i] = flush_denormal(dst->at[i]);
    else
        for (size_t i = 0; i < TILE_ELEMENTS; i++)
            dst->at[i] = flush_denormal(round_to_bf16(dst->at[i]));
}

/* A multiplier takes 5 bits of SrcA's significand and 7 of SrcB's, so each has a high and a low
 * part. The passes multiply high by high, low by high, high by low and low by low. */
static void part_for_pass(Tile *restrict part, const Tile *restrict whole, tl_port port, int pass) {
    uint32_t high = port == TL_SRC_A ? 0xFFF80000U : 0xFFFE0000U;
    uint32_t both = port == TL_SRC_A ? 0xFFFFC000U : TF32_BITS;
    bool low = pass & (port == TL_SRC_A ? 1 : 2);
    uint32_t kept = low ? both : high;
    uint32_t removed = low ? high : 0;
    /* An infinity or a NaN enters the first pass whole, and no other. */
    uint32_t kept_if_special = pass == 0 ? UINT32_MAX : 0;
    for (size_t i = 0; i < TILE_ELEMENTS; i++) {
        float x = whole->at[i];
        uint32_t special = -(uint32_t)((bits_of(x) & EXPONENT_BITS) == EXPONENT_BITS);
        part->at[i] =
            cut(x, (special & kept_if_special) | (~special & kept)) - cut(x, ~special & removed);
    }
}

void sim_add_sum(Tile *dst, const Tile *a, const Tile *b, float sign, const ComputeConfig *config) {
    for (size_t i = 0; i < TILE_ELEMENTS; i++) dst->at[i] += a->at[i] + sign * b->at[i];
    round_to_dst(dst, config);
}

void sim_add_product(Tile *dst, const Tile *a, const Tile *b, const ComputeConfig *config) {
    for (int pass = 0; pass < config->fidelity; pass++) {
        Tile a_part;
        Tile b_part;
        part_for_pass(&a_part, a, TL_SRC_A, pass);
        part_for_pass(&b_part, b, TL_SRC_B, pass);
        for (size_t i = 0; i < TILE_ELEMENTS; i++) dst->at[i] += a_part.at[i] * b_part.at[i];
        round_to_dst(dst, config);
    }
}

/* What the unit does between two roundings: 16 steps of K. */
static void add_half_matmul(Tile *restrict dst, const Tile *left, const Tile *right, size_t first) {
    enum { LANES = 8, VECTORS = TILE_SIDE / LANES, ROWS = 2 };
    typedef float Vector __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
    for (size_t top = 0; top < TILE_SIDE; top += ROWS) {
        Vector sums[ROWS * VECTORS] = {0};
        for (size_t k = first; k < first + FACE_SIDE; k++)
            for (size_t i = 0; i < (size_t)ROWS * VECTORS; i++)
                sums[i] += left->at[(top + i / VECTORS) * TILE_SIDE + k] *
                           ((const Vector *)&right->at[k * TILE_SIDE])[i % VECTORS];
        for (size_t i = 0; i < (size_t)ROWS * VECTORS; i++)
            ((Vector *)&dst->at[top * TILE_SIDE])[i] += sums[i];
    }
}

WIDENED void sim_add_matmul(Tile *dst, const Tile *b, const Tile *a, const ComputeConfig *config) {
    for (int pass = 0; pass < config->fidelity; pass++) {
        Tile left;
        Tile right;
        part_for_pass(&left, b, TL_SRC_B, pass);
        part_for_pass(&right, a, TL_SRC_A, pass);
        for (size_t first = 0; first < TILE_SIDE; first += FACE_SIDE) {
            add_half_matmul(dst, &left, &right, first);
            round_to_dst(dst, config);
        }
    }
}

static void scale(Tile *scaled, const Tile *data, const Reduction *how,
                  const ComputeConfig *config) {
    if (how->op == TL_FPU_MAX) {
        for (size_t i = 0; i < TILE_ELEMENTS; i++)
            scaled->at[i] = data->at[i] * cut(how->factor, EXPONENT_BITS);
        return;
    }
    Tile factors;
    for (size_t i = 0; i < TILE_ELEMENTS; i++) factors.at[i] = how->factor;
    ComputeConfig unrounded = {.fidelity = config->fidelity, .fp32_dest = true};
    *scaled = (Tile){{0}};
    sim_add_product(scaled, how->swapped ? &factors : data, how->swapped ? data : &factors,
                    &unrounded);
}

static float combine(tl_fpu_op op, float a, float b) {
    return op == TL_FPU_MAX ? larger(a, b) : a + b;
}

void sim_reduce(Tile *dst, const Tile *data, const Reduction *how, const ComputeConfig *config) {
    Tile result;
    scale(&result, data, how, config);
    for (size_t i = 0; i < TILE_ELEMENTS; i++) {
        size_t target = element_of_part(how->part, i);
        if (target == i) continue;
        result.at[target] = combine(how->op, result.at[target], result.at[i]);
        result.at[i] = poison();
    }
    if (how->part == TL_PART_SCALAR) { /* columns, then their row: the factor counts twice */
        result.at[0] *= how->op == TL_FPU_MAX ? cut(how->factor, EXPONENT_BITS) : how->factor;
    }
    if (how->through_source) sim_cut_to_source(&result, config);
    for (size_t i = 0; i < TILE_ELEMENTS; i++)
        dst->at[i] = how->continues ? combine(how->op, dst->at[i], result.at[i]) : result.at[i];
    round_to_dst(dst, config);
}
