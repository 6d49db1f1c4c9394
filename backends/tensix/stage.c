/* stage.c: turn each launch's map into arithmetic on whole tiles, which pass through buffers.
 *   before: (write y (origin m n) (map (over i ..) (over j ..) (exp (at x (add m i) (add n j)))))
 *   after:  (let p (reserve x_in)) (copy_in p x (origin m n) 32 32) (push p)
 *           (let q (wait x_in)) (let r (reserve y_out)) (set r (exp q)) (push r) (pop q)
 *           (let s (wait y_out)) (copy_out s y (origin m n) 32 32) (pop s)
 * The result is still one program, which never blocks. So nor do the threads that are cut from it.
 */
#include "backends/tensix/stage.h"

#include "backends/tensix/lower.h"
#include "backends/tensix/range.h"
#include "backends/tensix/stores.h"

#include <string.h>

/* Of the 32 indices that every chip has. The rest are for shared buffers and for spills. */
enum { PRIVATE_BUFFERS = 14 };

Node *add_buffer(Stager *stager, const char *name, Node *type, int64_t depth) {
    Context *cx = stager->cx;
    return ir_let(cx, &stager->buffers, name, IR_INTEGER(cx, OP_BUFFER, depth, type));
}

bool is_crowded(const Stager *stager, size_t count) {
    return stager->buffers.count + stager->sum_count + count > PRIVATE_BUFFERS;
}

Node *shared_buffer(Stager *stager, const char *purpose, Node *type, int64_t depth) {
    for (size_t i = 0; i < stager->shared.count; i++) {
        const SharedBuffer *shared = &stager->shared.items[i];
        if (shared->buffer->type == type && !strcmp(shared->purpose, purpose))
            return shared->buffer;
    }
    Node *buffer = add_buffer(stager, purpose, type, depth);
    LIST_PUSH(&stager->cx->arena, &stager->shared, (SharedBuffer){purpose, buffer});
    return buffer;
}

Node *counter_to(Context *cx, const char *name, Node *count) {
    return is_integer_constant(count, 1) ? ir_index(cx, 0) : ir_index_variable(cx, name, count);
}

void open_loop(Stager *stager, Loop *loop, Node *counter, Node **carried) {
    Context *cx = stager->cx;
    *loop = (Loop){.index = counter, .outer = stager->out};
    if (counter->op == OP_CONSTANT) return;
    stager->out = &loop->body;
    if (!carried) return;
    loop->carry = IR(cx, OP_CARRY, ir_variable(cx, "sum", (*carried)->type), *carried);
    *carried = ir_defined(loop->carry);
}

void close_loop(Stager *stager, Loop *loop, Node **carried) {
    Context *cx = stager->cx;
    stager->out = loop->outer;
    if (loop->index->op == OP_CONSTANT) return;
    Nodes operands = {0};
    if (carried) {
        nodes_push(cx, &loop->body, IR(cx, OP_YIELD, *carried));
        nodes_push(cx, &operands, loop->carry);
        *carried = ir_defined(loop->carry);
    }
    nodes_push(cx, &operands, IR(cx, OP_OVER, loop->index));
    nodes_push(cx, &operands, ir_block(cx, loop->body));
    nodes_push(cx, stager->out, ir_list(cx, OP_FOR, operands));
}

Node *tile_count(Context *cx, Node *extent) {
    if (range_is_within(cx, extent, 1, TILE_SIDE)) return ir_index(cx, 1);
    return index_ceil_div(cx, extent, ir_index(cx, TILE_SIDE));
}

Node *lane_of(Context *cx, const char *name, Node *extent, Node *tile, Node **position) {
    *position = index_scale(cx, tile, TILE_SIDE);
    if (is_integer_constant(extent, 1)) return NULL;
    Node *length = index_sub(cx, extent, *position);
    if (index_is_multiple(cx, extent, TILE_SIDE))
        length = ir_index(cx, TILE_SIDE);
    else if (range_of(cx, length).high > TILE_SIDE)
        length = index_min(cx, length, ir_index(cx, TILE_SIDE));
    Node *lane = ir_index_variable(cx, name, length);
    *position = index_add(cx, *position, lane);
    return lane;
}

Node *lane_count(Context *cx, const Node *lane) { return lane ? range_end(lane) : ir_index(cx, 1); }

