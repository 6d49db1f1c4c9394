/* registers.c: nothing survives in DST from one section to the next, and only a section's end can
 * pack. So there is one way to spill: end the section, and pack every live tile to a buffer of f32.
 * A tile that is in a buffer, or takes one call to make, is loaded anew for each use. */
#include "backends/tensix/registers.h"

#include "backends/tensix/calls.h"
#include "backends/tensix/passes.h"
#include "backends/tensix/slots.h"

#include <string.h>

typedef struct {
    Node *buffer;
    bool is_busy;
    bool is_carried; /* by a loop, which will fill it again */
} Spill;

/* Has at most one of a slot, a spill and a recipe. */
typedef struct {
    int slot;
    Spill *spill;
    Node *recipe; /* a `math` that reads no other tile */
    int64_t uses; /* that the current statement has yet to make */
    int depth;    /* of the loops that pack around its making */
} Tile;

typedef struct {
    Context *cx;
    const Release *release;
    int capacity;
    Registers result;
    Nodes *out;
    Tile *holders[FULL_DST];
    unsigned used;
    bool in_section;
    int sections, depth;
    LIST(Spill *) spills;
    NodeMap variables; /* to their tiles */
    NodeMap tiles;     /* of the current statement's `math` */
    NodeMap needs;     /* slots that computing each `math` takes */
} Allocator;

static void allocate_block(Allocator *allocator, const Node *block, Tile **yielded);

