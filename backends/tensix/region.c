/* region.c: a parallel loop's updates of what it carries become writes to DRAM.
 *   before: (let y1 (update y (origin m 0) MAP)) (let z1 (update z O (map ... (at y1 ...))))
 *   after:  (let box MAP) (write y (origin m 0) (map ... (at box ...))) (write z O (map ...))
 * Scalars are worked out where they are used, as each thread may need them. */
#include "backends/tensix/both_sides.h"
#include "backends/tensix/region_values.h"
#include "compiler/passes/analysis.h"

static Nodes add_block(RegionMaker *m, const Node *block);

static void mark_value(RegionMaker *m, const Node *value) {
    map_add(m->cx, &m->yielded, value, 1);
    if (value->op == OP_UPDATE) mark_value(m, value->args[0]);
}

static void mark_statements(RegionMaker *m, const Node *block);

/* Works backwards from the loop's yield. Any other update is of an iteration's own copy. */
static void mark_yielded(RegionMaker *m, const Node *loop) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    for (size_t b = carries; b < loop->count; b++) {
        const Node *block = loop->args[b];
        if (block->op != OP_BLOCK) continue;
        for (size_t i = 0; i < carries; i++) {
            if (!map_count(&m->yielded, loop->args[i]->args[0])) continue;
            mark_value(m, loop->args[i]->args[1]);
            mark_value(m, ir_last(block)->args[i]);
        }
        mark_statements(m, block);
    }
}

static void mark_statements(RegionMaker *m, const Node *block) {
    for (size_t i = block->count; i--;) {
        const Node *statement = block->args[i];
        if (statement->op != OP_LET)
            mark_yielded(m, statement);
        else if (map_count(&m->yielded, statement->args[0]))
            mark_value(m, statement->args[1]);
    }
}

static Node *add_local(RegionMaker *m, const char *name, Node *value) {
    if (m->is_serial)
        obstruct(m->cx, &m->region->obstacle,
                 "keep the tensor '%s' in a loop that works on single elements", name);
    Node *local = ir_let(m->cx, m->out, name, value);
    map_add(m->cx, &m->region->locals, local, 1);
    return local;
}

static Node *add_single(RegionMaker *m, const char *name, Node *scalar) {
    Node *index = ir_index_variable(m->cx, "one", ir_index(m->cx, 1));
    return add_local(m, name, ir_map(m->cx, &index, 1, scalar));
}

/* A local tensor with the map's value, or the map itself if it is to be worked out where read. */
static Node *kept_map(RegionMaker *m, const char *name, Node *map) {
    Context *cx = m->cx;
    int64_t tiles = tiles_over(cx, ir_indices(cx, map));
    bool is_for_movers = !is_computed_on(element_of(map)) && is_integer_work(cx, map) &&
                         !reads_any(cx, map, &m->region->locals);
    bool may_change = reads_any(cx, map, &m->region->written);
    if (!rank_of(map) && may_change)
        return ir_with_body(cx, map,
                            IR(cx, OP_AT, add_single(m, name, ir_last(map)), ir_index(cx, 0)));
    bool is_inlined = m->is_serial || is_for_movers || tiles > m->largest_local || !rank_of(map);
    return !tiles || (is_inlined && !may_change) ? map : add_local(m, name, map);
}

static Node *local_of(RegionMaker *m, Node *tensor) {
    Node *value = map_get(&m->values, tensor);
    if (value && map_count(&m->region->locals, value)) return value;
    return add_local(m, tensor->text, resolved(m, copy_of(m->cx, tensor)));
}

static void hold(RegionMaker *m, Node *variable, Version version) {
    Version *kept = arena_alloc(&m->cx->arena, sizeof *kept);
    *kept = version;
    map_put(m->cx, &m->versions, variable, kept);
    map_put(m->cx, &m->current, version.memory, variable);
}

static Node *unaliased(const RegionMaker *m, Node *tensor) {
    Node *value = map_get(&m->values, tensor);
    return value && map_get(&m->versions, value) ? value : tensor;
}

/* `is_read`: whether the statements after it read the new value. */
static void add_write(RegionMaker *m, Node *variable, Node *memory, Node *update, bool is_read) {
    Context *cx = m->cx;
    Node *map = resolved(m, update->args[2]);
    Nodes corner = operands_of(cx, resolved(m, update->args[1]));
    for (size_t axis = 0; axis < corner.count; axis++)
        if (reads_data(cx, corner.items[axis]))
            corner.items[axis] = clamped_index(
                cx, corner.items[axis], index_sub(cx, size_of(memory, axis), size_of(map, axis)));
    Version version = {memory, ir_origin(cx, corner.items, corner.count), NULL};
    if (is_read && !m->is_serial && rank_of(map) &&
        !reads_any(cx, version.origin, &m->region->written)) {
        version.box = kept_map(m, variable->text, map);
        if (version.box->op != OP_MAP) map = resolved(m, copy_of(cx, version.box));
    }
    if (tiles_over(cx, ir_indices(cx, map)))
        nodes_push(cx, m->out, IR(cx, OP_WRITE, memory, version.origin, map));
    hold(m, variable, version);
}

