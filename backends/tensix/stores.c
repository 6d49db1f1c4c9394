#include "backends/tensix/stores.h"

#include "backends/tensix/passes.h"
#include "compiler/ir/sx.h"

#include <string.h>

typedef struct {
    Context *cx;
    Stores *stores;
    NodeMap values;    /* of variables: a scalar expression, a stored tensor, or a tile's map */
    NodeMap undefined; /* tensors that are `empty` */
    Nodes loops;       /* the parallel indices around this statement */
    Loc loc;
} Collector;

static void collect_block(Collector *collector, Node *block, Nodes *results);

static Node *look_up(Rewriter *r, Node *node) {
    Collector *collector = r->state;
    if (node->op == OP_VAR) return map_get(&collector->values, node);
    if (node->op != OP_AT) return NULL;
    Node *local = map_get(&collector->values, node->args[0]);
    if (!local || local->op != OP_MAP) return NULL;
    Nodes indices = {0};
    for (size_t i = 1; i < node->count; i++) nodes_push(r->cx, &indices, rewrite(r, node->args[i]));
    return ir_map_element(r->cx, local, indices.items);
}

static Node *resolve(Collector *collector, Node *node) {
    return rewrite(&(Rewriter){.cx = collector->cx, .before = look_up, .state = collector}, node);
}

static Node *as_map(Context *cx, Node *tensor) {
    if (tensor->op == OP_MAP) return tensor;
    Nodes indices = ir_indices_for(cx, tensor);
    return ir_map(cx, indices.items, indices.count, ir_at(cx, tensor, indices.items));
}

static Node *add_store(Collector *collector, const char *name, Node *type, Store store) {
    Context *cx = collector->cx;
    cx->here = store.loc = collector->loc;
    store.target = ir_variable(cx, name, type);
    if (store.base && map_get(&collector->undefined, store.base)) store.base = NULL;
    nodes_append(cx, &store.loops, collector->loops.items, collector->loops.count);
    LIST_PUSH(&cx->arena, &collector->stores->list, store);
    return store.target;
}

static Node *store_map(Collector *collector, const char *name, Node *map) {
    Node *origin = ir_origin(collector->cx, NULL, rank_of(map));
    return add_store(collector, name, map->type, (Store){.origin = origin, .map = map});
}

static Node *store_scalar(Collector *collector, const char *name, Node *value) {
    Context *cx = collector->cx;
    Node *index = ir_index_variable(cx, "i", ir_index(cx, 1));
    return store_map(collector, name, ir_map(cx, &index, 1, value));
}

/* A tile's own tensor with a region replaced, as one map. */
static Node *overlay(Context *cx, Node *base, Node *origin, Node *map) {
    Nodes indices = ir_indices_for(cx, base);
    Nodes inner = {0};
    Node *inside = NULL;
    for (size_t axis = 0; axis < indices.count; axis++) {
        Node *at = index_sub(cx, indices.items[axis], origin->args[axis]);
        nodes_push(cx, &inner, at);
        if (size_of(map, axis) == size_of(base, axis)) continue;
        Node *begun = IR(cx, OP_GE, at, ir_index(cx, 0));
        Node *within = IR(cx, OP_AND, begun, IR(cx, OP_LT, at, size_of(map, axis)));
        inside = inside ? IR(cx, OP_AND, inside, within) : within;
    }
    if (!inside) return map;
    Node *element = ir_map_element(cx, map, inner.items);
    element = IR(cx, OP_SELECT, inside, element, ir_map_element(cx, base, indices.items));
    return ir_map(cx, indices.items, indices.count, element);
}

