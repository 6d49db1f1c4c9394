#include "backends/tensix/calls/dst.h"

Tile *dst_new_tile(Allocator *allocator) {
    Tile *tile = arena_alloc(&allocator->cx->arena, sizeof *tile);
    *tile = (Tile){.slot = NO_SLOT, .depth = allocator->depth};
    return tile;
}

static void queue_call(Allocator *allocator, const char *name, Node *buffer) {
    ADD_CALL(allocator->cx, allocator->out, name, buffer, ir_index(allocator->cx, 1));
}

static Spill *take_spill(Allocator *allocator) {
    Context *cx = allocator->cx;
    Spill *spill = NULL;
    for (size_t i = allocator->spills.count; i--;)
        if (!allocator->spills.items[i]->is_busy) spill = allocator->spills.items[i];
    if (!spill) {
        spill = arena_alloc(&cx->arena, sizeof *spill);
        Node *buffer = IR_INTEGER(cx, OP_BUFFER, 1, block_type(cx, TYPE_F32, 1));
        spill->buffer = ir_let(cx, &allocator->result.buffers, "spill", buffer);
        LIST_PUSH(&cx->arena, &allocator->spills, spill);
    }
    spill->is_busy = true;
    return spill;
}

static void open_section(Allocator *allocator) {
    if (!allocator->in_section)
        add_call(allocator->cx, allocator->out, "tile_regs_acquire", NULL, 0);
    allocator->in_section = true;
}

void dst_depart(Allocator *allocator, int slot, const Node *pack) {
    LIST_PUSH(&allocator->cx->arena, &allocator->departures, (Departure){slot, pack});
}

static unsigned departing_slots(const Allocator *allocator) {
    unsigned slots = 0;
    for (size_t i = 0; i < allocator->departures.count; i++)
        slots |= 1U << allocator->departures.items[i].slot;
    return slots;
}

static void pack_departures(Allocator *allocator) {
    Context *cx = allocator->cx;
    for (size_t i = 0; i < allocator->departures.count; i++) {
        const Departure *departure = &allocator->departures.items[i];
        Nodes arguments = operands_of(cx, departure->pack);
        arguments.items[0] = ir_index(cx, departure->slot);
        add_call(cx, allocator->out, arguments.count > 2 ? "pack_tile<true>" : "pack_tile",
                 arguments.items, arguments.count);
    }
    allocator->departures.count = 0;
}

void dst_close_section(Allocator *allocator) {
    Context *cx = allocator->cx;
    if (!allocator->in_section) return;
    add_call(cx, allocator->out, "tile_regs_commit", NULL, 0);
    add_call(cx, allocator->out, "tile_regs_wait", NULL, 0);
    pack_departures(allocator);
    const Node *adding = allocator->accumulation;
    Nodes filled = {0};
    for (int i = 0; i < allocator->capacity; i++) {
        Tile *tile = allocator->holders[i];
        if (!tile) continue;
        if (adding && filled.count == 0)
            ADD_CALL(cx, allocator->out, adding->text, ir_number(cx, TYPE_BOOL, 0),
                     adding->args[1]);
        allocator->holders[i] = NULL;
        tile->slot = NO_SLOT;
        tile->spill = take_spill(allocator);
        queue_call(allocator, "cb_reserve_back", tile->spill->buffer);
        ADD_CALL(cx, allocator->out, "pack_tile", ir_index(cx, i), tile->spill->buffer);
        queue_call(allocator, "cb_push_back", tile->spill->buffer);
        nodes_push(cx, &filled, tile->spill->buffer);
    }
    if (adding && filled.count)
        add_call(cx, allocator->out, adding->text, adding->args, adding->count);
    add_call(cx, allocator->out, "tile_regs_release", NULL, 0);
    for (size_t i = 0; i < filled.count; i++)
        queue_call(allocator, "cb_wait_front", filled.items[i]);
    allocator->in_section = false;
    allocator->used = 0;
}

const Choice *dst_call_of(Allocator *allocator, const Node *math) {
    const Choice *call = find_call(allocator->release, math->text);
    bool fits = call && argument_count(call, false) == math->count;
    for (size_t i = 0; fits && i < math->count; i++)
        fits = math->args[i]->op != OP_MATH || is_tile_letter(argument_letter(call, i, false));
    return fits ? call : cannot(allocator->cx, math->loc, "compile this call of %s", math->text);
}