/* Whether writing whole tiles along this axis would touch only the write's own part and padding. */
static bool owns_whole_tiles(Context *cx, Node *write, size_t axis) {
    Node *origin = write->args[1]->args[axis];
    Node *extent = size_of(write->args[2], axis);
    if (!index_is_multiple(cx, origin, TILE_SIDE)) return false;
    Span span;
    return index_is_multiple(cx, extent, TILE_SIDE) ||
           (span_of_axis(cx, origin, extent, &span) && span.whole &&
            (span.end % TILE_SIDE == 0 ||
             is_integer_constant(size_of(write->args[0], axis), span.end)));
}

/* One tile of a write. */
typedef struct {
    Node *element;
    Frame frame;
    Nodes origin;
    Node *rows, *columns;
} Piece;

static void write_piece(Stager *stager, Node *tensor, const Piece *piece, bool is_last_use) {
    Context *cx = stager->cx;
    /* The packer and the host round a final value. One that is read again rounds to even first. */
    Node *element = piece->element;
    if (is_last_use && element->op == OP_CAST && element_is_float(element_of(element)))
        element = ir_cast(cx, TYPE_F32, element->args[1]);

    Nodes inputs = {0};
    Node *tile = compute_tile(stager, element, piece->frame, NULL, false, &inputs);
    if (!tile) return;
    const char *name = arena_format(&cx->arena, "%s_out", tensor->text);
    Node *buffer = add_buffer(stager, name, block_type(cx, element_of(tensor), 1), 2);
    Node *block = ir_let(cx, stager->out, "block", IR(cx, OP_RESERVE_BLOCK, buffer));
    nodes_push(cx, stager->out, IR(cx, OP_SET, block, tile));
    nodes_push(cx, stager->out, IR(cx, OP_PUSH, block));
    pop_blocks(stager, inputs);

    block = ir_let(cx, stager->out, tensor->text, IR(cx, OP_WAIT, buffer));
    Node *origin = ir_origin(cx, piece->origin.items, piece->origin.count);
    nodes_push(cx, stager->out,
               IR(cx, OP_COPY_OUT, block, tensor, origin, piece->rows, piece->columns));
    nodes_push(cx, stager->out, IR(cx, OP_POP, block));
}

/* Sets a counter for each axis of the map. `counted` is `write` with the launch's own loops
 * counting from 0 by 1. */
static Piece cut_piece(Context *cx, Node *write, Node *counted, Node **counters) {
    Node *map = counted->args[2];
    Nodes indices = ir_indices(cx, map);
    Frame frame = frame_of_map(cx, map);
    Piece piece = {.rows = ir_index(cx, TILE_SIDE)};
    Node *positions[TL_MAX_RANK];
    for (size_t axis = 0; axis < indices.count; axis++) {
        Node *index = indices.items[axis];
        Node *extent = range_end(index);
        bool in_tile = index == frame.row || index == frame.column;
        const char *name = arena_format(&cx->arena, in_tile ? "%s_tile" : "%s_step", index->text);
        counters[axis] = counter_to(cx, name, in_tile ? tile_count(cx, extent) : extent);
        Node *start = index_scale(cx, counters[axis], in_tile ? TILE_SIDE : 1);
        nodes_push(cx, &piece.origin, index_add(cx, counted->args[1]->args[axis], start));

        positions[axis] = start;
        Node *lane = NULL;
        if (in_tile) lane = lane_of(cx, index->text, extent, counters[axis], &positions[axis]);
        if (axis + 2 < indices.count) continue;
        bool is_whole = (in_tile || is_integer_constant(size_of(write->args[0], axis), 1)) &&
                        owns_whole_tiles(cx, write, axis);
        bool is_row = axis + 2 == indices.count;
        *(is_row ? &piece.frame.row : &piece.frame.column) = lane;
        *(is_row ? &piece.rows : &piece.columns) =
            is_whole ? ir_index(cx, TILE_SIDE) : lane_count(cx, lane);
    }
    piece.element = ir_map_element(cx, map, positions);
    return piece;
}

