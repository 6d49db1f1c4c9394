/* stage_loads.c: how a tile gets from DRAM to the compute thread. An access is a page as it is, its
 * transpose or a broadcast from it; the reader gathers anything else an element at a time. */
#include "backends/tensix/range.h"
#include "backends/tensix/stage.h"

enum { HEAVIEST_INDEX = 2000 }; /* it is spelled as one C++ expression */

/* One of the last two subscripts. */
typedef struct {
    Node *lane;   /* the frame's index that runs along the page's axis, or null */
    Node *offset; /* without one: the place in the page */
} PageAxis;

typedef struct {
    bool is_page;
    Nodes origin;
    PageAxis rows, columns;
    bool is_transposed;
    Node *row, *column; /* what is broadcast from the page, once transposed; or null */
} Access;

static bool has_only_index_operators(const Node *value) {
    Element element = element_of(value);
    if (element_is_float(element) || element == TYPE_U64) return false;
    if (value->op == OP_VAR || value->op == OP_CONSTANT) return true;
    if (op_info(value->op)->kind != KIND_ELEMENTWISE || value->op == OP_SHL ||
        value->op == OP_SHR || value->op == OP_BITCAST)
        return false;
    for (size_t i = value->op == OP_CAST; i < value->count; i++)
        if (!has_only_index_operators(value->args[i])) return false;
    return true;
}

bool is_index_arithmetic(Context *cx, Node *value) {
    return value->weight <= HEAVIEST_INDEX && has_only_index_operators(value) &&
           range_is_within(cx, value, -0x1p62, 0x1p62);
}

static bool is_in_bounds(Context *cx, Node *subscript, Node *size) {
    return range_is_within(cx, subscript, 0, (double)size->value.i - 1) ||
           (index_proves_le(cx, ir_index(cx, 0), subscript) &&
            index_proves_lt(cx, subscript, size));
}

/* Sets where the page starts along the axis. False if the subscript does not stay in one page. */
static bool match_axis(Context *cx, Node *subscript, Frame frame, PageAxis *axis, Node **start) {
    Node *side = ir_index(cx, TILE_SIDE);
    if (!uses_frame(cx, subscript, frame)) {
        axis->offset = index_mod(cx, subscript, side);
        *start = index_scale(cx, index_div(cx, subscript, side), TILE_SIDE);
        return true;
    }
    axis->lane = uses_index(cx, subscript, frame.row) ? frame.row : frame.column;
    *start = index_sub(cx, subscript, axis->lane);
    return !uses_frame(cx, *start, frame) && index_is_multiple(cx, *start, TILE_SIDE);
}

static Node *broadcast_from(PageAxis axis, const Node *frame_index) {
    return axis.lane || (!frame_index && is_integer_constant(axis.offset, 0)) ? NULL : axis.offset;
}

static Access match_access(Context *cx, const Load *load) {
    Node *at = load->leaf;
    Frame frame = load->frame;
    if (at->op != OP_AT) return (Access){0};
    Access access = {.is_page = true, .rows.offset = ir_index(cx, 0)};
    size_t rank = at->count - 1;
    for (size_t axis = 0; axis < rank; axis++) {
        Node *subscript = at->args[axis + 1];
        Node *start = subscript;
        PageAxis *page_axis = axis + 1 == rank ? &access.columns : &access.rows;
        bool fits = axis + 2 >= rank ? match_axis(cx, subscript, frame, page_axis, &start)
                                     : !uses_frame(cx, subscript, frame);
        if (!fits || !is_in_bounds(cx, start, size_of(at->args[0], axis))) return (Access){0};
        nodes_push(cx, &access.origin, start);
    }
    if (access.rows.lane && access.rows.lane == access.columns.lane) return (Access){0};
    access.is_transposed = (access.rows.lane && access.rows.lane == frame.column) ||
                           (access.columns.lane && access.columns.lane == frame.row);
    access.row = broadcast_from(access.is_transposed ? access.columns : access.rows, frame.row);
    access.column =
        broadcast_from(access.is_transposed ? access.rows : access.columns, frame.column);
    return access;
}