/* Gives a stored tensor's variable or, for a tensor local to a tile, a map. */
static Node *collect_tensor(Collector *collector, const char *name, Node *value) {
    Context *cx = collector->cx;
    bool local = collector->loops.count > 0;
    if (value->op == OP_VAR) return resolve(collector, value);
    if (value->op == OP_MAP) {
        Node *map = resolve(collector, value);
        return local ? map : store_map(collector, name, map);
    }
    if (value->op == OP_EMPTY) {
        Node *type = resolve(collector, value->type);
        Nodes indices = ir_indices_for(cx, type);
        if (local)
            return ir_map(cx, indices.items, indices.count, ir_number(cx, element_of(type), 0));
        Node *variable = ir_variable(cx, name, type);
        map_put(cx, &collector->undefined, variable, variable);
        return variable;
    }
    if (value->op != OP_UPDATE) return not_supported(cx, value->loc, "this tensor operation");
    Node *base = collect_tensor(collector, name, value->args[0]);
    if (!base) return NULL;
    Node *origin = resolve(collector, value->args[1]);
    Node *map = as_map(cx, resolve(collector, value->args[2]));
    if (base->op == OP_MAP) return overlay(cx, base, origin, map);
    return add_store(collector, name, base->type,
                     (Store){.base = base, .origin = origin, .map = map});
}

static void collect_let(Collector *collector, Node *variable, Node *value) {
    Context *cx = collector->cx;
    bool local = collector->loops.count > 0;
    if (is_tensor(value)) {
        /* In a loop, only what it carries is updated in DRAM. */
        value = collect_tensor(collector, variable->text, value);
    } else {
        value = resolve(collector, value);
        if (!local && ir_contains(cx, value, OP_REDUCE)) {
            Node *tensor = store_scalar(collector, variable->text, value);
            value = IR(cx, OP_AT, tensor, ir_index(cx, 0));
        }
    }
    map_put(cx, &collector->values, variable, value);
}

static void collect_check(Collector *collector, Node *check) {
    Context *cx = collector->cx;
    check = resolve(collector, check);
    Node *condition = check->args[0];
    if (condition->op == OP_CONSTANT && condition->value.i) return;
    Text message = {.arena = &cx->arena};
    const char *rest = check->text;
    for (size_t i = 1; i < check->count && strstr(rest, "{}"); i++) {
        text_append(&message, rest, (size_t)(strstr(rest, "{}") - rest));
        text_add(&message, ir_describe(cx, check->args[i]));
        rest = strstr(rest, "{}") + 2;
    }
    text_add(&message, rest);
    if (condition->op == OP_CONSTANT)
        diag_error(&cx->diagnostics, collector->loc, "%s", text_string(&message));
    else
        not_supported(cx, collector->loc, "a check at run time (\"%s\")", text_string(&message));
}

static void collect_parallel(Collector *collector, Node *loop) {
    Context *cx = collector->cx;
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    for (size_t i = 0; i < carries; i++) {
        Node *variable = loop->args[i]->args[0];
        Node *start = loop->args[i]->args[1];
        if (is_tensor(start)) start = collect_tensor(collector, variable->text, start);
        if (!start || !is_tensor(start) || start->op == OP_MAP) {
            not_supported(cx, loop->loc, "a parallel loop that carries '%s'", variable->text);
            return;
        }
        map_put(cx, &collector->values, variable, start);
    }

    size_t outer = collector->loops.count;
    Nodes indices = ir_indices(cx, loop);
    for (size_t i = 0; i < indices.count; i++) {
        Node *range[3];
        for (size_t k = 0; k < COUNT_OF(range); k++) {
            range[k] = index_simplify(cx, resolve(collector, indices.items[i]->args[k]));
            if (range[k]->op == OP_CONSTANT) continue;
            not_supported(cx, loop->loc, "a parallel loop whose range is not fixed");
            return;
        }
        Node *index = ir_loop_variable(cx, indices.items[i]->text, range[0], range[1], range[2]);
        map_put(cx, &collector->values, indices.items[i], index);
        nodes_push(cx, &collector->loops, index);
    }

    Nodes yielded = {0};
    collect_block(collector, ir_last(loop), &yielded);
    Nodes finals = {0};
    for (size_t i = 0; i < yielded.count && !has_failed(cx); i++) {
        const char *name = loop->args[i]->args[0]->text;
        collector->loc = loop->loc;
        nodes_push(cx, &finals, collect_tensor(collector, name, yielded.items[i]));
    }
    for (size_t i = 0; i < finals.count; i++)
        map_put(cx, &collector->values, loop->args[i]->args[0], finals.items[i]);
    collector->loops.count = outer;
}