static void stage_write(Stager *stager, Node *write, Node *counted, bool is_last_use) {
    Context *cx = stager->cx;
    size_t rank = rank_of(write->args[0]);
    Node *counters[TL_MAX_RANK + 1]; /* the first is a vector's one row */
    for (size_t axis = 0; axis <= rank; axis++) counters[axis] = ir_index(cx, 0);
    Piece piece = cut_piece(cx, write, counted, counters + 1);
    Node *row = counters[rank > 1 ? rank - 1 : 0];
    Node *column = counters[rank];
    plan_products(stager, piece.element, piece.frame, row, column);

    Loop loops[TL_MAX_RANK + 1];
    Nodes kept[TL_MAX_RANK + 1] = {{0}};
    for (size_t axis = 0; axis <= rank; axis++) {
        if (axis + 1 >= rank) kept[axis] = keep_operands(stager, axis < rank ? RIGHT : LEFT);
        open_loop(stager, &loops[axis], counters[axis], NULL);
    }
    write_piece(stager, write->args[0], &piece, is_last_use);
    for (size_t axis = rank + 1; axis--;) {
        close_loop(stager, &loops[axis], NULL);
        pop_blocks(stager, kept[axis]);
    }
}

static Node *stage_launch(Context *cx, const TensixMachine *machine, Node *launch,
                          bool is_last_use) {
    Node *nest = launch->args[0]->args[0];
    Node *write = nest->op == OP_PARALLEL ? ir_last(nest)->args[0] : nest;
    Nodes indices = nest->op == OP_PARALLEL ? ir_indices(cx, nest) : (Nodes){0};
    Nodes positions = {0};
    Nodes loop = {0};
    for (size_t i = 0; i < indices.count; i++) {
        Node *index = indices.items[i];
        Node *position = range_first(index);
        Node *count = index_trip_count(cx, index);
        if (!is_integer_constant(count, 1)) {
            int64_t step = range_step(index)->value.i;
            const char *unit = step == 1 ? "step" : step == TILE_SIDE ? "tile" : "block";
            const char *name = arena_format(&cx->arena, "%s_%s", index->text, unit);
            Node *counter = ir_index_variable(cx, name, count);
            nodes_push(cx, &loop, IR(cx, OP_OVER, counter));
            position = index_add(cx, position, index_mul(cx, counter, range_step(index)));
        }
        nodes_push(cx, &positions, position);
    }

    Nodes body = {0};
    Stager stager = {.cx = cx, .machine = machine, .out = &body};
    Node *counted = ir_substitute(cx, write, indices.items, positions.items, indices.count);
    stage_write(&stager, write, counted, is_last_use);
    if (has_failed(cx)) return NULL;
    cx->here = launch->loc;
    nodes_push(cx, &loop, ir_block(cx, body));
    nodes_push(cx, &stager.buffers,
               loop.count > 1 ? ir_list(cx, OP_PARALLEL, loop) : loop.items[0]);
    return with_statements(cx, launch, stager.buffers);
}

/* The one `write` of a launch as `place` leaves it, else null. */
static Node *write_of(const Node *launch) {
    const Node *block = launch->args[0];
    if (block->count == 1 && block->args[0]->op == OP_PARALLEL) block = ir_last(block->args[0]);
    bool is_write = block->count == 1 && block->args[0]->op == OP_WRITE;
    return is_write && rank_of(block->args[0]->args[0]) ? block->args[0] : NULL;
}

Node *tensix_stage(Context *cx, Node *function, const void *machine) {
    if (!is_for_machine(cx, function, machine)) return NULL;
    Nodes body = operands_of(cx, ir_last(function));
    NodeMap read_later = {0};
    for (size_t i = body.count; i--;) {
        Node *launch = body.items[i];
        if (launch->op == OP_KERNEL_CALL) {
            body.items[i] = lower_kernel(cx, machine, launch);
            if (!body.items[i]) return NULL;
            Nodes used = ir_free_variables(cx, launch);
            for (size_t k = 0; k < used.count; k++) map_add(cx, &read_later, used.items[k], 1);
        }
        if (launch->op != OP_LAUNCH) continue;
        cx->here = launch->loc;
        Node *write = write_of(launch);
        if (!write) return not_supported(cx, launch->loc, "a launch that is not one write");
        body.items[i] = stage_launch(cx, machine, launch, !map_count(&read_later, write->args[0]));
        if (!body.items[i]) return NULL;
        Nodes read = ir_free_variables(cx, write->args[2]);
        for (size_t k = 0; k < read.count; k++) map_add(cx, &read_later, read.items[k], 1);
    }
    return ir_with_body(cx, function, ir_block(cx, body));
}
