/* memory.c: how a reader or a writer names its tensors, blocks and scratch memory. */
#include "backends/tensix/mover/mover.h"
#include "backends/tensix/spell.h"

/* What the classes of tlc_blocks.hpp and tlc_copies.hpp take. */
enum { CACHE_BYTES = 32 * 512, RELAY_BYTES = 2 * 4096, FETCH_BYTES = 128, SCRATCH_ALIGNMENT = 64 };

static int64_t tiles_across(const Node *memory) {
    return rank_of(memory) ? tiles_along(size_of(memory, rank_of(memory) - 1)->value.i) : 1;
}

Spot spot_at(Context *cx, Node *memory, Node *const *subscripts) {
    size_t rank = rank_of(memory);
    Spot spot = {memory, ir_index(cx, 0), rank ? subscripts[rank - 1] : ir_index(cx, 0)};
    for (size_t axis = 0; axis + 1 < rank; axis++) {
        int64_t size = size_of(memory, axis)->value.i;
        if (axis + 2 == rank) size = tiles_along(size) * TILE_SIDE;
        spot.row = index_add(cx, index_scale(cx, spot.row, size), subscripts[axis]);
    }
    return spot;
}

Node *page_of(Context *cx, Spot spot) {
    Node *side = ir_index(cx, TILE_SIDE);
    Node *above = index_scale(cx, index_div(cx, spot.row, side), tiles_across(spot.memory));
    return index_add(cx, above, index_div(cx, spot.column, side));
}

bool is_block(const Mover *m, const Node *memory) { return map_get(&m->taken, memory); }

const char *typed_name(Context *cx, const char *function, Element element) {
    return arena_format(&cx->arena, "tlc::%s<%s>", function, cpp_element(cx, element));
}

Node *view_of(Mover *m, Node *memory) {
    Context *cx = m->cx;
    Node *view = map_get(&m->views, memory);
    if (view) return view;
    view = INVOKE(cx, typed_name(cx, "tensor", element_of(memory)), memory,
                  ir_index(cx, tiles_across(memory)));
    view = ir_let(cx, &m->opening, memory->text, view);
    map_put(cx, &m->views, memory, view);
    return view;
}

static Node *buffer_of_block(const Mover *m, const Node *block) {
    const Node *taken = map_get(&m->taken, block);
    return map_get(&m->lowering->queues, taken->args[0]);
}

Node *block_address(Mover *m, const Node *block) {
    Node *taken = map_get(&m->taken, block);
    if (taken->op != OP_WAIT && taken->op != OP_RESERVE_BLOCK) return taken;
    return INVOKE(m->cx, taken->op == OP_WAIT ? "get_read_ptr" : "get_write_ptr",
                  buffer_of_block(m, block));
}

static void add_view(Mover *m, Node *block, Node *address, Nodes *out) {
    Context *cx = m->cx;
    Node *view = INVOKE(cx, typed_name(cx, "block", element_of(block)), address,
                        ir_index(cx, tiles_across(block)));
    map_put(cx, &m->views, block, ir_let(cx, out, block->text, view));
}

void take_block(Mover *m, Node *let, Nodes *out) {
    Context *cx = m->cx;
    Node *block = let->args[0];
    map_put(cx, &m->taken, block, let->args[1]);
    ADD_CALL(cx, out, let_of(let, OP_WAIT) ? "cb_wait_front" : "cb_reserve_back",
             buffer_of_block(m, block), ir_index(cx, tiles_of_shape(block)));
    if (let_of(let, OP_WAIT) && m->machine->chip->caches_l1)
        add_call(cx, out, "invalidate_l1_cache", NULL, 0);
    add_view(m, block, block_address(m, block), out);
}

void release_block(Mover *m, const Node *release, Nodes *out) {
    const Node *block = release->args[0];
    ADD_CALL(m->cx, out, release->op == OP_POP ? "cb_pop_front" : "cb_push_back",
             buffer_of_block(m, block), ir_index(m->cx, tiles_of_shape(block)));
}

Node *scratch_room(Mover *m, int64_t bytes) {
    Context *cx = m->cx;
    if (!m->scratch) m->scratch = ir_variable(cx, "scratch", type_scalar(cx, TYPE_I64));
    Node *address = IR(cx, OP_ADD, m->scratch, ir_index(cx, m->scratch_bytes));
    m->scratch_bytes += (bytes + SCRATCH_ALIGNMENT - 1) / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT;
    return address;
}

/* Its size is known only now. */
void declare_scratch(Mover *m, Node **body) {
    Context *cx = m->cx;
    if (!m->scratch) return;
    int64_t tiles = (m->scratch_bytes + tile_bytes(TYPE_BF16) - 1) / tile_bytes(TYPE_BF16);
    const char *name = arena_format(&cx->arena, "%s_scratch", thread_name(m->kind));
    Node *buffer = IR_INTEGER(cx, OP_BUFFER, tiles, block_type(cx, TYPE_BF16, 1));
    buffer = ir_let(cx, &m->lowering->buffers, name, buffer);
    *body = ir_replace(cx, *body, m->scratch, INVOKE(cx, "get_write_ptr", buffer));
}

Node *spare_block(Mover *m, Element element) {
    Context *cx = m->cx;
    Node *type = block_type(cx, element, 1);
    Node *block = map_get(&m->spares, type);
    if (block) return block;
    block = ir_variable(cx, "spare", type);
    map_put(cx, &m->spares, type, block);
    map_put(cx, &m->taken, block, scratch_room(m, tile_bytes(element)));
    add_view(m, block, block_address(m, block), &m->opening);
    return block;
}

Node *relay_of(Mover *m) {
    Context *cx = m->cx;
    if (m->relay) return m->relay;
    const char *name = arena_format(&cx->arena, "tlc::Relay<%d>", m->machine->chip->read_alignment);
    Node *relay = INVOKE(cx, name, scratch_room(m, RELAY_BYTES));
    return m->relay = ir_let(cx, &m->opening, "relay", relay);
}

Node *load_element(Mover *m, Node *at) {
    Context *cx = m->cx;
    Spot spot = spot_at(cx, at->args[0], at->args + 1);
    Node *view = view_of(m, spot.memory);
    if (is_block(m, spot.memory))
        return INVOKE(cx, "tlc::load", at->type, view, spot.row, spot.column);
    if (map_count(&m->written, spot.memory)) {
        if (!m->fetched) m->fetched = scratch_room(m, FETCH_BYTES);
        return INVOKE(cx, "tlc::fetch", at->type, m->fetched, view, spot.row, spot.column);
    }
    if (!m->cache) {
        Node *cache = INVOKE(cx, "tlc::Cache", scratch_room(m, CACHE_BYTES));
        m->cache = ir_let(cx, &m->opening, "cache", cache);
    }
    return INVOKE(cx, "tlc::load", at->type, m->cache, view, spot.row, spot.column);
}
