/* formats.c: the formats of tiles, and how a page in each becomes a tile in a register. */
#include <math.h>

#include "runtime/tensix/numbers.h"

enum { FACE_ELEMENTS = FACE_SIDE * FACE_SIDE, EXPONENT_BYTES = TILE_ELEMENTS / FACE_SIDE };
enum { FRACTION_BITS = 23, TOP_EXPONENT = 255, BIAS = 127 };

const Format sim_formats[FORMATS] = {
    {"Float32", TL_FORMAT_FLOAT32, HOLDS_FLOATS, 32, 4096},
    {"Float16_b", TL_FORMAT_BF16, HOLDS_FLOATS, 16, 2048},
    {"Bfp8_b", TL_FORMAT_BFP8, HOLDS_BLOCKS, 8, 1088},
    {"Bfp4_b", TL_FORMAT_BFP4, HOLDS_BLOCKS, 4, 576},
    {"Int32", TL_FORMAT_INT32, HOLDS_INTEGERS, 32, 4096},
    {"UInt32", TL_FORMAT_UINT32, HOLDS_INTEGERS, 32, 4096},
    {"UInt16", TL_FORMAT_UINT16, HOLDS_INTEGERS, 16, 2048},
    {"Raw8", TL_FORMAT_UINT8, HOLDS_BITS, 8, 1024},
    {"Raw16", TL_FORMAT_UINT16, HOLDS_BITS, 16, 2048},
    {"Raw32", TL_FORMAT_UINT32, HOLDS_BITS, 32, 4096},
    {"Raw64", TL_FORMAT_UINT32, HOLDS_BITS, 64, 8192},
};

size_t sim_place_in_page(size_t index) {
    size_t row = index / TILE_SIDE;
    size_t face = row / FACE_SIDE * 2 + index % TILE_SIDE / FACE_SIDE;
    return face * FACE_ELEMENTS + row % FACE_SIDE * FACE_SIDE + index % FACE_SIDE;
}

/* In a block float, poison is a field of ones under the top exponent, or a sign alone, which the
 * chip would read as minus infinity. */
static void load_block(float *run, const uint8_t *page, size_t place, uint32_t bits) {
    int exponent = page[place / FACE_SIDE];
    uint32_t sign = 1U << (bits - 1);
    double unit = ldexp(1, exponent - BIAS - (int)(bits - 2));
    for (size_t i = 0; i < FACE_SIDE; i++) {
        size_t bit = (place + i) * bits;
        uint32_t field = (uint32_t)(page[EXPONENT_BYTES + bit / 8] >> bit % 8) & (2 * sign - 1);
        float size = (float)((field & ~sign) * unit);
        if (field == sign || (exponent == TOP_EXPONENT && field == 2 * sign - 1))
            run[i] = poison();
        else
            run[i] = field & sign ? -size : size;
    }
}

static uint32_t exponent_of(float value) {
    return (bits_of(value) & EXPONENT_BITS) >> FRACTION_BITS;
}

/* The host rounds to even. The packer rounds ties away to 7 bits, and cuts those for Bfp4_b. */
static uint32_t block_field(float value, uint32_t exponent, uint32_t bits, bool by_packer) {
    uint32_t sign = 1U << (bits - 1);
    if (is_poison(value)) return sign;
    uint32_t rounded_bits = by_packer ? 8 : bits;
    double units = ldexp(isfinite(value) ? fabs((double)flush_denormal(value)) : 0x1p128,
                         BIAS - (int)exponent + (int)rounded_bits - 2);
    double top = (1U << (rounded_bits - 1)) - 1;
    uint32_t size =
        (uint32_t)fmin(by_packer ? round(units) : nearbyint(units), top) >> (rounded_bits - bits);
    return size | (size && signbit(value) ? sign : 0);
}

static void store_block(uint8_t *page, size_t place, const float *run, uint32_t bits,
                        bool by_packer) {
    uint8_t *fields = page + EXPONENT_BYTES + place * bits / 8;
    uint32_t exponent = 0;
    bool poisoned = false;
    for (size_t i = 0; i < FACE_SIDE; i++) {
        poisoned |= is_poison(run[i]);
        if (!is_poison(run[i]) && exponent_of(run[i]) > exponent) exponent = exponent_of(run[i]);
    }
    /* On the chip, padding takes part in the exponent, and may wipe out its neighbours. */
    bool spoilt = poisoned && by_packer;
    page[place / FACE_SIDE] = spoilt ? POISON_BYTE : (uint8_t)exponent;
    memset(fields, spoilt ? POISON_BYTE : 0, FACE_SIDE * bits / 8);
    for (size_t i = 0; i < FACE_SIDE && !spoilt; i++)
        fields[i * bits / 8] |=
            (uint8_t)(block_field(run[i], exponent, bits, by_packer) << i * bits % 8);
}

/* A bf16 is the upper half of its register, and a 16-bit integer the lower. */
static uint32_t shift_of(const Format *format) { return format->holds == HOLDS_FLOATS ? 16 : 0; }

static inline void load_run(float *restrict run, const void *restrict elements, size_t count,
                            const Format *format) {
    uint32_t shift = shift_of(format);
    if (format->bits == 32)
        memcpy(run, elements, count * sizeof *run);
    else
        for (size_t i = 0; i < count; i++)
            run[i] = float_of((uint32_t)((const uint16_t *)elements)[i] << shift);
}

static inline void store_run(void *restrict elements, const float *restrict run, size_t count,
                             const Format *format) {
    uint32_t shift = shift_of(format);
    if (format->bits == 32)
        memcpy(elements, run, count * sizeof *run);
    else
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)elements)[i] = (uint16_t)(bits_of(run[i]) >> shift);
}

void sim_load_row(float *row, const void *elements, const Format *format) {
    load_run(row, elements, TILE_SIDE, format);
}

void sim_store_row(void *elements, const float *row, const Format *format) {
    store_run(elements, row, TILE_SIDE, format);
}

void sim_load_tile(Tile *restrict tile, const void *restrict page, const Format *format) {
    for (size_t run = 0; run < TILE_ELEMENTS; run += FACE_SIDE) {
        size_t place = sim_place_in_page(run);
        if (format->holds == HOLDS_BLOCKS)
            load_block(&tile->at[run], page, place, format->bits);
        else
            load_run(&tile->at[run], (const uint8_t *)page + place * format->bits / 8, FACE_SIDE,
                     format);
    }
}

void sim_store_tile(void *restrict page, const Tile *restrict tile, const Format *format,
                    bool by_packer) {
    for (size_t run = 0; run < TILE_ELEMENTS; run += FACE_SIDE) {
        size_t place = sim_place_in_page(run);
        if (format->holds == HOLDS_BLOCKS)
            store_block(page, place, &tile->at[run], format->bits, by_packer);
        else
            store_run((uint8_t *)page + place * format->bits / 8, &tile->at[run], FACE_SIDE,
                      format);
    }
}