/* An update as one map over the whole tensor. */
static Node *overlay(Context *cx, const Node *update) {
    Node *base = update->args[0];
    Node *map = update->args[2];
    Nodes indices = ir_indices_for(cx, base);
    Nodes inner = {0};
    Node *inside = ir_number(cx, TYPE_BOOL, 1);
    for (size_t axis = 0; axis < indices.count; axis++) {
        Node *at = index_sub(cx, indices.items[axis], update->args[1]->args[axis]);
        nodes_push(cx, &inner, at);
        if (size_of(map, axis) == size_of(base, axis)) continue;
        inside = IR(cx, OP_AND, inside, IR(cx, OP_GE, at, ir_index(cx, 0)));
        inside = IR(cx, OP_AND, inside, IR(cx, OP_LT, at, size_of(map, axis)));
    }
    Node *element = ir_map_element(cx, map, inner.items);
    element = IR(cx, OP_BRANCH, inside, element, ir_at(cx, base, indices.items));
    return ir_map(cx, indices.items, indices.count, element);
}

/* Padding must not land on the tensor's other elements, and only whole tiles move cheaply. */
static bool replaces_tiles(RegionMaker *m, Node *update) {
    Context *cx = m->cx;
    Node *base = map_get(&m->values, update->args[0]);
    Node *origin = resolved(m, update->args[1]);
    const Node *type = resolved(m, update->args[2]->type);
    if (!base || !map_count(&m->region->locals, base) || reads_data(cx, origin)) return false;
    for (size_t axis = 0; axis < origin->count; axis++) {
        Node *size = size_of(type, axis);
        if (size == size_of(base, axis)) continue;
        if (size->op != OP_CONSTANT || size->value.i <= 0) return false;
        if (axis + 2 >= origin->count && !index_is_multiple(cx, origin->args[axis], TILE_SIDE))
            return false;
    }
    return true;
}

static void define_tensor(RegionMaker *m, Node *variable, Node *value, bool is_read) {
    Context *cx = m->cx;
    if (value->op == OP_VAR) {
        Node *known = map_get(&m->values, value);
        map_put(cx, &m->values, variable, known ? known : value);
        return;
    }
    if (value->op == OP_UPDATE) {
        Node *memory = memory_holding(m, unaliased(m, value->args[0]));
        if (memory && map_count(&m->yielded, value)) {
            add_write(m, variable, memory, value, is_read);
            return;
        }
        if (replaces_tiles(m, value)) {
            map_put(cx, &m->values, variable, add_local(m, variable->text, resolved(m, value)));
            return;
        }
        value = overlay(cx, value);
    } else if (value->op == OP_EMPTY) {
        Nodes indices = ir_indices_for(cx, value);
        value = ir_map(cx, indices.items, indices.count, ir_number(cx, element_of(value), 0));
    }
    map_put(cx, &m->values, variable, kept_map(m, variable->text, resolved(m, value)));
}

static void define_scalar(RegionMaker *m, Node *variable, Node *value) {
    enum { DEEPEST_INLINED = 256 };
    Context *cx = m->cx;
    value = resolved(m, value);
    if (m->is_serial)
        value = ir_name(cx, m->out, variable->text, value);
    else if (ir_contains(cx, value, OP_REDUCE) || reads_any(cx, value, &m->region->written) ||
             value->depth > DEEPEST_INLINED)
        value = IR(cx, OP_AT, add_single(m, variable->text, value), ir_index(cx, 0));
    map_put(cx, &m->values, variable, value);
}

static void define(RegionMaker *m, Node *variable, Node *value, bool is_read) {
    if (is_tensor(variable))
        define_tensor(m, variable, value, is_read);
    else
        define_scalar(m, variable, value);
}

/* Leaves the value in that memory. */
static void yield_to_memory(RegionMaker *m, Node *memory, Node *value) {
    Context *cx = m->cx;
    if (memory_holding(m, unaliased(m, value)) == memory) return;
    Node *whole = IR(cx, OP_UPDATE, value, ir_origin(cx, NULL, rank_of(value)), copy_of(cx, value));
    add_write(m, ir_variable(cx, memory->text, value->type), memory, whole, false);
}

/* What a carry that is not in memory starts with, or goes on with. */
static Node *carried_value(RegionMaker *m, const Node *variable, Node *value) {
    Context *cx = m->cx;
    if (is_tensor(value)) return local_of(m, value);
    value = resolved(m, value);
    if (m->is_serial) return value;
    if (element_is_float(element_of(value))) return add_single(m, variable->text, value);
    if (reads_data(cx, value) || ir_contains(cx, value, OP_REDUCE))
        obstruct(cx, &m->region->obstacle,
                 "carry '%s' from data through a loop over tiles: compute has no integers",
                 variable->text);
    return value;
}

