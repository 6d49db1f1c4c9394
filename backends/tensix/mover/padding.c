/* padding.c: which of the zeros past a short block compute needs. In a kernel that tlc has
 * planned, only a reduction can carry them into an element that is stored, or the product that
 * picks a row or a column out of a tile. */
#include "backends/tensix/mover/mover.h"

#include <string.h>

typedef struct {
    const Node *block;
    size_t axis;
    NodeMap mapped, reduced; /* indices; those mapped run along tiles */
    bool is_needed;
} Survey;

static bool find_need(void *state, Node *node) {
    Survey *survey = state;
    /* Block floats would share their exponents with the padding. */
    if (node->op == OP_CAST || node->op == OP_RESERVE_BLOCK)
        survey->is_needed |= element_is_block_float(element_of(node));
    if (node->op == OP_AT && node->args[0] == survey->block) {
        const Node *index = node->args[survey->axis + 1];
        survey->is_needed |=
            !map_count(&survey->mapped, index) || map_count(&survey->reduced, index);
    }
    for (size_t back = 1; node->op == OP_AT && back <= 2 && back < node->count; back++) {
        const Node *index = node->args[node->count - back];
        survey->is_needed |= !map_count(&survey->mapped, index) &&
                             !map_count(&survey->reduced, index) && !is_integer_constant(index, 0);
    }
    bool names_block = node->op == OP_AT || node->op == OP_LET || node->op == OP_POP;
    for (size_t i = names_block; i < node->count; i++)
        survey->is_needed |= node->args[i] == survey->block;
    return !survey->is_needed;
}

static NodeMap indices_of_all(Context *cx, Node *thread, Op op) {
    NodeMap all = {0};
    Nodes owners = ir_collect(cx, thread, op);
    for (size_t i = 0; i < owners.count; i++) {
        Nodes indices = ir_indices(cx, owners.items[i]);
        size_t outer = op == OP_MAP && indices.count > 2 ? indices.count - 2 : 0;
        for (size_t k = outer; k < indices.count; k++) map_add(cx, &all, indices.items[k], 1);
    }
    return all;
}

static bool has_spare_padding(const Node *kernel) {
    const Node *block = ir_last(kernel);
    for (size_t i = 0; i < block->count; i++)
        if (block->args[i]->op == OP_HINT && !strcmp(block->args[i]->text, SPARE_PADDING))
            return true;
    return false;
}

bool needs_zeros(Mover *m, const Node *block, size_t back) {
    Context *cx = m->cx;
    Node *compute = kernel_thread(m->lowering->kernel, THREAD_COMPUTE);
    const Node *holder = map_get(&m->taken, block);
    if (!compute || !has_spare_padding(m->lowering->kernel) || back > rank_of(block) ||
        !element_is_float(element_of(block)))
        return true;
    Survey survey = {.axis = rank_of(block) - back,
                     .mapped = indices_of_all(cx, compute, OP_MAP),
                     .reduced = indices_of_all(cx, compute, OP_REDUCE)};
    Nodes lets = ir_collect(cx, compute, OP_LET);
    for (size_t i = 0; i < lets.count; i++) {
        const Node *wait = let_of(lets.items[i], OP_WAIT);
        if (!wait || wait->args[0] != holder->args[0]) continue;
        survey.block = lets.items[i]->args[0];
        ir_walk(cx, compute, find_need, &survey);
    }
    return survey.is_needed || !survey.block;
}