void dst_add_call(Allocator *allocator, const Choice *call, const Node *math, const int *slots,
                  int result) {
    Context *cx = allocator->cx;
    Nodes arguments = {0};
    for (size_t i = 0, operand = 0; i < argument_count(call, true); i++) {
        char letter = argument_letter(call, i, true);
        if (letter == 'd')
            nodes_push(cx, &arguments, ir_index(cx, result));
        else if (is_tile_letter(letter))
            nodes_push(cx, &arguments, ir_index(cx, *slots++));
        else if (math)
            nodes_push(cx, &arguments, math->args[operand]);
        operand += letter != 'd';
    }
    add_call(cx, allocator->out, call->name, arguments.items, arguments.count);
    allocator->used |= 1U << result;
}

static void load(Allocator *allocator, const Tile *tile, int slot) {
    Context *cx = allocator->cx;
    if (tile->recipe) {
        dst_add_call(allocator, dst_call_of(allocator, tile->recipe), tile->recipe, &slot, slot);
    } else if (tile->spill) {
        Node *first = ir_index(cx, 0);
        ADD_CALL(cx, allocator->out, "copy_tile", tile->spill->buffer, first, ir_index(cx, slot));
        allocator->used |= 1U << slot;
    } else {
        dst_add_call(allocator, dst_copy_call(allocator->release), NULL, &tile->slot, slot);
    }
}

void dst_use(Allocator *allocator, Tile *tile) {
    if (--tile->uses > 0) return;
    if (tile->slot != NO_SLOT) allocator->holders[tile->slot] = NULL;
    if (tile->spill) {
        queue_call(allocator, "cb_pop_front", tile->spill->buffer);
        tile->spill->is_busy = false;
    }
    *tile = (Tile){.slot = NO_SLOT};
}

static bool is_zero_fill(const Node *recipe) {
    return recipe && recipe->count == 1 && recipe->args[0]->op == OP_CONSTANT &&
           recipe->args[0]->value.f == 0;
}

void dst_start_slot(Allocator *allocator, const Tile *tile, int slot) {
    open_section(allocator);
    if (is_zero_fill(tile->recipe))
        allocator->used |= 1U << slot;
    else
        load(allocator, tile, slot);
}

static SlotRequest request_for(Allocator *allocator, Tile *const *tiles, SlotRequest request) {
    request.capacity = allocator->capacity;
    request.used = allocator->used;
    unsigned departing = request.occupied = departing_slots(allocator);
    for (int slot = 0; slot < allocator->capacity; slot++)
        request.occupied |= (unsigned)(allocator->holders[slot] != NULL) << slot;
    for (size_t i = 0; i < request.count; i++) {
        const Tile *tile = tiles[i];
        int64_t uses = 0;
        for (size_t k = 0; k < request.count; k++) uses += tiles[k] == tile;
        request.operands[i] = (SlotOperand){
            .identity = tile,
            .slot = tile->slot,
            .is_last_use =
                tile->uses == uses && (tile->slot == NO_SLOT || !(departing >> tile->slot & 1)),
            .needs_clear =
                tile->recipe && dst_call_of(allocator, tile->recipe)->needs & NEEDS_CLEAR_SLOT};
    }
    return request;
}

void dst_bring(Allocator *allocator, Tile *const *tiles, SlotRequest shape, int *slots) {
    SlotRequest request = request_for(allocator, tiles, shape);
    if (!choose_slots(&request, slots)) {
        allocator->result.overflows++;
        dst_close_section(allocator);
        request = request_for(allocator, tiles, shape);
        if (!choose_slots(&request, slots)) internal_error("a call does not fit in an empty DST");
    }
    open_section(allocator);
    unsigned loaded = 0;
    for (size_t i = 0; i < shape.count; i++) {
        if (slots[i] != tiles[i]->slot && !(loaded >> slots[i] & 1))
            load(allocator, tiles[i], slots[i]);
        loaded |= 1U << slots[i];
    }
}

int dst_bring_alone(Allocator *allocator, Tile *tile) {
    int slots[MOST_TILE_OPERANDS + 1];
    dst_bring(allocator, &tile, (SlotRequest){.count = 1}, slots);
    dst_use(allocator, tile);
    return slots[0];
}

Tile *dst_hold(Allocator *allocator, Tile *tile, int slot) {
    tile->slot = slot;
    return allocator->holders[slot] = tile;
}
