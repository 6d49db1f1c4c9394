#include "runtime/tensix/numbers.h"

enum { FACE_ELEMENTS = FACE_SIDE * FACE_SIDE };

/* Where the run of 16 elements that starts at `index` of a register lies in a page. */
static size_t place_in_page(size_t index) {
    size_t row = index / TILE_SIDE;
    size_t face = row / FACE_SIDE * 2 + index % TILE_SIDE / FACE_SIDE;
    return face * FACE_ELEMENTS + row % FACE_SIDE * FACE_SIDE;
}

void sim_load_tile(Tile *tile, const void *page, tl_format format) {
    for (size_t run = 0; run < TILE_ELEMENTS; run += FACE_SIDE) {
        if (format == TL_FORMAT_BF16) {
            const uint16_t *halves = (const uint16_t *)page + place_in_page(run);
            for (size_t i = 0; i < FACE_SIDE; i++)
                tile->at[run + i] = float_of((uint32_t)halves[i] << 16);
        } else {
            memcpy(&tile->at[run], (const float *)page + place_in_page(run),
                   FACE_SIDE * sizeof(float));
        }
    }
}

void sim_store_tile(void *page, const Tile *tile, tl_format format) {
    for (size_t run = 0; run < TILE_ELEMENTS; run += FACE_SIDE) {
        if (format == TL_FORMAT_BF16) {
            uint16_t *halves = (uint16_t *)page + place_in_page(run);
            for (size_t i = 0; i < FACE_SIDE; i++)
                halves[i] = (uint16_t)(bits_of(tile->at[run + i]) >> 16);
        } else {
            memcpy((float *)page + place_in_page(run), &tile->at[run], FACE_SIDE * sizeof(float));
        }
    }
}