static bool is_only_transposed(const Access *access) {
    return access->is_transposed && !access->row && !access->column;
}

bool is_transposed_load(Context *cx, const Load *load) {
    Access access = match_access(cx, load);
    return is_only_transposed(&access);
}

/* The matrix unit does one step, from row or column 0, and keeps only 11 bits of an f32. */
static bool compute_rearranges(const Load *load, const Access *access) {
    if (!load->for_matmul && !is_held_in_16_bits(element_of(load->leaf))) return false;
    if (access->is_transposed) return is_only_transposed(access);
    return (access->row || access->column) &&
           (!access->row || is_integer_constant(access->row, 0)) &&
           (!access->column || is_integer_constant(access->column, 0));
}

static Node *rearranged(Context *cx, Node *tile, const Access *access) {
    if (access->is_transposed) tile = IR(cx, OP_TRANSPOSE, tile);
    if (access->column) tile = IR(cx, OP_SPREAD_COLUMN, tile, access->column);
    return access->row ? IR(cx, OP_SPREAD_ROW, tile, access->row) : tile;
}

/* A subscript can be out of range only where a `select` discards the element. */
static Node *clamped(Context *cx, Node *at) {
    Nodes operands = operands_of(cx, at);
    for (size_t i = 1; i < at->count; i++) {
        Node *size = size_of(at->args[0], i - 1);
        if (is_integer_constant(size, 0)) return ir_number(cx, element_of(at), 0);
        if (is_in_bounds(cx, at->args[i], size)) continue;
        Node *below = index_min(cx, at->args[i], index_offset(cx, size, -1));
        operands.items[i] = index_max(cx, below, ir_index(cx, 0));
    }
    return ir_remake(cx, at, operands.items, operands.count);
}

static Node *gathering(Context *cx, Node *tile, const Load *load) {
    Node *element = load->leaf->op == OP_AT ? clamped(cx, load->leaf) : load->leaf;
    Node *indices[] = {load->frame.row, load->frame.column};
    for (size_t i = 0; i < COUNT_OF(indices); i++) {
        /* Where any value will do past the edge, a constant goes on. */
        bool goes_on = element->op == OP_CONSTANT && (!indices[i] || indices[i] != load->zero_past);
        if (goes_on || !indices[i])
            indices[i] = ir_index_variable(cx, "i", ir_index(cx, goes_on ? TILE_SIDE : 1));
    }
    return IR(cx, OP_GATHER, tile, ir_map(cx, indices, COUNT_OF(indices), element));
}

static Node *copying(Context *cx, Node *tile, const Load *load, const Access *access) {
    Node *counts[] = {access->rows.lane, access->columns.lane};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        bool is_short = counts[i] && counts[i] == load->zero_past;
        counts[i] = is_short ? range_end(counts[i]) : ir_index(cx, TILE_SIDE);
    }
    Node *origin = ir_origin(cx, access->origin.items, access->origin.count);
    return IR(cx, OP_COPY_IN, tile, load->leaf->args[0], origin, counts[0], counts[1]);
}

const char *buffer_name(Context *cx, const Node *leaf) {
    if (leaf->op == OP_AT) return arena_format(&cx->arena, "%s_in", leaf->args[0]->text);
    return element_of(leaf) == TYPE_BOOL ? "mask" : leaf->count ? "indices" : "constant";
}

/* Where a load's tile travels. */
typedef struct {
    Access access;
    bool by_compute; /* who rearranges it */
    size_t block;    /* which of the step's blocks it is in */
    int64_t position;
} Route;

/* A buffer of f32 either unpacks straight to DST or feeds the matrix unit. */
static const char *purpose_of(const Route *route) {
    return route->by_compute ? "operands" : "inputs";
}

