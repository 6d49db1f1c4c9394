#include "backends/tensix/place/region_values.h"

#include "compiler/passes/analysis.h"

void obstruct(Context *cx, Obstacle *obstacle, const char *format, ...) {
    if (obstacle->text) return;
    Text text = {.arena = &cx->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    *obstacle = (Obstacle){text_string(&text), cx->here};
}

bool reads_any(Context *cx, Node *expression, const NodeMap *tensors) {
    Nodes accesses = accesses_of(cx, expression, NULL);
    for (size_t i = 0; i < accesses.count; i++)
        if (map_count(tensors, accesses.items[i]->args[0])) return true;
    return false;
}

Node *memory_holding(const RegionMaker *m, const Node *variable) {
    const Version *version = map_get(&m->versions, variable);
    return version && map_get(&m->current, version->memory) == variable ? version->memory : NULL;
}

/* Null unless the element is known to lie in the box. */
static Node *read_box(Context *cx, const Version *version, Nodes subscripts) {
    Nodes within = {0};
    for (size_t axis = 0; version->box && axis < subscripts.count; axis++) {
        nodes_push(cx, &within, index_sub(cx, subscripts.items[axis], version->origin->args[axis]));
        if (!index_is_within(cx, within.items[axis], size_of(version->box, axis))) return NULL;
    }
    if (!version->box) return NULL;
    return version->box->op == OP_MAP ? ir_map_element(cx, version->box, within.items)
                                      : ir_at(cx, version->box, within.items);
}

static Node *memory_to_read(RegionMaker *m, Node *variable, const Version *version) {
    Node *memory = version->memory;
    if (memory_holding(m, variable)) {
        if (variable != memory) map_add(m->cx, &m->region->reread, memory, 1);
        return memory;
    }
    if (variable != memory)
        obstruct(m->cx, &m->region->obstacle,
                 "read what '%s' held before this iteration changed it again: copy that part first",
                 variable->text);
    return map_count(&m->is_scratch, memory) ? memory : map_get(&m->first, memory);
}

static Node *read_element(Rewriter *r, Node *at) {
    RegionMaker *m = r->state;
    Context *cx = m->cx;
    Node *tensor = at->args[0];
    Nodes subscripts = {0};
    for (size_t i = 1; i < at->count; i++) nodes_push(cx, &subscripts, rewrite(r, at->args[i]));
    Node *value = map_get(&m->values, tensor);
    if (value && value->op == OP_MAP)
        return ir_map_element(cx, value, kept_inside(cx, value, subscripts));
    if (value) tensor = value;
    const Version *version = map_get(&m->versions, tensor);
    Node *near = version ? read_box(cx, version, subscripts) : NULL;
    if (near) return near;
    if (version) tensor = memory_to_read(m, tensor, version);
    return ir_at(cx, tensor, kept_inside(cx, tensor, subscripts));
}

static Node *look_up(Rewriter *r, Node *node) {
    const RegionMaker *m = r->state;
    if (node->op == OP_VAR) return map_get(&m->values, node);
    return node->op == OP_AT ? read_element(r, node) : NULL;
}

static Node *without_unit_indices(Context *cx, Node *binder) {
    Nodes indices = ir_indices(cx, binder);
    Node *element = ir_last(binder);
    for (size_t i = 0; i < indices.count; i++) {
        if (binder->op == OP_REDUCE && !extent_bound(cx, indices.items[i]))
            return identity_of(cx, binder);
        if (is_unit(indices.items[i]))
            element = ir_replace(cx, element, indices.items[i], ir_index(cx, 0));
    }
    binder = ir_with_body(cx, binder, element);
    Nodes moving = moving_indices(cx, binder);
    if (binder->op == OP_MAP || moving.count == indices.count) return binder;
    for (size_t i = 0; i < moving.count; i++)
        if (ir_mentions_any(cx, range_end(moving.items[i]), indices)) return binder;
    return moving.count ? ir_reduce(cx, (Op)binder->value.i, moving.items, moving.count, element)
                        : element;
}

/* Whole blocks are computed on both sides of a choice; only a mover's copy takes one side. */
static Node *tidy(Rewriter *r, Node *node) {
    RegionMaker *m = r->state;
    Context *cx = m->cx;
    if (node->op == OP_MAP || node->op == OP_REDUCE) return without_unit_indices(cx, node);
    if (node->op != OP_BRANCH || m->is_serial) return node;
    if (is_copy(cx, node) && reads_data(cx, node) && !reads_any(cx, node, &m->region->locals) &&
        is_integer_work(cx, node))
        return node;
    m->speculates |= reads_any(cx, node, &m->region->written);
    Node *taken = guard_reads(cx, node->args[1]);
    return IR(cx, OP_SELECT, node->args[0], taken, guard_reads(cx, node->args[2]));
}

Node *resolved(RegionMaker *m, Node *expression) {
    return rewrite(&(Rewriter){.cx = m->cx, .before = look_up, .after = tidy, .state = m},
                   expression);
}
