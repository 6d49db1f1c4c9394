/* frame.h: the two indices that run down and across a tile, and sums seen from there. */
#ifndef TLC_TENSIX_FRAME_H
#define TLC_TENSIX_FRAME_H

#include "compiler/ir/ir.h"

/* Where one is null, only row 0, or column 0, of the tile means anything. */
typedef struct {
    Node *row, *column;
} Frame;

/* The map's last two indices. It has no row if some sum is no matmul of tiles otherwise, as in a
 * batch of matrix-vector products. */
Frame frame_of_map(Context *cx, Node *map);

/* Writes a sum's term as left * right, where left does not use the column, nor right the row. */
bool factor_sum(Context *cx, Node *sum, Frame frame, Node **left, Node **right);

/* False for a null index. */
bool uses_index(Context *cx, Node *value, const Node *index);
bool uses_frame(Context *cx, Node *value, Frame frame);

#endif