/* One buffer for each load or, when they are many, one for all of a kind. */
static Nodes choose_buffers(Stager *stager, const Load *loads, Route *routes, size_t count) {
    Context *cx = stager->cx;
    bool is_shared = is_crowded(stager, count);
    Nodes buffers = {0};
    for (size_t i = 0; i < count; i++) {
        if (routes[i].position > 0) continue;
        Element element = element_of(loads[i].leaf);
        const char *purpose = purpose_of(&routes[i]);
        routes[i].block = buffers.count;
        int64_t tiles = 1;
        for (size_t k = i + 1; is_shared && k < count; k++) {
            if (element_of(loads[k].leaf) != element ||
                routes[k].by_compute != routes[i].by_compute)
                continue;
            routes[k].block = buffers.count;
            routes[k].position = tiles++;
        }
        Node *type = block_type(cx, element, tiles);
        const char *name = buffer_name(cx, loads[i].leaf);
        nodes_push(cx, &buffers,
                   is_shared ? shared_buffer(stager, purpose, type, 2)
                             : add_buffer(stager, name, type, 2));
    }
    return buffers;
}

static Nodes hold_blocks(Stager *stager, Op how, Nodes buffers) {
    Context *cx = stager->cx;
    Nodes blocks = {(Node **)arena_array(&cx->arena, buffers.count + 1, sizeof(Node *)),
                    buffers.count, buffers.count};
    for (size_t i = 0; i < buffers.count; i++)
        blocks.items[i] = ir_let(cx, stager->out, "block", IR(cx, how, buffers.items[i]));
    return blocks;
}

static Node *tile_in(Context *cx, Nodes blocks, const Route *route) {
    return tile_of(cx, blocks.items[route->block], ir_index(cx, route->position));
}

static void check_subscripts(Context *cx, const Node *leaf) {
    for (size_t i = 1; leaf->op == OP_AT && i < leaf->count; i++)
        if (!is_index_arithmetic(cx, leaf->args[i]))
            not_supported(cx, leaf->loc, "a subscript of '%s' that is not arithmetic on indices",
                          leaf->args[0]->text);
}

void read_tile(Stager *stager, const Load *load, Node *tile, bool as_stored) {
    Context *cx = stager->cx;
    check_subscripts(cx, load->leaf);
    Access access = match_access(cx, load);
    if (!access.is_page) {
        nodes_push(cx, stager->out, gathering(cx, tile, load));
        return;
    }
    nodes_push(cx, stager->out, copying(cx, tile, load, &access));
    Node *wanted = as_stored ? tile : rearranged(cx, tile, &access);
    if (wanted != tile) nodes_push(cx, stager->out, IR(cx, OP_SET, tile, wanted));
}

Nodes load_tiles(Stager *stager, Load *loads, size_t count) {
    Context *cx = stager->cx;
    Route *routes = arena_array(&cx->arena, count, sizeof *routes);
    for (size_t i = 0; i < count; i++) {
        routes[i].access = match_access(cx, &loads[i]);
        routes[i].by_compute = compute_rearranges(&loads[i], &routes[i].access);
    }
    Nodes buffers = choose_buffers(stager, loads, routes, count);
    Nodes reserved = hold_blocks(stager, OP_RESERVE_BLOCK, buffers);
    for (size_t i = 0; i < count; i++)
        read_tile(stager, &loads[i], tile_in(cx, reserved, &routes[i]), routes[i].by_compute);
    for (size_t i = 0; i < reserved.count; i++)
        nodes_push(cx, stager->out, IR(cx, OP_PUSH, reserved.items[i]));

    Nodes awaited = hold_blocks(stager, OP_WAIT, buffers);
    for (size_t i = 0; i < count; i++) {
        Node *tile = tile_in(cx, awaited, &routes[i]);
        loads[i].value = routes[i].by_compute ? rearranged(cx, tile, &routes[i].access) : tile;
    }
    return awaited;
}

void pop_blocks(Stager *stager, Nodes blocks) {
    for (size_t i = 0; i < blocks.count; i++)
        nodes_push(stager->cx, stager->out, IR(stager->cx, OP_POP, blocks.items[i]));
}
