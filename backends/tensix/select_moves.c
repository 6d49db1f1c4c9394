/* select_moves.c: the calls of the reader and the writer. Those named tlc:: are in
 * runtime/metalium/tlc_tiles.hpp. */
#include "backends/tensix/select.h"

enum { CACHED_PAGES = 32 }; /* as in tlc_tiles.hpp */

static const char *helper(Context *cx, const char *name, const Node *tile) {
    return arena_format(&cx->arena, "tlc::%s<%s>", name,
                        is_held_in_16_bits(element_of(tile)) ? "uint16_t" : "uint32_t");
}

static Node *address_of(Selector *selector, Node *tile) {
    Context *cx = selector->cx;
    const Node *holder = map_get(&selector->blocks, block_of(tile));
    const char *name = holder->op == OP_WAIT ? "get_read_ptr" : "get_write_ptr";
    Node *address = IR_TEXT(cx, OP_INVOKE, name, holder->args[0]);
    Node *offset = index_scale(cx, position_of(cx, tile), tile_bytes(element_of(tile)));
    return IR(cx, OP_ADD, address, offset);
}

/* An element of a tensor, as a matrix of a stack and a place in it. */
typedef struct {
    Node *first_page; /* of the matrix */
    Node *pages_across;
    Node *row, *column;
} Position;

static Position locate(Context *cx, const Node *tensor, Node *const *subscripts) {
    size_t rank = rank_of(tensor);
    int64_t across = tiles_along(size_of(tensor, rank - 1)->value.i);
    int64_t down = rank > 1 ? tiles_along(size_of(tensor, rank - 2)->value.i) : 1;
    Node *matrix = ir_index(cx, 0);
    for (size_t axis = 0; axis + 2 < rank; axis++)
        matrix = index_add(cx, index_mul(cx, matrix, size_of(tensor, axis)), subscripts[axis]);
    Position position = {.first_page = index_scale(cx, matrix, down * across)};
    position.pages_across = ir_index(cx, across);
    position.row = rank > 1 ? subscripts[rank - 2] : ir_index(cx, 0);
    position.column = subscripts[rank - 1];
    return position;
}

static Node *page_of(Context *cx, Position position) {
    Node *side = ir_index(cx, TILE_SIDE);
    Node *above = index_mul(cx, index_div(cx, position.row, side), position.pages_across);
    above = index_add(cx, position.first_page, above);
    return index_add(cx, above, index_div(cx, position.column, side));
}

static bool starts_page(Context *cx, Position position) {
    return index_is_multiple(cx, position.row, TILE_SIDE) &&
           index_is_multiple(cx, position.column, TILE_SIDE);
}

static bool is_whole(const Node *rows, const Node *columns) {
    return is_integer_constant(rows, TILE_SIDE) && is_integer_constant(columns, TILE_SIDE);
}

static void add_zeroing(Selector *selector, Node *tile, Node *rows, Node *columns, Nodes *out) {
    Context *cx = selector->cx;
    if (is_whole(rows, columns)) return;
    ADD_CALL(cx, out, helper(cx, "zero_padding", tile), address_of(selector, tile), rows, columns);
}

void finish_transfers(Selector *selector, Nodes *out) {
    Context *cx = selector->cx;
    if (selector->barrier) add_call(cx, out, selector->barrier, NULL, 0);
    nodes_append(cx, out, selector->after_barrier.items, selector->after_barrier.count);
    selector->barrier = NULL;
    selector->after_barrier = (Nodes){0};
}

static void select_copy(Selector *selector, Node *copy, Nodes *out) {
    Context *cx = selector->cx;
    Node *tile = copy->args[0];
    Node *tensor = copy->args[1];
    Node *rows = copy->args[3];
    Node *columns = copy->args[4];
    Position position = locate(cx, tensor, copy->args[2]->args);
    Node *address = address_of(selector, tile);
    if (copy->op == OP_COPY_IN) {
        if (!starts_page(cx, position)) not_supported(cx, copy->loc, "a copy from inside a tile");
        ADD_CALL(cx, out, selector->release->read_page, page_of(cx, position), tensor, address);
        add_zeroing(selector, tile, rows, columns, &selector->after_barrier);
    } else if (starts_page(cx, position) && is_whole(rows, columns)) {
        ADD_CALL(cx, out, selector->release->write_page, page_of(cx, position), tensor, address);
    } else {
        finish_transfers(selector, out);
        if (!selector->staging)
            selector->staging = add_own_buffer(selector, "staging", TYPE_F32, 1);
        if (rank_of(tensor) == 1) rows = ir_index(cx, 1);
        Node *staging = IR_TEXT(cx, OP_INVOKE, "get_write_ptr", selector->staging);
        ADD_CALL(cx, out, helper(cx, "write_region", tile), tensor, position.first_page,
                 position.pages_across, position.row, position.column, rows, columns, address,
                 staging);
    }
    selector->barrier =
        copy->op == OP_COPY_IN ? "noc_async_read_barrier" : "noc_async_write_barrier";
}

