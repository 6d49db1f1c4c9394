/* region.c: a parallel loop's updates of what it carries become writes to DRAM.
 *   before: (let y1 (update y (origin m 0) MAP)) (let z1 (update z O (map ... (at y1 ...))))
 *   after:  (let box MAP) (write y (origin m 0) (map ... (at box ...))) (write z O (map ...))
 * Scalars are worked out where they are used, as each thread may need them. */
#include "backends/tensix/launches/both_sides.h"
#include "backends/tensix/place/region_values.h"
#include "backends/tensix/positions.h"
#include "compiler/passes/analysis.h"

static Nodes add_block(RegionMaker *m, const Node *owner, const Node *block);

/* What a carry that is not in memory starts with, or goes on with. */
static Node *carried_value(RegionMaker *m, const Node *variable, Node *value) {
    Context *cx = m->cx;
    if (is_tensor(value)) return local_of(m, value);
    value = resolved(m, value);
    if (m->is_serial) return ir_name(cx, m->out, variable->text, value);
    if (element_is_float(element_of(value))) return add_single(m, variable->text, value);
    if (reads_data(cx, value) || ir_contains(cx, value, OP_REDUCE))
        obstruct(cx, &m->region->obstacle,
                 "carry '%s' from data through a loop over tiles: compute has no integers",
                 variable->text);
    return value;
}

/* A value that lies in another carry's memory would be lost before its own turn came. */
static void copy_swapped(RegionMaker *m, Nodes values, Nodes memories) {
    for (size_t i = 0; i < values.count; i++)
        for (size_t k = 0; k < i; k++)
            if (memories.items[k] && memory_of(m, values.items[i]) == memories.items[k])
                values.items[i] = local_of(m, values.items[i]);
}

/* `memories` has an entry for each carry: its memory, or null. */
static Node *inner_block(RegionMaker *m, const Node *statement, const Node *block, Nodes memories) {
    Context *cx = m->cx;
    Nodes *outer = m->out;
    Nodes body = {0};
    m->out = &body;
    Nodes values = add_block(m, statement, block);
    Nodes next = {0};
    if (m->is_serial) copy_swapped(m, values, memories);
    for (size_t i = 0; i < values.count && i < memories.count; i++)
        if (!memories.items[i])
            nodes_push(cx, &next, carried_value(m, statement->args[i]->args[0], values.items[i]));
    for (size_t i = 0; i < values.count && i < memories.count; i++)
        if (memories.items[i]) yield_to_memory(m, memories.items[i], values.items[i]);
    for (size_t i = 0; i < memories.count; i++)
        if (memories.items[i])
            hold(m, statement->args[i]->args[0], (Version){.memory = memories.items[i]});
    if (next.count) nodes_push(cx, &body, ir_list(cx, OP_YIELD, next));
    m->out = outer;
    return ir_block(cx, body);
}

/* Whether a loop needs what it starts from after changing it. Only the region's own first values
 * are kept elsewhere. */
static bool reads_old_value(RegionMaker *m, const Node *statement, Node *first) {
    return statement->op != OP_IF && is_tensor(first) && memory_of(m, first) != first &&
           ir_mentions(m->cx, ir_last(statement), first);
}

static Nodes start_carries(RegionMaker *m, const Node *statement, Nodes *operands) {
    Context *cx = m->cx;
    Nodes memories = {0};
    for (size_t i = 0; statement->args[i]->op == OP_CARRY; i++) {
        Node *variable = statement->args[i]->args[0];
        Node *first = statement->args[i]->args[1];
        bool stays = map_count(&m->yielded, variable) && !reads_old_value(m, statement, first);
        Node *memory = is_tensor(first) ? memory_to_change(m, first, stays) : NULL;
        nodes_push(cx, &memories, memory);
        if (memory) continue;
        first = carried_value(m, variable, first);
        Node *own = ir_data_variable(cx, variable->text, first->type);
        nodes_push(cx, operands, IR(cx, OP_CARRY, own, first));
        if (is_tensor(own)) map_add(cx, &m->region->locals, own, 1);
        if (is_tensor(own) && !is_tensor(variable)) own = IR(cx, OP_AT, own, ir_index(cx, 0));
        map_put(cx, &m->values, variable, own);
    }
    for (size_t i = 0; i < memories.count; i++)
        if (memories.items[i])
            hold(m, statement->args[i]->args[0], (Version){.memory = memories.items[i]});
    return memories;
}

