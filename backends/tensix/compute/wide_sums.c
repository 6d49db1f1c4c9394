/* wide_sums.c: sums along tiles that keep all of an f32. The tiles are added element by
 * element, and the matrix unit sums the one that is left in three pieces, each of which it holds.
 */
#include "backends/tensix/compute/compute.h"

#include <string.h>

typedef struct {
    const Compute *c;
    unsigned sources;
} SourceSearch;

unsigned source_of_block(Element element) {
    return element == TYPE_F32 ? FROM_F32 : element_is_float(element) ? FROM_NARROW : 0;
}

static bool add_sources(void *state, Node *node) {
    SourceSearch *search = state;
    const Held *held = node->op == OP_VAR ? held_by(search->c, node) : NULL;
    if (node->op == OP_WAIT) search->sources |= source_of_block(element_of(node));
    if (held) search->sources |= held->sources;
    return true;
}

unsigned sources_of(const Compute *c, Node *value) {
    SourceSearch search = {.c = c};
    ir_walk(c->cx, value, add_sources, &search);
    return search.sources;
}

static bool has_lower_fidelity(const Node *kernel) {
    const Node *block = ir_last(kernel);
    for (size_t i = 0; i < block->count; i++) {
        const Node *hint = block->args[i];
        if (hint->op == OP_HINT && !strcmp(hint->text, "fidelity") && hint->count == 1)
            return hint->args[0]->value.i < HIFI4;
    }
    return false;
}

bool is_wide_sum(Plan *plan, Node *sum) {
    Compute *c = plan->c;
    if (!c->kernel->machine->has_wide_sums || has_lower_fidelity(c->kernel->kernel) ||
        sum->value.i != OP_ADD || element_of(sum) != TYPE_F32 ||
        map_count(&c->piece_indices, sum->args[0]->args[0]))
        return false;
    Node *factor = only_factor(plan, sum);
    return factor && !is_coarse(c, factor) && sources_of(c, factor) != FROM_NARROW;
}

Node *piece_index(Compute *c, int64_t length) {
    Node *index = ir_index_variable(c->cx, "k", ir_index(c->cx, length));
    map_add(c->cx, &c->piece_indices, index, 1);
    return index;
}

static bool uses_lane(Plan *plan, Node *value, Direction side) {
    return plan->space.lanes[side] && ir_mentions(plan->c->cx, value, plan->space.lanes[side]);
}

Node *sum_in_pieces(Plan *plan, Node *sum) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    Node *index = sum->args[0]->args[0];
    Node *term = ir_last(sum);
    Node *zero = ir_number(cx, TYPE_F32, 0);
    /* Masks along the other side, as in a running sum, stay in the matmul. */
    Nodes masks = {0};
    for (; uses_lane(plan, term, DOWN) && uses_lane(plan, term, ACROSS); term = term->args[1])
        nodes_push(cx, &masks, term->args[0]);
    if (!masks.count) term = padded_term(cx, term, &index, zero);
    int64_t length = range_end(index)->value.i;
    Node *lane = piece_index(c, masks.count ? length : TILE_SIDE);

    Direction other = uses_lane(plan, term, ACROSS) ? ACROSS : DOWN;
    Direction side = direction_of(c, index, term);
    if (side == ANYWHERE) side = !other;
    Node *lanes[SIDES];
    lanes[side] = lane;
    lanes[!side] = plan->space.lanes[other];
    Nodes indices = used_among(cx, term, plan->space.indices);
    nodes_push(cx, &indices, lane);
    if (length > range_end(lane)->value.i) {
        Node *tile = step_counter(cx, "tile", tiles_along(length));
        term = ir_replace(cx, term, index, index_add(cx, index_scale(cx, tile, TILE_SIDE), lane));
        term = reduce_serially(c, indices, lanes, ir_reduce(cx, OP_ADD, &tile, 1, term));
    } else {
        term = ir_replace(cx, term, index, lane);
        if (!held_by(c, term)) term = hoist(c, "terms", indices, lanes, term);
    }

    /* What is not finite goes whole in the first piece. */
    Node *rounds = IR(cx, OP_LT, IR(cx, OP_ABS, term), ir_number(cx, TYPE_F32, LARGEST_BF16));
    Node *rest = IR(cx, OP_SELECT, rounds, IR(cx, OP_SUB, term, rounded_to_bf16(cx, term)), zero);
    rest = hoist(c, "rest", indices, lanes, rest);
    Node *middle = rounded_to_bf16(cx, rest);
    Node *pieces[] = {IR(cx, OP_SUB, rest, middle), middle, IR(cx, OP_SUB, term, rest)};
    Node *total = NULL;
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        Node *piece = pieces[i];
        for (size_t k = masks.count; k--;)
            piece = IR(cx, OP_SELECT, ir_replace(cx, masks.items[k], index, lane), piece, zero);
        Node *part = ir_reduce(cx, OP_ADD, &lane, 1, piece);
        total = total ? IR(cx, OP_ADD, total, part) : part;
    }
    return total;
}
