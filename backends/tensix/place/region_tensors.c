/* region_tensors.c: where a loop's values are kept. What it carries is in DRAM. Any other tensor is
 * worked out where it is read, or else is a local of compute's, or scratch memory of a mover's. */
#include "backends/tensix/place/region_values.h"
#include "compiler/passes/analysis.h"

void hold(RegionMaker *m, Node *variable, Version version) {
    Version *kept = arena_alloc(&m->cx->arena, sizeof *kept);
    *kept = version;
    map_put(m->cx, &m->versions, variable, kept);
    map_put(m->cx, &m->current, version.memory, variable);
}

static Node *unaliased(const RegionMaker *m, Node *tensor) {
    Node *value = map_get(&m->values, tensor);
    return value && map_get(&m->versions, value) ? value : tensor;
}

Node *memory_of(const RegionMaker *m, Node *tensor) {
    return memory_holding(m, unaliased(m, tensor));
}

/* Gives the variable for its first value. */
static Node *add_scratch(RegionMaker *m, const char *name, Node *map) {
    Context *cx = m->cx;
    Nodes sizes = {0};
    for (size_t axis = 0; axis < rank_of(map); axis++)
        nodes_push(cx, &sizes, ir_index(cx, bound_of(cx, size_of(map, axis))));
    Node *memory =
        ir_data_variable(cx, name, type_tensor(cx, element_of(map), sizes.items, sizes.count));
    nodes_push(cx, &m->region->scratch, memory);
    map_add(cx, &m->region->written, memory, 1);
    map_add(cx, &m->is_scratch, memory, 1);
    nodes_push(cx, m->out, IR(cx, OP_WRITE, memory, ir_origin(cx, NULL, rank_of(map)), map));
    Node *first = ir_data_variable(cx, name, map->type);
    hold(m, first, (Version){.memory = memory});
    return first;
}

static Node *add_local(RegionMaker *m, const char *name, Node *value) {
    if (m->is_serial) return add_scratch(m, name, value);
    Node *local = ir_let(m->cx, m->out, name, value);
    map_add(m->cx, &m->region->locals, local, 1);
    return local;
}

Node *add_single(RegionMaker *m, const char *name, Node *scalar) {
    return add_local(m, name, map_of_one(m->cx, scalar));
}

/* A local tensor with the map's value, or the map itself if it is to be worked out where read. */
static Node *kept_map(RegionMaker *m, const char *name, Node *map) {
    Context *cx = m->cx;
    int64_t tiles = tiles_over(cx, ir_indices(cx, map));
    bool is_cheap = !is_computed_on(element_of(map)) && is_integer_work(cx, map) &&
                    !reads_any(cx, map, &m->region->locals);
    bool may_change = reads_any(cx, map, &m->region->written);
    if (!rank_of(map) && m->is_serial)
        return ir_with_body(cx, map, ir_name(cx, m->out, name, ir_last(map)));
    if (!rank_of(map) && may_change)
        return ir_with_body(cx, map,
                            IR(cx, OP_AT, add_single(m, name, ir_last(map)), ir_index(cx, 0)));
    if (m->is_serial) is_cheap = !ir_contains(cx, map, OP_REDUCE);
    bool is_inlined = is_cheap || tiles > m->largest_local || !rank_of(map);
    return !tiles || (is_inlined && !may_change) ? map : add_local(m, name, map);
}

Node *local_of(RegionMaker *m, Node *tensor) {
    Node *value = map_get(&m->values, tensor);
    if (value && map_count(&m->region->locals, value)) return value;
    return add_local(m, tensor->text, resolved(m, copy_of(m->cx, tensor)));
}

/* Whether one operand of the current statement is the last to need the variable. */
static bool is_last_use(const RegionMaker *m, const Node *variable) {
    Context *cx = m->cx;
    const Place *at = &m->place;
    const Node *statement = at->block->args[at->position];
    size_t uses = 0;
    for (size_t i = 0; i < statement->count; i++)
        uses += ir_mentions(cx, statement->args[i], variable);
    if (uses > 1 || mentioned_from(cx, at->block, at->position + 1, variable)) return false;
    /* Any other may be needed again on a later turn. */
    for (size_t i = 0; i <= at->position; i++) {
        const Node *definer = i < at->position ? at->block->args[i] : at->owner;
        Nodes defined = definer ? defined_by(cx, definer) : (Nodes){0};
        for (size_t k = 0; k < defined.count; k++)
            if (defined.items[k] == variable) return true;
    }
    return false;
}

Node *memory_to_change(RegionMaker *m, Node *tensor, bool is_yielded) {
    Node *memory = memory_of(m, tensor);
    if (memory && (map_count(&m->is_scratch, memory) ? is_last_use(m, tensor) : is_yielded))
        return memory;
    return m->is_serial ? memory_of(m, local_of(m, tensor)) : NULL;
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
    /* A mover writes an element at a time, and must not destroy what it has yet to read. */
    if (m->is_serial && moving_indices(cx, map).count &&
        !reads_only_in_place(cx, memory, version.origin, map)) {
        Node *staged = add_scratch(m, "staged", map);
        Nodes indices = ir_indices(cx, map);
        map = ir_with_body(cx, map, ir_at(cx, memory_of(m, staged), indices.items));
    }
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
    if (value->op == OP_VAR && m->is_serial) value = copy_of(cx, value);
    if (value->op == OP_VAR) {
        Node *known = map_get(&m->values, value);
        map_put(cx, &m->values, variable, known ? known : value);
        return;
    }
    if (value->op == OP_UPDATE) {
        Node *memory = memory_to_change(m, value->args[0], map_count(&m->yielded, value));
        if (memory) {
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

void define(RegionMaker *m, Node *variable, Node *value, bool is_read) {
    if (is_tensor(variable))
        define_tensor(m, variable, value, is_read);
    else
        define_scalar(m, variable, value);
}

void yield_to_memory(RegionMaker *m, Node *memory, Node *value) {
    Context *cx = m->cx;
    if (memory_of(m, value) == memory) return;
    Node *whole = IR(cx, OP_UPDATE, value, ir_origin(cx, NULL, rank_of(value)), copy_of(cx, value));
    add_write(m, ir_variable(cx, memory->text, value->type), memory, whole, false);
}
