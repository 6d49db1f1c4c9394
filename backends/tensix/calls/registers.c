/* registers.c: the order in which tiles are computed, and where sections of DST end. */
#include "backends/tensix/calls/registers.h"

#include "backends/tensix/calls/dst.h"

#include <string.h>

static void allocate_block(Allocator *allocator, const Node *block);

static Nodes tile_operands(Allocator *allocator, const Node *math) {
    Nodes tiles = {0};
    const Choice *call = math->op == OP_MATH ? dst_call_of(allocator, math) : NULL;
    for (size_t i = 0; call && i < math->count; i++)
        if (is_tile_letter(argument_letter(call, i, false)))
            nodes_push(allocator->cx, &tiles, math->args[i]);
    return tiles;
}

/* Counts the statement's uses of each tile. Null after an error. */
static Tile *count_uses(Allocator *allocator, Node *value) {
    Context *cx = allocator->cx;
    Tile *tile = map_get(value->op == OP_MATH ? &allocator->tiles : &allocator->variables, value);
    if (value->op != OP_MATH && (!tile || tile->depth != allocator->depth ||
                                 (tile->slot == NO_SLOT && !tile->spill && !tile->recipe)))
        return cannot(cx, value->loc, "compile a tile that several statements use");
    if (!tile) {
        tile = dst_new_tile(allocator);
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

/* The first is overwritten, and should be the one in the lower slot. */
static void put_in_order(Tile **pair) {
    Tile *second = pair[1];
    if (!second || second->slot == NO_SLOT) return;
    if (pair[0]->slot != NO_SLOT && pair[0]->slot < second->slot) return;
    pair[1] = pair[0];
    pair[0] = second;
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

    const Choice *call = dst_call_of(allocator, value);
    SlotRequest shape = {.count = operands.count,
                         .has_result = strchr(call->arguments, 'd') != NULL,
                         .needs_order = call->needs & NEEDS_ORDER};
    if (call->needs == NEEDS_ANY_ORDER) put_in_order(tiles);
    int slots[MOST_TILE_OPERANDS + 1];
    allocator->cx->here = value->loc;
    dst_bring(allocator, tiles, shape, slots);
    dst_add_call(allocator, call, value, slots, slots[operands.count]);
    for (size_t i = 0; i < operands.count; i++) dst_use(allocator, tiles[i]);
    return dst_hold(allocator, tile, slots[operands.count]);
}

static void allocate_panel(Allocator *allocator, const Node *let) {
    Context *cx = allocator->cx;
    const Node *panel = let->args[1];
    dst_close_section(allocator);
    for (int slot = 0; slot < (int)panel->count; slot++) {
        Node *start = panel->args[slot];
        if (start->op != OP_MATH || tile_operands(allocator, start).count || has_failed(cx)) {
            cannot(cx, let->loc, "compile a panel that starts from more than one call");
            return;
        }
        dst_start_slot(allocator, &(Tile){.recipe = start}, slot);
        Node *tile = IR(cx, OP_TILE_OF, let->args[0], ir_index(cx, slot));
        map_put(cx, &allocator->variables, tile,
                dst_hold(allocator, dst_new_tile(allocator), slot));
    }
    allocator->in_panel = true;
}

/* One tile may go to several buffers. */
static void allocate_packs(Allocator *allocator, Node *const *packs, size_t count) {
    Context *cx = allocator->cx;
    Loc loc = cx->here;
    allocator->tiles = (NodeMap){0};
    allocator->in_panel = false;
    for (size_t i = 0; i < count && !has_failed(cx); i++) {
        if (packs[i]->op != OP_PACK)
            cannot(cx, loc, "compile a drain of anything but tiles");
        else if (i == 0 || packs[i]->args[0] != packs[i - 1]->args[0])
            count_uses(allocator, packs[i]->args[0]);
    }
    int slot = NO_SLOT;
    for (size_t i = 0; i < count && !has_failed(cx); i++) {
        if (i == 0 || packs[i]->args[0] != packs[i - 1]->args[0]) {
            Tile *tile = compute(allocator, packs[i]->args[0]);
            cx->here = loc;
            slot = dst_bring_alone(allocator, tile);
        }
        dst_depart(allocator, slot, packs[i]);
    }
    dst_close_section(allocator);
}

/* A loop or an `if`, which carries only scalars. Sections lie within it, except in a panel. */
static void allocate_control(Allocator *allocator, Node *statement) {
    Context *cx = allocator->cx;
    bool in_panel = allocator->in_panel;
    if (!in_panel) dst_close_section(allocator);
    Nodes *outer = allocator->out;
    Nodes operands = operands_of(cx, statement);
    for (size_t i = 0; i < operands.count; i++) {
        if (operands.items[i]->op != OP_BLOCK) continue;
        Nodes body = {0};
        allocator->out = &body;
        allocator->depth++;
        allocate_block(allocator, operands.items[i]);
        if (!in_panel) dst_close_section(allocator);
        allocator->depth--;
        cx->here = statement->loc;
        operands.items[i] = ir_block(cx, body);
    }
    allocator->out = outer;
    if (!has_failed(cx))
        nodes_push(cx, outer, ir_remake(cx, statement, operands.items, operands.count));
}

static void allocate_block(Allocator *allocator, const Node *block) {
    Context *cx = allocator->cx;
    for (size_t i = 0; i < block->count && !has_failed(cx); i++) {
        Node *statement = block->args[i];
        Op op = statement->op;
        cx->here = statement->loc;
        if (op == OP_FOR || op == OP_IF) {
            allocate_control(allocator, statement);
        } else if (op == OP_PACK || op == OP_DRAIN) {
            allocate_packs(allocator, op == OP_PACK ? &statement : statement->args,
                           op == OP_PACK ? 1 : statement->count);
        } else if (let_of(statement, OP_PANEL)) {
            allocate_panel(allocator, statement);
        } else {
            if (calls_function(statement, ACCUMULATION_CALL) && statement->count == 2)
                allocator->accumulation =
                    is_integer_constant(statement->args[0], 0) ? NULL : statement;
            nodes_push(cx, allocator->out, statement);
        }
    }
}

Registers allocate_registers(Context *cx, const Node *block, const Release *release, int capacity) {
    Allocator allocator = {.cx = cx, .release = release, .capacity = capacity};
    allocator.out = &allocator.result.statements;
    allocate_block(&allocator, block);
    dst_close_section(&allocator);
    return allocator.result;
}
