/* untile.c: let tlc choose the tiles of a user's loop, where they decide nothing but its speed.
 *   before: (parallel (carry y e) (over m 0 M 32) (block
 *             (let top (map (over i 0 LENGTH) (reduce max (over j) (at x (add m i) j))))
 *             (let next (update y (origin m 0) (map ... (at top i)))) (yield next)))
 *   after:  (let top (map (over m 0 M) (reduce max (over j) (at x m j))))
 *           (let y (map (over m 0 M) (over j) ... (at top m)))
 * `group` then puts the statements back under one loop. Matrix products keep their tiles. */
#include "backends/cpu/passes.h"
#include "backends/cpu/products/product.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/loops.h"
#include "compiler/passes/passes.h"

/* A tensor that takes the place of a tile, and where the tile lies in it. */
typedef struct {
    Node *whole;
    Nodes origin; /* axes that the tile lacks come first */
} Placement;

typedef struct {
    Context *cx;
    Node *loop;
    Nodes starts;
    NodeMap placements;
    Rewriter reader; /* makes the loop's statements read whole tensors */
    Nodes out;
} Untiler;

static Node *read_whole(Rewriter *r, Node *at) {
    const Untiler *u = r->state;
    const Placement *place = at->op == OP_AT ? map_get(&u->placements, at->args[0]) : NULL;
    if (!place) return at;
    Node *position[TL_MAX_RANK];
    size_t added = place->origin.count - rank_of(at->args[0]);
    for (size_t axis = 0; axis < place->origin.count; axis++) {
        position[axis] = place->origin.items[axis];
        if (axis >= added)
            position[axis] = index_add(r->cx, position[axis], at->args[axis - added + 1]);
    }
    return ir_at(r->cx, place->whole, position);
}

/* Whether the map reads some tensor at `start` plus this index. */
static bool runs_with(Context *cx, Node *map, Node *index, Node *start) {
    Nodes reads = accesses_of(cx, map, NULL);
    for (size_t i = 0; range_end(index) == ir_span_length(cx, start) && i < reads.count; i++)
        for (size_t axis = 1; axis < reads.items[i]->count; axis++)
            if (ir_mentions(cx, reads.items[i]->args[axis], index) &&
                ir_mentions(cx, reads.items[i]->args[axis], start))
                return true;
    return false;
}

/* What the loop would make of `initial` if it did only this update of `carried`; or null. */
static Node *as_formula(const Untiler *u, Node *carried, Node *initial, Node *update) {
    Context *cx = u->cx;
    Nodes operands = {0};
    nodes_push(cx, &operands, IR(cx, OP_CARRY, carried, initial));
    for (size_t i = 0; i < u->starts.count; i++)
        nodes_push(cx, &operands, IR(cx, OP_OVER, u->starts.items[i]));
    nodes_push(cx, &operands, IR(cx, OP_BLOCK, IR(cx, OP_YIELD, update)));
    Node *formula = loop_as_update(cx, ir_list(cx, OP_PARALLEL, operands));
    if (!formula) return NULL;
    Node *map = formula->args[2];
    ProductAxes axes;
    if (find_product_axes(cx, ir_last(map), ir_indices(cx, map), &axes)) return NULL;
    return map->type == formula->type ? map : formula;
}

/* Should `group` leave it whole, it must be no larger than some tensor that the loop has anyway. */
static bool needs_no_more_room(const Untiler *u, const Node *tensor) {
    Context *cx = u->cx;
    Nodes used = ir_free_variables(cx, ir_last(u->loop));
    for (size_t i = 0; i < used.count; i++) {
        const Node *other = used.items[i];
        bool taken[TL_MAX_RANK] = {false};
        bool fits = true;
        for (size_t axis = 0; fits && axis < rank_of(tensor); axis++) {
            fits = is_integer_constant(size_of(tensor, axis), 1);
            for (size_t j = 0; !fits && j < rank_of(other); j++)
                if (!taken[j] && index_proves_le(cx, size_of(tensor, axis), size_of(other, j)))
                    fits = taken[j] = true;
        }
        if (fits) return true;
    }
    return false;
}

