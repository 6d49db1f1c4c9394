/* copies.c: a box, by the cheapest means that its place allows: whole pages; pieces that lie
 * alike in the tiles of both sides; or pieces that may have to stop in a relay. */
#include "backends/tensix/mover/mover.h"
#include "backends/tensix/reads.h"
#include "backends/tensix/statements.h"

static bool is_tiles(Context *cx, Node *index) { return index_is_multiple(cx, index, TILE_SIDE); }

static bool starts_tile(Context *cx, Spot spot) {
    return is_tiles(cx, spot.row) && is_tiles(cx, spot.column);
}

static bool keeps_bits(Copy copy) {
    Element from = element_of(copy.from.memory);
    Element to = element_of(copy.to.memory);
    return from == to || (from == TYPE_F16 && to == TYPE_F32) ||
           (from == TYPE_BOOL && to == TYPE_BF16);
}

static bool is_aligned(Context *cx, Copy copy) {
    return keeps_bits(copy) && is_tiles(cx, index_sub(cx, copy.from.row, copy.to.row)) &&
           is_tiles(cx, index_sub(cx, copy.from.column, copy.to.column));
}

static bool ends_at_edge(Context *cx, Node *start, Node *length, int64_t size, int64_t unit) {
    if (length->op == OP_VAR && length->count == 1) length = length->args[0];
    if (length->op == OP_MIN || length->op == OP_MAX)
        return ends_at_edge(cx, start, length->args[0], size, unit) &&
               ends_at_edge(cx, start, length->args[1], size, unit);
    Node *end = index_add(cx, start, length);
    return index_is_multiple(cx, end, unit) || index_proves_le(cx, ir_index(cx, size), end);
}

int64_t size_from_end(const Node *memory, size_t back) {
    return back <= rank_of(memory) ? size_of(memory, rank_of(memory) - back)->value.i : 1;
}

bool is_column(const Node *memory) {
    return size_from_end(memory, 1) == 1 && size_from_end(memory, 2) > 1 &&
           !element_is_block_float(element_of(memory));
}

bool is_whole_runs(Context *cx, Spot to, Node *columns) {
    return index_is_multiple(cx, to.column, FACE_SIDE) &&
           ends_at_edge(cx, to.column, columns, size_from_end(to.memory, 1), FACE_SIDE);
}

bool can_copy(Mover *m, Copy copy) {
    if (!is_block(m, copy.from.memory) && !is_block(m, copy.to.memory)) return false;
    if (!element_is_block_float(element_of(copy.from.memory)) &&
        !element_is_block_float(element_of(copy.to.memory)))
        return true;
    return is_aligned(m->cx, copy) &&
           (copy.is_corner ||
            (index_is_multiple(m->cx, copy.to.column, FACE_SIDE) &&
             index_is_multiple(m->cx, copy.columns, FACE_SIDE)) ||
            (!is_block(m, copy.to.memory) && is_whole_runs(m->cx, copy.to, copy.columns)));
}

static Node *round_up_to_tiles(Context *cx, Node *length) {
    Node *side = ir_index(cx, TILE_SIDE);
    if (index_proves_lt(cx, ir_index(cx, 0), length) && index_proves_le(cx, length, side))
        return side;
    return index_round_up(cx, length, TILE_SIDE);
}

/* A tensor's padding may hold anything, so a write that reaches it can be of whole tiles. */
static Copy over_padding(Context *cx, Copy copy) {
    const Node *tensor = copy.to.memory;
    if (ends_at_edge(cx, copy.to.column, copy.columns, size_from_end(tensor, 1), TILE_SIDE) &&
        is_tiles(cx, copy.to.column))
        copy.columns = round_up_to_tiles(cx, copy.columns);
    int64_t height = size_from_end(tensor, 2);
    Node *row = index_mod(cx, copy.to.row, ir_index(cx, tiles_along(height) * TILE_SIDE));
    if (height > FACE_SIDE && is_tiles(cx, copy.to.row) &&
        ends_at_edge(cx, row, copy.rows, height, TILE_SIDE))
        copy.rows = round_up_to_tiles(cx, copy.rows);
    return copy;
}

static bool is_pages(const Mover *m, Copy copy) {
    Context *cx = m->cx;
    const Node *tensor = is_block(m, copy.to.memory) ? copy.from.memory : copy.to.memory;
    return keeps_bits(copy) && !is_block(m, tensor) &&
           (m->machine->release->has_accessors || has_fast_pages(element_of(tensor))) &&
           starts_tile(cx, copy.from) && starts_tile(cx, copy.to) && is_tiles(cx, copy.rows) &&
           is_tiles(cx, copy.columns);
}

static Spot moved_by_tiles(Context *cx, Spot spot, Node *down, Node *across) {
    spot.row = index_add(cx, spot.row, index_scale(cx, down, TILE_SIDE));
    spot.column = index_add(cx, spot.column, index_scale(cx, across, TILE_SIDE));
    return spot;
}

typedef enum { READ_PAGES, READ_MIRRORED_PAGES, WRITE_PAGES, TRANSPOSE_TILES } TileStep;