static Tile *new_tile(Allocator *allocator) {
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

/* Packs `slot` to `buffer`, unless that is null, and spills every live tile. A `position` in the
 * buffer's block may be null too. */
static void close_section(Allocator *allocator, int slot, Node *buffer, Node *position) {
    Context *cx = allocator->cx;
    if (!allocator->in_section) return;
    add_call(cx, allocator->out, "tile_regs_commit", NULL, 0);
    add_call(cx, allocator->out, "tile_regs_wait", NULL, 0);
    if (position)
        ADD_CALL(cx, allocator->out, "pack_tile<true>", ir_index(cx, slot), buffer, position);
    else if (buffer)
        ADD_CALL(cx, allocator->out, "pack_tile", ir_index(cx, slot), buffer);
    Nodes filled = {0};
    for (int i = 0; i < allocator->capacity; i++) {
        Tile *tile = allocator->holders[i];
        if (!tile) continue;
        allocator->holders[i] = NULL;
        tile->slot = NO_SLOT;
        tile->spill = take_spill(allocator);
        queue_call(allocator, "cb_reserve_back", tile->spill->buffer);
        ADD_CALL(cx, allocator->out, "pack_tile", ir_index(cx, i), tile->spill->buffer);
        queue_call(allocator, "cb_push_back", tile->spill->buffer);
        nodes_push(cx, &filled, tile->spill->buffer);
    }
    add_call(cx, allocator->out, "tile_regs_release", NULL, 0);
    for (size_t i = 0; i < filled.count; i++)
        queue_call(allocator, "cb_wait_front", filled.items[i]);
    allocator->in_section = false;
    allocator->used = 0;
    allocator->sections++;
}

/* Null after an error. */
static const Choice *call_of(Allocator *allocator, const Node *math) {
    const Choice *call = find_call(allocator->release, math->text);
    bool fits = call && argument_count(call, false) == math->count;
    for (size_t i = 0; fits && i < math->count; i++)
        fits = math->args[i]->op != OP_MATH || is_tile_letter(argument_letter(call, i, false));
    return fits ? call : not_supported(allocator->cx, math->loc, "this call of %s", math->text);
}

static Nodes tile_operands(Allocator *allocator, const Node *math) {
    Nodes tiles = {0};
    const Choice *call = math->op == OP_MATH ? call_of(allocator, math) : NULL;
    for (size_t i = 0; call && i < math->count; i++)
        if (is_tile_letter(argument_letter(call, i, false)))
            nodes_push(allocator->cx, &tiles, math->args[i]);
    return tiles;
}

/* `slots` has one for each tile that the call reads. */
static void spell_call(Allocator *allocator, const Choice *call, const Node *math, const int *slots,
                       int result) {
    Context *cx = allocator->cx;
    Nodes arguments = {0};
    for (size_t i = 0, operand = 0; i < argument_count(call, true); i++) {
        char letter = argument_letter(call, i, true);
        if (letter == 'd')
            nodes_push(cx, &arguments, ir_index(cx, result));
        else if (is_tile_letter(letter))
            nodes_push(cx, &arguments, ir_index(cx, *slots++));
        else
            nodes_push(cx, &arguments, math->args[operand]);
        operand += letter != 'd';
    }
    add_call(cx, allocator->out, call->name, arguments.items, arguments.count);
    allocator->used |= 1U << result;
}

static void load(Allocator *allocator, const Tile *tile, int slot, bool is_zero) {
    Context *cx = allocator->cx;
    if (is_zero && !(allocator->used >> slot & 1)) {
        allocator->used |= 1U << slot;
    } else if (tile->recipe) {
        spell_call(allocator, call_of(allocator, tile->recipe), tile->recipe, &slot, slot);
    } else if (tile->spill) {
        Node *first = ir_index(cx, 0);
        ADD_CALL(cx, allocator->out, "copy_tile", tile->spill->buffer, first, ir_index(cx, slot));
        allocator->used |= 1U << slot;
    } else {
        spell_call(allocator, dst_copy_call(allocator->release), NULL, &tile->slot, slot);
    }
}

static void use(Allocator *allocator, Tile *tile) {
    if (--tile->uses > 0) return;
    if (tile->slot != NO_SLOT) allocator->holders[tile->slot] = NULL;
    if (tile->spill) {
        queue_call(allocator, "cb_pop_front", tile->spill->buffer);
        tile->spill->is_busy = tile->spill->is_carried;
    }
    *tile = (Tile){.slot = NO_SLOT};
}

static bool is_zero_fill(const Node *recipe) {
    return recipe && recipe->count == 1 && recipe->args[0]->op == OP_CONSTANT &&
           recipe->args[0]->value.f == 0;
}

static SlotRequest request_for(Allocator *allocator, Tile *const *tiles, SlotRequest request,
                               bool accumulates) {
    request.capacity = allocator->capacity;
    request.used = allocator->used;
    for (int slot = 0; slot < allocator->capacity; slot++)
        request.occupied |= (unsigned)(allocator->holders[slot] != NULL) << slot;
    for (size_t i = 0; i < request.count; i++) {
        const Tile *tile = tiles[i];
        int64_t uses = 0;
        for (size_t k = 0; k < request.count; k++) uses += tiles[k] == tile;
        request.operands[i] =
            (SlotOperand){.identity = tile,
                          .slot = tile->slot,
                          .is_last_use = tile->uses == uses,
                          .needs_clear = tile->recipe &&
                                         call_of(allocator, tile->recipe)->needs & NEEDS_CLEAR_SLOT,
                          .is_zero = accumulates && is_zero_fill(tile->recipe)};
    }
    return request;
}

/* Brings the tiles into DST, as the shape of a call asks. */
static void bring(Allocator *allocator, Tile *const *tiles, SlotRequest shape, bool accumulates,
                  int *slots) {
    SlotRequest request = request_for(allocator, tiles, shape, accumulates);
    if (!choose_slots(&request, slots)) {
        allocator->result.overflows++;
        close_section(allocator, NO_SLOT, NULL, NULL);
        request = request_for(allocator, tiles, shape, accumulates);
        if (!choose_slots(&request, slots)) internal_error("a call does not fit in an empty DST");
    }
    open_section(allocator);
    unsigned loaded = 0;
    for (size_t i = 0; i < shape.count; i++) {
        if (slots[i] != tiles[i]->slot && !(loaded >> slots[i] & 1))
            load(allocator, tiles[i], slots[i], request.operands[i].is_zero);
        loaded |= 1U << slots[i];
    }
}

/* Makes a statement's last use of a tile, and gives a slot that holds it. */
static int bring_alone(Allocator *allocator, Tile *tile, bool accumulates) {
    int slots[MOST_TILE_OPERANDS + 1];
    bring(allocator, &tile, (SlotRequest){.count = 1}, accumulates, slots);
    use(allocator, tile);
    return slots[0];
}

static Tile *hold(Allocator *allocator, Tile *tile, int slot) {
    tile->slot = slot;
    return allocator->holders[slot] = tile;
}

/* Counts the statement's uses of each tile. Null after an error. */
static Tile *count_uses(Allocator *allocator, Node *value) {
    Context *cx = allocator->cx;
    Tile *tile = map_get(value->op == OP_MATH ? &allocator->tiles : &allocator->variables, value);
    if (value->op != OP_MATH && (!tile || tile->depth != allocator->depth ||
                                 (tile->slot == NO_SLOT && !tile->spill && !tile->recipe)))
        return not_supported(cx, value->loc, "a tile that several statements use");
    if (!tile) {
        tile = new_tile(allocator);
        map_put(cx, &allocator->tiles, value, tile);
        Nodes operands = tile_operands(allocator, value);
        for (size_t i = 0; i < operands.count; i++) count_uses(allocator, operands.items[i]);
        if (operands.count == 0) tile->recipe = value;
    }
    tile->uses++;
    return has_failed(cx) ? NULL : tile;
}

/* Sethi and Ullman's number, for doing the hungriest operand first. */
static int64_t need_of(Allocator *allocator, Node *value) {
    int64_t need = map_count(&allocator->needs, value);
    if (need) return need;
    Nodes operands = tile_operands(allocator, value);
    int64_t ties = 0;
    for (size_t i = 0; i < operands.count; i++) {
        int64_t own = need_of(allocator, operands.items[i]);
        ties = own > need ? 0 : ties + (own == need);
        need = own > need ? own : need;
    }
    return map_add(allocator->cx, &allocator->needs, value, need ? need + ties : 1);
}

static Tile *compute(Allocator *allocator, Node *value) {
    if (value->op != OP_MATH) return map_get(&allocator->variables, value);
    Tile *tile = map_get(&allocator->tiles, value);
    if (tile->slot != NO_SLOT || tile->spill || tile->recipe) return tile;

    Nodes operands = tile_operands(allocator, value);
    Tile *tiles[MOST_TILE_OPERANDS] = {0};
    for (size_t done = 0; done < operands.count; done++) {
        size_t next = 0;
        while (next + 1 < operands.count && tiles[next]) next++;
        for (size_t i = next; i < operands.count; i++)
            if (!tiles[i] &&
                need_of(allocator, operands.items[i]) > need_of(allocator, operands.items[next]))
                next = i;
        tiles[next] = compute(allocator, operands.items[next]);
    }

    const Choice *call = call_of(allocator, value);
    SlotRequest shape = {.count = operands.count,
                         .has_result = strchr(call->arguments, 'd') != NULL,
                         .needs_neighbours = call->needs & NEEDS_NEIGHBOURS};
    int slots[MOST_TILE_OPERANDS + 1];
    allocator->cx->here = value->loc;
    bring(allocator, tiles, shape, call->unit == UNIT_MATMUL, slots);
    spell_call(allocator, call, value, slots, slots[operands.count]);
    for (size_t i = 0; i < operands.count; i++) use(allocator, tiles[i]);
    return hold(allocator, tile, slots[operands.count]);
}

/* The value of a statement, with one use left. Null after an error. */
static Tile *evaluate(Allocator *allocator, Node *value) {
    Loc loc = allocator->cx->here;
    allocator->tiles = (NodeMap){0};
    Tile *tile = count_uses(allocator, value) ? compute(allocator, value) : NULL;
    allocator->cx->here = loc;
    return tile;
}

static Tile *bind(Allocator *allocator, Node *variable, Tile *tile) {
    tile->uses = 0;
    map_put(allocator->cx, &allocator->variables, variable, tile);
    return tile;
}

static void add_loop(Allocator *allocator, Nodes *out, const Node *loop, Nodes body) {
    allocator->out = out;
    allocator->cx->here = loop->loc;
    nodes_push(allocator->cx, out,
               ir_for(allocator->cx, ir_defined(loop->args[loop->count - 2]), body));
}

/* A loop that packs nothing stays in one section, and accumulates in place. */
static void allocate_inner_loop(Allocator *allocator, const Node *loop, Tile *start) {
    Context *cx = allocator->cx;
    Node *carried = ir_defined(loop->args[0]);
    Node *index = ir_defined(loop->args[1]);
    int slot =
        bring_alone(allocator, start, index_proves_lt(cx, range_first(index), range_end(index)));
    bind(allocator, carried, hold(allocator, new_tile(allocator), slot));

    Nodes *outer = allocator->out;
    Nodes body = {0};
    int sections = allocator->sections;
    Tile *next = NULL;
    allocator->out = &body;
    allocate_block(allocator, ir_last(loop), &next);
    if (next && next->slot == slot && sections == allocator->sections)
        bind(allocator, carried, next);
    else
        not_supported(cx, loop->loc, "a loop that does more than accumulate");
    add_loop(allocator, outer, loop, body);
}

static void fill_spill(Allocator *allocator, Tile *tile, const Spill *spill) {
    int slot = bring_alone(allocator, tile, false);
    queue_call(allocator, "cb_reserve_back", spill->buffer);
    close_section(allocator, slot, spill->buffer, NULL);
    queue_call(allocator, "cb_push_back", spill->buffer);
}

static void await_spill(Allocator *allocator, Node *variable, Spill *spill) {
    queue_call(allocator, "cb_wait_front", spill->buffer);
    bind(allocator, variable, new_tile(allocator))->spill = spill;
}

/* Any other loop starts and ends outside a section, and what it carries waits in a buffer. */
static void allocate_outer_loop(Allocator *allocator, const Node *loop, Tile *start) {
    Spill *spill = start ? take_spill(allocator) : NULL;
    if (spill) {
        spill->is_carried = true;
        fill_spill(allocator, start, spill);
    }
    close_section(allocator, NO_SLOT, NULL, NULL);

    Nodes *outer = allocator->out;
    Nodes body = {0};
    Tile *next = NULL;
    allocator->out = &body;
    allocator->depth++;
    if (spill) await_spill(allocator, ir_defined(loop->args[0]), spill);
    allocate_block(allocator, ir_last(loop), &next);
    if (spill && next) fill_spill(allocator, next, spill);
    close_section(allocator, NO_SLOT, NULL, NULL);
    allocator->depth--;
    add_loop(allocator, outer, loop, body);
    if (!spill) return;
    spill->is_carried = false;
    await_spill(allocator, ir_defined(loop->args[0]), spill);
}

static void allocate_loop(Allocator *allocator, Node *loop) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    if (carries > 1) not_supported(allocator->cx, loop->loc, "a loop that carries several tiles");
    Tile *start = carries ? evaluate(allocator, loop->args[0]->args[1]) : NULL;
    if (has_failed(allocator->cx)) return;
    if (start && !ir_contains(allocator->cx, loop, OP_PACK))
        allocate_inner_loop(allocator, loop, start);
    else
        allocate_outer_loop(allocator, loop, start);
}