/* Binds the index, and gives it; or null if it has one value only. */
static Node *resolved_index(RegionMaker *m, Node *index, bool may_fix) {
    Context *cx = m->cx;
    Node *range[3];
    for (size_t i = 0; i < COUNT_OF(range); i++)
        range[i] = index_simplify(cx, resolved(m, index->args[i]));
    Node *own = ir_loop_variable(cx, index->text, range[0], range[1], range[2]);
    bool is_fixed = may_fix && is_single_trip(cx, own) && index_proves_lt(cx, range[0], range[1]);
    map_put(cx, &m->values, index, is_fixed ? range[0] : own);
    return is_fixed ? NULL : own;
}

static void add_straight(RegionMaker *m, Node *statement, Nodes statements, Nodes values) {
    Context *cx = m->cx;
    for (size_t i = 0; i < values.count; i++)
        if (map_count(&m->yielded, statement->args[i]->args[0])) mark_value(m, values.items[i]);
    nodes_push(cx, &statements, ir_list(cx, OP_YIELD, values));
    Node *block = ir_block(cx, statements);
    mark_statements(m, block);
    values = add_block(m, NULL, block);
    for (size_t i = 0; i < values.count; i++)
        define(m, statement->args[i]->args[0], values.items[i], true);
}

static bool follows_data(RegionMaker *m, Node *control) {
    return !m->is_serial && (reads_data(m->cx, control) || ir_contains(m->cx, control, OP_REDUCE));
}

static void add_compound(RegionMaker *m, Node *statement) {
    Context *cx = m->cx;
    size_t carries = ir_run_length(statement, 0, OP_CARRY);
    Node *control = statement->args[carries];
    if (statement->op == OP_IF) {
        control = resolved(m, control);
        if (follows_data(m, control)) {
            m->speculates |= ir_contains(cx, statement, OP_UPDATE);
            Nodes statements = {0};
            Nodes values = add_both_sides(cx, statement, &statements);
            add_straight(m, statement, statements, values);
            return;
        }
    } else {
        control = IR(cx, OP_OVER, resolved_index(m, control->args[0], false));
        if (follows_data(m, control))
            obstruct(cx, &m->region->obstacle,
                     "take the range of a loop over tiles from a tensor: compute sees no scalar "
                     "data; pass the bound as a parameter, or mask a fixed range");
    }
    Nodes operands = {0};
    Nodes memories = start_carries(m, statement, &operands);
    nodes_push(cx, &operands, control);
    for (size_t i = carries + 1; i < statement->count; i++)
        nodes_push(cx, &operands, inner_block(m, statement, statement->args[i], memories));
    cx->here = statement->loc;
    if (!m->region->obstacle.text)
        nodes_push(cx, m->out, ir_list(cx, statement->op == OP_IF ? OP_IF : OP_FOR, operands));
}

static bool is_read_from(Context *cx, const Node *block, size_t first, const Node *tensor) {
    for (size_t i = first; i < block->count; i++)
        if (accesses_of(cx, block->args[i], tensor).count) return true;
    return false;
}

