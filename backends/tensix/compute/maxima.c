/* maxima.c: maxima along tiles. The matrix unit finds them, but keeps only 11 bits. Taking
 * that much away keeps the order and leaves the next bits, so three rounds give all 24. */
#include "backends/tensix/compute/compute.h"

#include <math.h>

enum { ROUNDS = 3, MOST_UNROLLED_TILES = 4 };

typedef struct {
    Compute *c;
    Nodes indices; /* the last is reduced, over whole tiles */
    Node *lanes[SIDES];
    Direction side; /* of the last */
} Pooling;

static Node *last_of(Nodes nodes) { return nodes.items[nodes.count - 1]; }

static Node *scaler_tile(Compute *c) {
    Context *cx = c->cx;
    Node *half = ir_number(cx, TYPE_F32, FACE_SIDE * 0.5);
    Node *distance = IR(cx, OP_ABS, IR(cx, OP_SUB, lane_number(c, DOWN), half));
    Node *starts_face = IR(cx, OP_EQ, distance, half); /* in rows 0 and 16 */
    return constant_tile(c, "scaler", starts_face, BY_MATRIX_UNIT);
}

static Node *coarse_maximum(const Pooling *pooling, Node *term) {
    Compute *c = pooling->c;
    Context *cx = c->cx;
    Nodes kept = {pooling->indices.items, pooling->indices.count - 1, 0};
    Space space =
        space_of(cx, pooling->indices, layout_with_lanes(pooling->indices, pooling->lanes), true);
    Node *tile = matrix_operand(c, &space, term, NULL);
    if (!tile)
        tile = matrix_operand(c, &space, hoist(c, "terms", pooling->indices, pooling->lanes, term),
                              NULL);
    Node *scaler = scaler_tile(c);

    Held held =
        describe_local(c, "maximum", kept, layout_with_lanes(kept, pooling->lanes), TYPE_F32);
    held.is_spread = false;
    held.is_coarse = true;
    held.sources = sources_of(c, term);
    give_buffers(c, &held, 1);
    Held *target = reserve_held(c, &held);
    Nodes body = {0};
    Nodes step = {0};
    Node *panel = ir_let(cx, &body, "maximum", IR(cx, OP_PANEL, float_tile(cx, 0)));
    nodes_push(
        cx, &step,
        IR_INTEGER(cx, OP_POOL, pooling->side, panel, tile, scaler, target->blocks[EXACTLY]));
    add_nest(cx, &body, (Nodes){&space.counters.items[kept.count], 1, 0}, step);
    Node *position = tile_position(cx, &held, space.counters.items);
    Nodes sets = {0};
    for (size_t i = 0; i < (target->blocks[0] == target->blocks[1] ? 1 : READINGS); i++) {
        Node *to = IR(cx, OP_TILE_OF, target->blocks[i], position);
        nodes_push(cx, &sets, IR(cx, OP_SET, to, IR(cx, OP_TILE_OF, panel, ir_index(cx, 0))));
    }
    nodes_push(cx, &body, ir_list(cx, OP_DRAIN, sets));
    add_nest(cx, c->out, (Nodes){space.counters.items, kept.count, 0}, body);
    push_held(c, target);
    return name_held(c, await_held(c, &held), TYPE_F32, kept);
}

/* The maximum of the tiles, element by element, on the vector unit. Renews the last index. */
static Node *fold_tiles(Pooling *pooling, Node *term) {
    Compute *c = pooling->c;
    Context *cx = c->cx;
    Node *index = last_of(pooling->indices);
    int64_t tiles = tiles_along(range_end(index)->value.i);
    Node *lane = ir_index_variable(cx, index->text, ir_index(cx, TILE_SIDE));
    pooling->indices.items[pooling->indices.count - 1] = pooling->lanes[pooling->side] = lane;
    if (tiles > MOST_UNROLLED_TILES) {
        Node *tile = step_counter(cx, "tile", tiles);
        term = ir_replace(cx, term, index, index_add(cx, index_scale(cx, tile, TILE_SIDE), lane));
        return reduce_serially(c, pooling->indices, NULL, ir_reduce(cx, OP_MAX, &tile, 1, term));
    }
    Node *folded = ir_replace(cx, term, index, lane);
    for (int64_t tile = 1; tile < tiles; tile++)
        folded = IR(cx, OP_MAX, folded,
                    ir_replace(cx, term, index, index_offset(cx, lane, tile * TILE_SIDE)));
    return folded;
}

static Node *exact_maximum(Pooling *pooling, Node *term) {
    Context *cx = pooling->c->cx;
    Node *rest = fold_tiles(pooling, term);
    Node *first = NULL;
    Node *sum = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        if (round + 1 < ROUNDS && !held_by(pooling->c, without_widening(rest)))
            rest = hoist(pooling->c, "terms", pooling->indices, pooling->lanes, rest);
        Node *part = coarse_maximum(pooling, rest);
        rest = IR(cx, OP_SUB, rest, part);
        sum = sum ? IR(cx, OP_ADD, sum, part) : part;
        if (!first) first = part;
    }
    Node *is_infinite = IR(cx, OP_EQ, IR(cx, OP_ABS, first), ir_number(cx, TYPE_F32, INFINITY));
    return IR(cx, OP_SELECT, is_infinite, first, sum);
}

Node *reduce_extreme(Plan *plan, Node *reduction) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    Node *index = reduction->args[0]->args[0];
    bool is_minimum = reduction->value.i == OP_MIN;
    bool needs_one_round = is_coarse(c, ir_last(reduction));
    Node *term = ir_cast(cx, TYPE_F32, ir_last(reduction));
    if (is_minimum) term = IR(cx, OP_NEG, term);
    term = padded_term(cx, term, &index, ir_number(cx, TYPE_F32, -INFINITY));

    Pooling pooling = {.c = c, .indices = used_among(cx, term, plan->space.indices)};
    if (pooling.indices.count == TL_MAX_RANK)
        return reduce_serially(c, plan->space.indices, NULL, reduction);
    Direction lie = direction_of(c, index, term);
    Node *other = NULL;
    for (Direction side = 0; side < SIDES; side++) {
        if (!plan->space.lanes[side] || !ir_mentions(cx, term, plan->space.lanes[side])) continue;
        other = plan->space.lanes[side];
        if (lie == ANYWHERE) lie = !side;
    }
    pooling.side = lie == DOWN ? DOWN : ACROSS;
    pooling.lanes[pooling.side] = index;
    pooling.lanes[!pooling.side] = other;
    nodes_push(cx, &pooling.indices, index);
    Node *maximum =
        needs_one_round ? coarse_maximum(&pooling, term) : exact_maximum(&pooling, term);
    return is_minimum ? IR(cx, OP_NEG, maximum) : maximum;
}