static void allocate_block(Allocator *allocator, const Node *block, Tile **yielded) {
    Context *cx = allocator->cx;
    for (size_t i = 0; i < block->count && !has_failed(cx); i++) {
        Node *statement = block->args[i];
        cx->here = statement->loc;
        if (statement->op == OP_FOR) {
            allocate_loop(allocator, statement);
        } else if (statement->op == OP_YIELD && statement->count == 1) {
            *yielded = evaluate(allocator, statement->args[0]);
        } else if (statement->op == OP_PACK) {
            Tile *tile = evaluate(allocator, statement->args[0]);
            if (!tile) return;
            int slot = bring_alone(allocator, tile, false);
            Node *position = statement->count > 2 ? statement->args[2] : NULL;
            close_section(allocator, slot, statement->args[1], position);
        } else if (let_of(statement, OP_MATH)) {
            Tile *tile = evaluate(allocator, statement->args[1]);
            if (tile) bind(allocator, statement->args[0], tile);
        } else {
            nodes_push(cx, allocator->out, statement);
        }
    }
}

Registers allocate_registers(Context *cx, const Node *block, const Release *release, int capacity) {
    Allocator allocator = {.cx = cx, .release = release, .capacity = capacity};
    allocator.out = &allocator.result.statements;
    Tile *yielded = NULL;
    allocate_block(&allocator, block, &yielded);
    close_section(&allocator, NO_SLOT, NULL, NULL);
    return allocator.result;
}