static void add_statement(RegionMaker *m, const Node *block, size_t position) {
    Context *cx = m->cx;
    Node *statement = block->args[position];
    if (statement->op == OP_LET) {
        Node *variable = statement->args[0];
        if (mentioned_from(cx, block, position + 1, variable))
            define(m, variable, statement->args[1],
                   is_read_from(cx, block, position + 1, variable));
    } else if (statement->op == OP_CHECK || statement->op == OP_STOP) {
        if (statement->op == OP_STOP && !m->is_serial)
            obstruct(cx, &m->region->obstacle,
                     "end a loop over tiles early: its threads count their turns apart");
        statement = resolved(m, statement);
        if (statement->op == OP_STOP || !is_integer_constant(statement->args[0], 1))
            nodes_push(cx, m->out, statement);
    } else if (statement->op != OP_HINT) {
        if (statement->op == OP_PARALLEL) statement = with_inner_loops(cx, statement, 1);
        mark_yielded(m, statement);
        add_compound(m, statement);
    }
}

/* Gives what the block yields, as variables and scalars that are still to be resolved. */
static Nodes add_block(RegionMaker *m, const Node *owner, const Node *block) {
    Context *cx = m->cx;
    bool yields = block->count && ir_last(block)->op == OP_YIELD;
    for (size_t i = 0; i < block->count - yields; i++) {
        if (block->args[i]->loc.source) cx->here = block->args[i]->loc;
        m->place = (Place){owner, block, i};
        add_statement(m, block, i);
    }
    if (!yields) return (Nodes){0};
    if (ir_last(block)->loc.source) cx->here = ir_last(block)->loc;
    m->place = (Place){owner, block, block->count - 1};
    Nodes values = operands_of(cx, ir_last(block));
    /* A mover reads for its scalars before it writes. */
    for (size_t i = 0; i < values.count && m->is_serial; i++) {
        Node *scalar = values.items[i];
        if (is_tensor(scalar) || !reads_data(cx, scalar)) continue;
        values.items[i] = ir_data_variable(cx, "next", scalar->type);
        define(m, values.items[i], scalar, true);
    }
    for (size_t i = 0; i < values.count; i++) {
        Node *update = values.items[i];
        if (update->op != OP_UPDATE) continue;
        values.items[i] = ir_variable(cx, update->args[0]->text, update->type);
        define(m, values.items[i], update, false);
    }
    return values;
}

static Region make_region(Context *cx, Node *loop, int64_t largest_local, bool is_serial) {
    cx->here = loop->loc;
    loop = with_shareable_indices(cx, loop);
    Region region = {.loop = loop};
    RegionMaker m = {cx, &region, largest_local, is_serial, .out = &region.statements};
    for (size_t i = 0; loop->args[i]->op == OP_CARRY; i++) {
        Node *variable = loop->args[i]->args[0];
        if (!is_tensor(variable)) {
            obstruct(cx, &region.obstacle, "carry the scalar '%s' across cores", variable->text);
            return region;
        }
        map_add(cx, &region.written, variable, 1);
        map_put(cx, &m.first, variable, loop->args[i]->args[1]);
        mark_value(&m, variable);
        hold(&m, variable, (Version){.memory = variable});
    }
    mark_yielded(&m, loop);
    Nodes indices = ir_indices(cx, loop);
    for (size_t i = 0; i < indices.count; i++) {
        Node *index = resolved_index(&m, indices.items[i], true);
        if (index) nodes_push(cx, &region.indices, index);
    }
    Nodes values = add_block(&m, NULL, ir_last(loop));
    for (size_t i = 0; i < values.count; i++)
        yield_to_memory(&m, loop->args[i]->args[0], values.items[i]);
    if (m.speculates && !is_serial && !region.obstacle.text && !iterations_keep_apart(cx, &region))
        obstruct(cx, &region.obstacle,
                 "run both sides of this choice on tiles: another core may own what one touches");
    return region;
}

Region block_region_of(Context *cx, Node *loop, int64_t largest_local) {
    return make_region(cx, unpack_positions(cx, loop), largest_local, false);
}

Region serial_region_of(Context *cx, Node *loop, int64_t largest_local) {
    return make_region(cx, loop, largest_local, true);
}
