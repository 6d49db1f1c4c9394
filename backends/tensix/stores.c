#include "backends/tensix/stores.h"

#include "backends/tensix/passes.h"
#include "compiler/ir/sx.h"
#include "compiler/passes/loops.h"

#include <string.h>

enum { MOST_UNROLLED = 16 }; /* iterations, of all loops together */

typedef struct {
    Context *cx;
    Stores *stores;
    NodeMap values;    /* of variables: a scalar expression, a stored tensor, or a tile's map */
    NodeMap undefined; /* tensors that are `empty` */
    NodeMap yielded;   /* in a parallel loop, the values on the way to what it yields */
    Nodes loops;       /* the parallel indices around this statement */
    Loc loc;
    int64_t unrolled;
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
    if (base->op == OP_MAP || (local && !map_count(&collector->yielded, value)))
        return overlay(cx, as_map(cx, base), origin, map);
    return add_store(collector, name, base->type,
                     (Store){.base = base, .origin = origin, .map = map});
}

static Node *collect_value(Collector *collector, const char *name, Node *value) {
    Context *cx = collector->cx;
    if (is_tensor(value)) return collect_tensor(collector, name, value);
    value = resolve(collector, value);
    if (collector->loops.count > 0 || !ir_contains(cx, value, OP_REDUCE)) return value;
    Node *tensor = store_scalar(collector, name, value);
    return IR(cx, OP_AT, tensor, ir_index(cx, 0));
}

/* Gives the variables of lets or carries these values, all at once. */
static void define(Collector *collector, Node *const *definitions, Node *const *values,
                   size_t count) {
    Context *cx = collector->cx;
    Nodes collected = {0};
    for (size_t i = 0; i < count && !has_failed(cx); i++) {
        Node *value = collect_value(collector, ir_defined(definitions[i])->text, values[i]);
        if (value && value->depth > IR_MAX_DEPTH)
            not_supported(cx, collector->loc, "a formula this long within one tile");
        nodes_push(cx, &collected, value);
    }
    for (size_t i = 0; i < collected.count; i++)
        map_put(cx, &collector->values, ir_defined(definitions[i]), collected.items[i]);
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

/* The index with its range resolved, or null if that is not fixed. */
static Node *fixed_index(Collector *collector, const Node *index) {
    Node *range[3];
    for (size_t i = 0; i < COUNT_OF(range); i++) {
        range[i] = index_simplify(collector->cx, resolve(collector, index->args[i]));
        if (range[i]->op != OP_CONSTANT) return NULL;
    }
    return ir_loop_variable(collector->cx, index->text, range[0], range[1], range[2]);
}

static void start_carries(Collector *collector, Node *loop) {
    for (size_t i = 0; i < ir_run_length(loop, 0, OP_CARRY); i++)
        define(collector, &loop->args[i], &loop->args[i]->args[1], 1);
}

static void collect_iteration(Collector *collector, Node *loop) {
    Nodes yielded = {0};
    collect_block(collector, ir_last(loop), &yielded);
    define(collector, loop->args, yielded.items, yielded.count);
}

static void mark_value(Collector *collector, const Node *value) {
    map_add(collector->cx, &collector->yielded, value, 1);
    if (value->op == OP_UPDATE) mark_value(collector, value->args[0]);
}

/* Works backwards from the loop's yield. Any other update is of an iteration's own copy. */
static void mark_yielded(Collector *collector, const Node *loop) {
    NodeMap *yielded = &collector->yielded;
    const Node *body = ir_last(loop);
    for (size_t i = 0; i < ir_run_length(loop, 0, OP_CARRY); i++) {
        if (!map_count(yielded, ir_defined(loop->args[i]))) continue;
        mark_value(collector, loop->args[i]->args[1]);
        mark_value(collector, ir_last(body)->args[i]);
    }
    for (size_t i = body->count; i--;) {
        const Node *statement = body->args[i];
        if (statement->op == OP_FOR || statement->op == OP_PARALLEL)
            mark_yielded(collector, statement);
        else if (statement->op == OP_LET && map_count(yielded, statement->args[0]))
            mark_value(collector, statement->args[1]);
    }
}

static void collect_parallel(Collector *collector, Node *loop) {
    Context *cx = collector->cx;
    start_carries(collector, loop);
    for (size_t i = 0; i < ir_run_length(loop, 0, OP_CARRY) && !has_failed(cx); i++) {
        const Node *variable = ir_defined(loop->args[i]);
        const Node *start = map_get(&collector->values, variable);
        if (!is_tensor(start) || start->op == OP_MAP)
            not_supported(cx, loop->loc, "a parallel loop that carries '%s'", variable->text);
        if (collector->loops.count == 0) mark_value(collector, variable);
        if (!map_count(&collector->yielded, variable))
            not_supported(cx, loop->loc, "a parallel loop over an iteration's own tensor");
    }
    if (collector->loops.count == 0) mark_yielded(collector, loop);
    size_t outer = collector->loops.count;
    Nodes indices = ir_indices(cx, loop);
    for (size_t i = 0; i < indices.count; i++) {
        Node *index = fixed_index(collector, indices.items[i]);
        if (!index) not_supported(cx, loop->loc, "a parallel loop whose range is not fixed");
        map_put(cx, &collector->values, indices.items[i], index);
        nodes_push(cx, &collector->loops, index);
    }
    collect_iteration(collector, loop);
    collector->loops.count = outer;
}

/* A loop with several accumulators is that many sums. Any other, if it is short, is unrolled. */
static void collect_for(Collector *collector, Node *loop) {
    Context *cx = collector->cx;
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    Nodes sums = {0};
    for (size_t i = 0; i < carries; i++) {
        Node *slice = loop_carrying_only(cx, loop, i);
        Node *sum = slice ? loop_as_reduction(cx, slice) : NULL;
        if (sum) nodes_push(cx, &sums, sum);
    }
    if (carries > 0 && sums.count == carries) {
        define(collector, loop->args, sums.items, carries);
        return;
    }

    Node *variable = ir_defined(loop->args[carries]);
    Node *index = fixed_index(collector, variable);
    int64_t trips = index ? index_trip_count(cx, index)->value.i : 0;
    if (!index || trips > MOST_UNROLLED - collector->unrolled) {
        not_supported(cx, loop->loc, "a loop that carries values, unless it is short and fixed,");
        return;
    }
    collector->unrolled += trips > 0 ? trips : 0;
    start_carries(collector, loop);
    for (int64_t trip = 0; trip < trips && !has_failed(cx); trip++) {
        Node *value = index_add(cx, range_first(index), index_scale(cx, range_step(index), trip));
        map_put(cx, &collector->values, variable, value);
        collect_iteration(collector, loop);
    }
}

/* `results` gets the operands of the block's `yield` or `return`. */
static void collect_block(Collector *collector, Node *block, Nodes *results) {
    Context *cx = collector->cx;
    for (size_t i = 0; i < block->count && !has_failed(cx); i++) {
        Node *statement = block->args[i];
        if (statement->loc.source) cx->here = collector->loc = statement->loc;
        switch (statement->op) {
        case OP_LET: define(collector, &statement, &statement->args[1], 1); break;
        case OP_CHECK: collect_check(collector, statement); break;
        case OP_PARALLEL: collect_parallel(collector, statement); break;
        case OP_YIELD:
        case OP_RETURN: *results = operands_of(cx, statement); break;
        case OP_FOR: collect_for(collector, statement); break;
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
