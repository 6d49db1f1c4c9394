/* numbers.h: tiles, and the roundings that their elements undergo. */
#ifndef TL_TENSIX_NUMBERS_H
#define TL_TENSIX_NUMBERS_H

#include <string.h>

#include "runtime/tensix/program.h"

/* A tile in a register, row by row. An integer is held as its bits. */
typedef struct {
    float at[TILE_ELEMENTS];
} Tile;

#define SIGN_BIT 0x80000000U
#define EXPONENT_BITS 0x7F800000U
#define BF16_BITS 0xFFFF0000U
#define TF32_BITS 0xFFFFE000U

/* Memory whose contents nothing promises is filled with this byte. In either float format that
 * makes a NaN with a payload of ones, which arithmetic passes on and no conversion here produces.
 */
enum { POISON_BYTE = 0xFF };

static inline uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float poison(void) { return float_of(BF16_BITS); }
static inline bool is_poison(float x) { return ((bits_of(x) | SIGN_BIT) & BF16_BITS) == BF16_BITS; }
static inline float cut(float x, uint32_t kept) { return float_of(bits_of(x) & kept); }

static inline float flush_denormal(float x) {
    return cut(x, bits_of(x) & EXPONENT_BITS ? UINT32_MAX : SIGN_BIT);
}

/* Adds `half` before cutting, except to a NaN, whose payload must survive. */
static inline float round_with(float x, uint32_t half) {
    uint32_t bits = bits_of(x);
    bool is_nan = (int32_t)(bits & ~SIGN_BIT) > (int32_t)EXPONENT_BITS;
    return float_of((bits + (is_nan ? 0 : half)) & BF16_BITS);
}

static inline float round_to_bf16(float x) {
    return round_with(x, 0x7FFF + (bits_of(x) >> 16 & 1));
}
static inline float round_to_bf16_ties_away(float x) { return round_with(x, 0x8000); }

/* Unlike fmaxf and fminf, these pass a NaN on. */
static inline float larger(float a, float b) { return a > b || a != a ? a : b; }
static inline float smaller(float a, float b) { return a < b || a != a ? a : b; }

/* Where element `index` of a register lies in a page, whose four faces follow one another. */
size_t sim_place_in_page(size_t index);

/* Between a register and a page of any format but a raw one. Storing bf16 cuts. */
void sim_load_tile(Tile *restrict tile, const void *restrict page, const Format *format);
void sim_store_tile(void *restrict page, const Tile *restrict tile, const Format *format,
                    bool by_packer);
/* The same for one row of a tile, and 32 elements that lie side by side. */
void sim_load_row(float *row, const void *elements, const Format *format);
void sim_store_row(void *elements, const float *row, const Format *format);

#endif