static void add_tile_loops(Mover *m, Copy copy, TileStep step, Nodes *out) {
    Context *cx = m->cx;
    Node *zero = ir_index(cx, 0);
    Node *side = ir_index(cx, TILE_SIDE);
    Node *down = counter(cx, "tile_row", zero, index_div(cx, copy.rows, side));
    Node *across = counter(cx, "tile_column", zero, index_div(cx, copy.columns, side));
    Spot to = moved_by_tiles(cx, copy.to, down, across);
    Spot from = step == READ_MIRRORED_PAGES ? moved_by_tiles(cx, copy.from, across, down)
                                            : moved_by_tiles(cx, copy.from, down, across);
    Spot block = step == WRITE_PAGES ? from : to;
    Spot tensor = step == WRITE_PAGES ? to : from;
    Element element = element_of(block.memory);
    Node *offset = index_scale(cx, page_of(cx, block), tile_bytes(element));
    Node *address = IR(cx, OP_ADD, block_address(m, block.memory), offset);

    const Release *release = m->machine->release;
    Nodes inner = {0};
    if (step == TRANSPOSE_TILES)
        ADD_CALL(cx, &inner, typed_name(cx, "transpose_tile", element), address);
    else
        ADD_CALL(cx, &inner, step == WRITE_PAGES ? release->write_page : release->read_page,
                 page_of(cx, tensor), tensor.memory, address);
    Nodes outer = {0};
    add_for(cx, &outer, across, inner);
    Nodes loops = {0};
    add_for(cx, &loops, down, outer);
    Head is_well = {.op = OP_INVOKE, .text = "tlc::all_is_well"};
    Node *condition = m->may_fail ? ir_make(cx, is_well, IR_ARGS(type_scalar(cx, TYPE_BOOL)))
                                  : ir_number(cx, TYPE_BOOL, true);
    add_if(cx, out, condition, loops, (Nodes){0});
}

bool add_wider_read(Mover *m, Copy copy, Nodes *out) {
    Context *cx = m->cx;
    if (!copy.is_corner || map_count(&m->written, copy.from.memory) ||
        bound_of(cx, copy.rows) <= FACE_SIDE ||
        (element_of(copy.to.memory) == TYPE_BFP4 && !index_is_multiple(cx, copy.columns, 2)))
        return false;
    copy.rows = round_up_to_tiles(cx, copy.rows);
    copy.columns = round_up_to_tiles(cx, copy.columns);
    if (!is_pages(m, copy)) return false;
    add_tile_loops(m, copy, READ_PAGES, out);
    return true;
}

bool add_transposing_copy(Mover *m, Copy copy, Nodes *out) {
    if (!is_pages(m, copy) || element_is_block_float(element_of(copy.to.memory))) return false;
    add_tile_loops(m, copy, READ_MIRRORED_PAGES, out);
    add_call(m->cx, out, "noc_async_read_barrier", NULL, 0);
    add_tile_loops(m, copy, TRANSPOSE_TILES, out);
    return true;
}

static void add_pieces(Mover *m, Copy copy, Nodes *out) {
    Context *cx = m->cx;
    bool reads = is_block(m, copy.to.memory);
    bool is_direct = is_aligned(cx, copy);
    Nodes arguments = {0};
    if (!is_direct) nodes_push(cx, &arguments, relay_of(m));
    Node *source = view_of(m, copy.from.memory);
    if (reads && is_block(m, copy.from.memory)) source = INVOKE(cx, "tlc::as_source", source);
    nodes_append(cx, &arguments,
                 IR_ARGS(source, copy.from.row, copy.from.column, view_of(m, copy.to.memory),
                         copy.to.row, copy.to.column, copy.rows, copy.columns));
    const char *name = arena_format(&cx->arena, "tlc::%s%s", reads ? "read" : "write",
                                    is_direct ? "_aligned" : "");
    add_call(cx, out, name, arguments.items, arguments.count);
    m->has_stops |= reads && !is_direct;
    if (reads && element_of(copy.to.memory) == TYPE_BFP4 &&
        !index_is_multiple(cx, copy.columns, 2)) {
        add_call(cx, out, "noc_async_read_barrier", NULL, 0);
        ADD_CALL(cx, out, "tlc::trim", view_of(m, copy.to.memory), copy.to.row, copy.rows,
                 copy.columns);
    }
}

void add_copy(Mover *m, Copy copy, Nodes *out) {
    bool reads = is_block(m, copy.to.memory);
    if (!reads && is_aligned(m->cx, copy)) copy = over_padding(m->cx, copy);
    /* A column's padding comes along, since its rows then lie end to end. */
    if (reads && is_aligned(m->cx, copy) && is_column(copy.from.memory) &&
        is_column(copy.to.memory) && is_integer_constant(copy.columns, 1))
        copy.columns = ir_index(m->cx, TILE_SIDE);
    if (is_pages(m, copy))
        add_tile_loops(m, copy, reads ? READ_PAGES : WRITE_PAGES, out);
    else
        add_pieces(m, copy, out);
}

void finish_stops(Mover *m, Nodes *out) {
    if (m->has_stops) ADD_CALL(m->cx, out, "tlc::finish_reads", m->relay);
    m->has_stops = false;
}