/* `memories` has an entry for each carry: its memory, or null. */
static Node *inner_block(RegionMaker *m, const Node *statement, const Node *block, Nodes memories) {
    Context *cx = m->cx;
    Nodes *outer = m->out;
    Nodes body = {0};
    m->out = &body;
    Nodes values = add_block(m, block);
    Nodes next = {0};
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

static Nodes start_carries(RegionMaker *m, const Node *statement, Nodes *operands) {
    Context *cx = m->cx;
    Nodes memories = {0};
    for (size_t i = 0; statement->args[i]->op == OP_CARRY; i++) {
        Node *variable = statement->args[i]->args[0];
        Node *first = statement->args[i]->args[1];
        Node *memory =
            map_count(&m->yielded, variable) ? memory_holding(m, unaliased(m, first)) : NULL;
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
    values = add_block(m, block);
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

Node *with_inner_loops(Context *cx, Node *loop, size_t kept) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    if (carries + kept + 1 >= loop->count) return loop;
    Rewriter renamer = {.cx = cx};
    Nodes inner = {0};
    Nodes last = {0};
    for (size_t i = 0; i < carries; i++) {
        Node *variable = loop->args[i]->args[0];
        nodes_push(cx, &last, ir_data_variable(cx, variable->text, variable->type));
        nodes_push(cx, &inner, IR(cx, OP_CARRY, last.items[i], variable));
        map_put(cx, &renamer.done, variable, last.items[i]);
    }
    nodes_append(cx, &inner, loop->args + carries + kept, loop->count - carries - kept - 1);
    nodes_push(cx, &inner, rewrite(&renamer, ir_last(loop)));
    Nodes body = {0};
    nodes_push(cx, &body, ir_list(cx, OP_PARALLEL, inner));
    if (carries) nodes_push(cx, &body, ir_list(cx, OP_YIELD, last));
    Nodes outer = {0};
    nodes_append(cx, &outer, loop->args, carries + kept);
    if (!kept)
        nodes_push(cx, &outer, IR(cx, OP_OVER, ir_index_variable(cx, "once", ir_index(cx, 1))));
    nodes_push(cx, &outer, ir_block(cx, body));
    return ir_list(cx, OP_PARALLEL, outer);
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
static Nodes add_block(RegionMaker *m, const Node *block) {
    Context *cx = m->cx;
    bool yields = block->count && ir_last(block)->op == OP_YIELD;
    for (size_t i = 0; i < block->count - yields; i++) {
        if (block->args[i]->loc.source) cx->here = block->args[i]->loc;
        add_statement(m, block, i);
    }
    Nodes values = yields ? operands_of(cx, ir_last(block)) : (Nodes){0};
    for (size_t i = 0; i < values.count; i++) {
        Node *update = values.items[i];
        if (update->op != OP_UPDATE) continue;
        if (ir_last(block)->loc.source) cx->here = ir_last(block)->loc;
        values.items[i] = ir_variable(cx, update->args[0]->text, update->type);
        define(m, values.items[i], update, false);
    }
    return values;
}

/* A loop that holds nothing but another, with the indices of both. */
static Node *flattened(Context *cx, Node *loop) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    const Node *body = ir_last(loop);
    Node *inner = body->count == 2 && carries ? body->args[0] : NULL;
    if (!inner || inner->op != OP_PARALLEL || ir_run_length(inner, 0, OP_CARRY) != carries)
        return loop;
    Rewriter renamer = {.cx = cx};
    for (size_t i = 0; i < carries; i++) {
        Node *variable = loop->args[i]->args[0];
        if (inner->args[i]->args[1] != variable || ir_mentions(cx, ir_last(inner), variable) ||
            ir_last(body)->args[i] != inner->args[i]->args[0])
            return loop;
        map_put(cx, &renamer.done, inner->args[i]->args[0], variable);
    }
    Nodes operands = {0};
    nodes_append(cx, &operands, loop->args, loop->count - 1);
    nodes_append(cx, &operands, inner->args + carries, inner->count - carries - 1);
    nodes_push(cx, &operands, rewrite(&renamer, ir_last(inner)));
    return flattened(cx, ir_list(cx, OP_PARALLEL, operands));
}

/* Every thread must know the ranges that the cores share, and no range may follow another. */
static Node *with_shareable_indices(Context *cx, Node *loop) {
    loop = flattened(cx, loop);
    Nodes indices = ir_indices(cx, loop);
    for (size_t i = 0; i < indices.count; i++)
        for (size_t k = 0; k < indices.items[i]->count; k++)
            if (reads_data(cx, indices.items[i]->args[k]) ||
                ir_mentions_any(cx, indices.items[i]->args[k], indices))
                return with_inner_loops(cx, loop, i);
    return loop;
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
    Nodes values = add_block(&m, ir_last(loop));
    for (size_t i = 0; i < values.count; i++)
        yield_to_memory(&m, loop->args[i]->args[0], values.items[i]);
    return region;
}

Region block_region_of(Context *cx, Node *loop, int64_t largest_local) {
    return make_region(cx, loop, largest_local, false);
}

Region serial_region_of(Context *cx, Node *loop) { return make_region(cx, loop, 0, true); }