static Node *page_cache(Selector *selector) {
    Context *cx = selector->cx;
    if (selector->cache) return selector->cache;
    Node *buffer = add_own_buffer(selector, "pages", TYPE_F32, CACHED_PAGES);
    Node *address = IR_TEXT(cx, OP_INVOKE, "get_write_ptr", buffer);
    Node *cache = IR_TEXT(cx, OP_INVOKE, "tlc::PageCache", address);
    return selector->cache = ir_let(cx, &selector->opening, "cache", cache);
}

/* The bits that the tile holds for this element. */
static Node *select_element(Selector *selector, Node *element, const Node *tile) {
    Context *cx = selector->cx;
    if (element->op != OP_AT) {
        Node *bits = element->op == OP_CONSTANT ? ir_cast(cx, TYPE_F32, element) : element;
        const char *name = bits->op == OP_CONSTANT ? "from_f32_bits" : "encode";
        if (bits->op == OP_CONSTANT) bits = IR(cx, OP_BITCAST, type_scalar(cx, TYPE_U32), bits);
        return IR_TEXT(cx, OP_INVOKE, helper(cx, name, tile), bits);
    }
    Position position = locate(cx, element->args[0], element->args + 1);
    Node *cache = page_cache(selector);
    return IR_TEXT(cx, OP_INVOKE, helper(cx, "fetch", tile), cache, element->args[0],
                   position.first_page, position.pages_across, position.row, position.column);
}

static void select_gather(Selector *selector, Node *tile, Node *map, Nodes *out) {
    Context *cx = selector->cx;
    Node *address = address_of(selector, tile);
    Node *rows = size_of(map, 0);
    Node *columns = size_of(map, 1);
    Node *indices[2];
    indices[0] = ir_index_variable(cx, "row", rows);
    indices[1] = ir_index_variable(cx, "column", columns);
    Node *element = ir_map_element(cx, map, indices);
    Node *bits = select_element(selector, element, tile);
    if (ir_mentions(cx, element, indices[0]) || ir_mentions(cx, element, indices[1])) {
        Nodes inner = {0};
        ADD_CALL(cx, &inner, helper(cx, "store", tile), address, indices[0], indices[1], bits);
        Nodes outer = {0};
        nodes_push(cx, &outer, ir_for(cx, indices[1], inner));
        nodes_push(cx, out, ir_for(cx, indices[0], outer));
    } else {
        ADD_CALL(cx, out, helper(cx, "fill", tile), address, bits);
    }
    add_zeroing(selector, tile, rows, columns, out);
}

/* In place, from the innermost step outwards. */
static void select_rearrangement(Selector *selector, Node *tile, Node *value, Nodes *out) {
    Context *cx = selector->cx;
    if (value == tile) return;
    if (value->op != OP_TRANSPOSE && value->op != OP_SPREAD_ROW && value->op != OP_SPREAD_COLUMN) {
        not_supported(cx, value->loc, "tile arithmetic outside compute");
        return;
    }
    select_rearrangement(selector, tile, value->args[0], out);
    Nodes arguments = operands_of(cx, value);
    arguments.items[0] = address_of(selector, tile);
    add_call(cx, out, helper(cx, op_info(value->op)->spelling, tile), arguments.items,
             arguments.count);
}

void select_move(Selector *selector, Node *statement, Nodes *out) {
    Op op = statement->op;
    if (op != OP_COPY_IN && op != OP_COPY_OUT && op != OP_GATHER && op != OP_SET) {
        not_supported(selector->cx, statement->loc, "this '%s' outside compute",
                      op_info(op)->spelling);
        return;
    }
    if (!buffer_of(selector, statement->args[0])) return;
    Nodes *later = &selector->after_barrier;
    if (op == OP_GATHER)
        select_gather(selector, statement->args[0], statement->args[1], later);
    else if (op == OP_SET)
        select_rearrangement(selector, statement->args[0], statement->args[1], later);
    else
        select_copy(selector, statement, out);
}
