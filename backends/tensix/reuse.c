#include "backends/tensix/reuse.h"

#include "backends/tensix/passes.h"

/* The rest of a launch needs L1 and buffer indices too. */
enum { OTHER_BYTES = 384 * 1024, MOST_SUMS = 4 };

int64_t fixed_depth(const Node *sum) {
    const Node *extent = range_end(sum->args[0]->args[0]);
    bool is_fixed = sum->count == 2 && extent->op == OP_CONSTANT;
    return is_fixed && extent->value.i > 0 && extent->value.i < INT32_MAX
               ? tiles_along(extent->value.i)
               : 0;
}

Reuse plan_reuse(Context *cx, const TensixMachine *machine, Node *sum, size_t sum_count,
                 Frame frame, int64_t rows, int64_t columns) {
    Node *left = NULL;
    Node *right = NULL;
    int64_t depth = fixed_depth(sum);
    if (!depth || sum_count > MOST_SUMS || !factor_sum(cx, sum, frame, &left, &right))
        return (Reuse){0};
    int64_t room = (machine->chip->l1_bytes - OTHER_BYTES) / (int64_t)sum_count;
    int64_t left_bytes = depth * tile_bytes(element_of(without_widening(left)));
    int64_t right_bytes = columns * depth * tile_bytes(element_of(without_widening(right)));

    /* First room for each, and then for the next to arrive while it is in use. */
    Reuse reuse = {0};
    for (int blocks = 1; blocks <= 2; blocks++) {
        if (columns > 1 && left_bytes <= room) {
            reuse.left = blocks;
            room -= left_bytes;
        }
        if (rows > 1 && right_bytes <= room) {
            reuse.right = blocks;
            room -= right_bytes;
        }
    }
    return reuse;
}
