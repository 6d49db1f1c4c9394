/* matrix.h: the arithmetic of the matrix unit (FPU), on tiles in SrcA and SrcB. */
#ifndef TL_TENSIX_MATRIX_H
#define TL_TENSIX_MATRIX_H

#include "runtime/tensix/numbers.h"

static inline bool is_reduction(tl_fpu_op op) { return op == TL_FPU_SUM || op == TL_FPU_MAX; }

/* The element of a row, a column or a corner that stands for element `index` of a tile. */
static inline size_t element_of_part(tl_part part, size_t index) {
    if (part == TL_PART_ALL) return index;
    if (part == TL_PART_ROW) return index % TILE_SIDE;
    return part == TL_PART_COLUMN ? index - index % TILE_SIDE : 0;
}

/* Leaves what a source register can hold. */
void sim_cut_to_source(Tile *tile, const ComputeConfig *config);
void sim_transpose(Tile *tile);
void sim_broadcast(Tile *tile, tl_part part);

/* Each adds its result to `dst`, and rounds to DST's width as it goes. */
void sim_add_sum(Tile *dst, const Tile *a, const Tile *b, float sign, const ComputeConfig *config);
void sim_add_product(Tile *dst, const Tile *a, const Tile *b, const ComputeConfig *config);
void sim_add_matmul(Tile *dst, const Tile *b, const Tile *a, const ComputeConfig *config);

typedef struct {
    tl_fpu_op op;
    tl_part part;
    float factor;
    bool swapped;        /* the data is in SrcB and the factor in SrcA */
    bool through_source; /* the result is cut as an operand is */
    bool continues;      /* DST holds an earlier result */
} Reduction;

void sim_reduce(Tile *dst, const Tile *data, const Reduction *how, const ComputeConfig *config);

#endif