/* `results` gets the operands of the block's `yield` or `return`. */
static void collect_block(Collector *collector, Node *block, Nodes *results) {
    Context *cx = collector->cx;
    for (size_t i = 0; i < block->count && !has_failed(cx); i++) {
        Node *statement = block->args[i];
        if (statement->loc.source) cx->here = collector->loc = statement->loc;
        switch (statement->op) {
        case OP_LET: collect_let(collector, statement->args[0], statement->args[1]); break;
        case OP_CHECK: collect_check(collector, statement); break;
        case OP_PARALLEL: collect_parallel(collector, statement); break;
        case OP_YIELD:
        case OP_RETURN: *results = operands_of(cx, statement); break;
        case OP_FOR: not_supported(cx, collector->loc, "a loop that carries values"); break;
        default: not_supported(cx, collector->loc, "'%s'", op_info(statement->op)->spelling); break;
        }
    }
}

bool collect_stores(Context *cx, Node *function, Stores *stores) {
    Collector collector = {.cx = cx, .stores = stores, .loc = function->loc};
    Nodes returned = {0};
    collect_block(&collector, ir_last(function), &returned);
    for (size_t i = 0; i < returned.count && !has_failed(cx); i++) {
        Node *value = returned.items[i];
        if (is_tensor(value)) {
            value = collect_tensor(&collector, "result", value);
        } else {
            value = resolve(&collector, value);
            bool is_stored = value->op == OP_AT && value->count == 2 &&
                             is_integer_constant(size_of(value->args[0], 0), 1);
            value = is_stored ? value->args[0] : store_scalar(&collector, "result", value);
        }
        nodes_push(cx, &stores->outputs, value);
    }
    return !has_failed(cx);
}

Store copying_store(Context *cx, Node *target, Node *source) {
    Store store = {.target = target, .loc = cx->here};
    Nodes inner = {0};
    Nodes subscripts = {0};
    size_t rank = rank_of(source);
    for (size_t axis = 0; axis < rank; axis++) {
        const char *name = axis + 1 == rank ? "column" : axis + 2 == rank ? "row" : "matrix";
        Node *zero = ir_index(cx, 0);
        Node *step = ir_index(cx, axis + 2 >= rank ? TILE_SIDE : 1);
        Node *loop = ir_loop_variable(cx, name, zero, size_of(source, axis), step);
        Node *index = ir_index_variable(cx, name, ir_span_length(cx, loop));
        nodes_push(cx, &store.loops, loop);
        nodes_push(cx, &inner, index);
        nodes_push(cx, &subscripts, index_add(cx, loop, index));
    }
    store.origin = ir_origin(cx, store.loops.items, rank);
    store.map = ir_map(cx, inner.items, rank, ir_at(cx, source, subscripts.items));
    return store;
}

bool span_of_axis(Context *cx, Node *origin, Node *extent, Span *span) {
    Nodes variables = ir_free_variables(cx, origin);
    if (origin->op == OP_CONSTANT && extent->op == OP_CONSTANT) {
        *span = (Span){origin->value.i, origin->value.i + extent->value.i, true};
        return true;
    }
    if (variables.count != 1 || !is_loop_variable(variables.items[0])) return false;
    Node *loop = variables.items[0];
    Node *shift = index_sub(cx, origin, loop);
    if (shift->op != OP_CONSTANT) return false;

    int64_t first = range_first(loop)->value.i;
    int64_t end = range_end(loop)->value.i;
    int64_t step = range_step(loop)->value.i;
    bool follows_loop = extent == index_simplify(cx, ir_span_length(cx, loop)) ||
                        (is_integer_constant(extent, step) && (end - first) % step == 0) ||
                        (is_integer_constant(extent, end - first) && end - first <= step);
    *span = (Span){first + shift->value.i, end + shift->value.i,
                   step % TILE_SIDE == 0 || end - first <= step};
    return follows_loop;
}