static bool lift_tile(Untiler *u, Node *tile, Node *map) {
    Context *cx = u->cx;
    Nodes own = ir_indices(cx, map);
    Node *along[TL_MAX_RANK] = {0};
    Placement *place = arena_alloc(&cx->arena, sizeof *place);
    Nodes indices = {0};
    for (size_t i = 0; i < u->starts.count; i++) {
        Node *start = u->starts.items[i];
        size_t axis = 0;
        while (axis < own.count && (along[axis] || !runs_with(cx, map, own.items[axis], start)))
            axis++;
        if (axis < own.count) {
            along[axis] = start;
            continue;
        }
        if (!is_integer_constant(range_step(start), 1)) return false;
        nodes_push(cx, &indices, ir_index_variable(cx, "one", ir_index(cx, 1)));
        nodes_push(cx, &place->origin, start);
    }
    nodes_append(cx, &indices, own.items, own.count);
    if (indices.count > TL_MAX_RANK) return false;
    for (size_t axis = 0; axis < own.count; axis++)
        nodes_push(cx, &place->origin, along[axis] ? along[axis] : ir_index(cx, 0));
    Node *sizes[TL_MAX_RANK];
    for (size_t axis = 0; axis < indices.count; axis++) {
        Node *start = place->origin.items[axis];
        if (is_loop_variable(start) && !is_integer_constant(range_first(start), 0)) return false;
        sizes[axis] =
            is_loop_variable(start) ? index_length(cx, start) : range_end(indices.items[axis]);
    }
    Node *type = type_tensor(cx, element_of(map), sizes, indices.count);
    Node *carried = ir_data_variable(cx, tile->text, type);
    Node *origin = ir_origin(cx, place->origin.items, indices.count);
    Node *update =
        IR(cx, OP_UPDATE, carried, origin, ir_map(cx, indices.items, indices.count, ir_last(map)));
    Node *formula = as_formula(u, carried, ir_data_variable(cx, tile->text, type), update);
    if (!formula || formula->op != OP_MAP || ir_mentions_any(cx, formula, u->starts)) return false;
    if (!needs_no_more_room(u, formula)) return false;
    place->whole = ir_let(cx, &u->out, tile->text, formula);
    map_put(cx, &u->placements, tile, place);
    return true;
}

/* No iteration reads what another writes, so it is all one whether the others have run yet. */
static bool lift_update(Untiler *u, Node *next, Node *update) {
    Context *cx = u->cx;
    size_t carry = 0;
    size_t carries = ir_run_length(u->loop, 0, OP_CARRY);
    while (carry < carries && ir_last(ir_last(u->loop))->args[carry] != next) carry++;
    if (carry == carries || update->args[0] != u->loop->args[carry]->args[0]) return false;
    Node *carried = update->args[0];
    Node *initial = u->loop->args[carry]->args[1];
    update = ir_replace(cx, rewrite(&u->reader, update), initial, carried);
    Node *formula = as_formula(u, carried, initial, update);
    if (!formula) return false;
    nodes_push(cx, &u->out, IR(cx, OP_LET, carried, formula));
    map_put(cx, &u->reader.done, next, carried);
    return true;
}

/* The loop as formulas, or none. */
static Nodes formulas_of(Context *cx, Node *loop) {
    Untiler u = {.cx = cx, .loop = loop, .starts = ir_indices(cx, loop)};
    u.reader = (Rewriter){.cx = cx, .after = read_whole, .state = &u};
    const Node *body = ir_last(loop);
    size_t waiting = ir_run_length(loop, 0, OP_CARRY);
    for (size_t i = 0; i < waiting; i++) {
        if (ir_mentions(cx, ir_last(loop), loop->args[i]->args[1])) return (Nodes){0};
        map_put(cx, &u.reader.done, loop->args[i]->args[0], loop->args[i]->args[1]);
    }
    for (size_t i = 0; i + 1 < body->count; i++) {
        const Node *let = body->args[i];
        Op form = let->op == OP_LET ? let->args[1]->op : let->op;
        cx->here = let->loc;
        bool is_lifted = form == OP_MAP
                             ? lift_tile(&u, let->args[0], rewrite(&u.reader, let->args[1]))
                             : form == OP_UPDATE && lift_update(&u, let->args[0], let->args[1]);
        if (!is_lifted) return (Nodes){0};
        waiting -= form == OP_UPDATE;
    }
    return waiting ? (Nodes){0} : u.out;
}

static Node *untile_block(void *context, Node *block) {
    Context *cx = context;
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        bool is_parallel = statement->op == OP_PARALLEL;
        Nodes formulas =
            is_parallel && has_spans(cx, statement) ? formulas_of(cx, statement) : (Nodes){0};
        if (!formulas.count) {
            nodes_push(cx, &out,
                       is_parallel ? statement : map_blocks(cx, statement, untile_block, cx));
            continue;
        }
        EXPLAIN(cx, statement->loc, "tile",
                "chose other tiles for this loop: no result depends on them");
        nodes_append(cx, &out, formulas.items, formulas.count);
    }
    return ir_remake(cx, block, out.items, out.count);
}

Node *untile(Context *cx, Node *function, const void *machine) {
    Node *changed = map_blocks(cx, function, untile_block, cx);
    return changed == function ? function : simplify(cx, changed, machine);
}
