/* place.c: give every tensor a place in DRAM, and every loop nest a launch on some cores.
 *   before: (parallel (carry y y_start) (over m ...) (block (yield (update y (origin m) MAP))))
 *           (return y)
 *   after:  (let result (result 0 TYPE))
 *           (launch 8 (block (parallel (over m ...) (block (write result (origin m) MAP)))))
 * A value is computed where it has to end up, if that is free by then. Cores run in any order, so a
 * launch overwrites a tensor only if it reads no element of it but the one that it writes. */
#include "backends/tensix/passes.h"
#include "backends/tensix/stores.h"
#include "compiler/passes/analysis.h"

#include <inttypes.h>

typedef struct {
    Node *memory;
    Node *occupant; /* the value that it holds, or null */
    bool is_writable, is_scratch;
} Place;

typedef struct {
    Context *cx;
    const TensixMachine *machine;
    Stores stores;
    LIST(Place *) places;
    LIST(Place *) destinations; /* of the outputs */
    NodeMap place_of;           /* each value so far */
    NodeMap wish;               /* the place where a value would save a copy */
    NodeMap last_use;           /* one more than the number of the store; past them for an output */
    Nodes declarations, launches;
    double dram_bytes;
} Placer;

static Place *add_place(Placer *placer, Node *memory, Loc loc) {
    Context *cx = placer->cx;
    Element element = element_of(memory);
    if (element != TYPE_BOOL && (!element_is_float(element) || element == TYPE_F64))
        not_supported(cx, loc, "a tensor or result of %s, such as '%s',", element_name(element),
                      memory->text);
    double bytes = (double)tile_bytes(element);
    for (size_t axis = 0, rank = rank_of(memory); axis < rank; axis++) {
        const Node *size = size_of(memory, axis);
        if (size->op != OP_CONSTANT)
            not_supported(cx, loc, "a size that is not fixed, as in '%s',", memory->text);
        else if (size->value.i < 0 || size->value.i > INT32_MAX - TILE_SIDE)
            not_supported(cx, loc, "a size of %" PRId64, size->value.i);
        else
            bytes *= (double)(axis + 2 >= rank ? tiles_along(size->value.i) : size->value.i);
    }
    const Chip *chip = placer->machine->chip;
    placer->dram_bytes += bytes;
    if (placer->dram_bytes > (double)chip->dram_bytes && !has_failed(cx))
        diag_error(&cx->diagnostics, loc,
                   "with '%s', the tensors take %.1f GiB in whole tiles, but %s has %" PRId64
                   " GiB of DRAM",
                   memory->text, placer->dram_bytes / 0x1p30, chip->name, chip->dram_bytes >> 30);

    Place *place = arena_alloc(&cx->arena, sizeof *place);
    *place = (Place){.memory = memory, .is_writable = true};
    LIST_PUSH(&cx->arena, &placer->places, place);
    return place;
}

static Place *add_scratch(Placer *placer, const Node *value) {
    Context *cx = placer->cx;
    Node *memory = ir_let(cx, &placer->declarations, value->text, IR(cx, OP_ALLOCATE, value->type));
    Place *place = add_place(placer, memory, cx->here);
    place->is_scratch = true;
    return place;
}

static void occupy(Placer *placer, Place *place, Node *value) {
    place->occupant = value;
    map_put(placer->cx, &placer->place_of, value, place);
}

static void place_signature(Placer *placer, Node *function) {
    Context *cx = placer->cx;
    FunctionParts parts = function_parts(cx, function);
    LIST(Place *) refs = {0};
    for (size_t i = 0; i < parts.parameters.count; i++) {
        Node *parameter = parts.parameters.items[i];
        Node *variable = ir_defined(parameter);
        if (!is_tensor(variable)) continue;
        Place *place = add_place(placer, variable, parameter->loc);
        occupy(placer, place, variable);
        place->is_writable = parameter->op == OP_REF;
        if (place->is_writable) LIST_PUSH(&cx->arena, &refs, place);
    }
    tl_signature signature = function_signature(cx, function);
    for (size_t i = 0; i < parts.outputs.count; i++) {
        const Node *value = placer->stores.outputs.items[i];
        const char *name = signature.parameters[parts.parameters.count + i].name;
        Node *result = IR_INTEGER(cx, OP_RESULT, (int64_t)i, value->type);
        Node *memory = ir_let(cx, &placer->declarations, name, result);
        LIST_PUSH(&cx->arena, &placer->destinations, add_place(placer, memory, value->loc));
    }
    for (size_t i = 0; i < refs.count; i++)
        LIST_PUSH(&cx->arena, &placer->destinations, refs.items[i]);
}

static bool covers_target(Context *cx, const Store *store) {
    NodeMap loops_used = {0};
    for (size_t axis = 0; axis < store->origin->count; axis++) {
        Node *origin = store->origin->args[axis];
        Span span;
        if (!span_of_axis(cx, origin, size_of(store->map, axis), &span) || span.first != 0 ||
            !is_integer_constant(size_of(store->target, axis), span.end))
            return false;
        /* One index on two axes walks a diagonal. */
        if (origin->op != OP_CONSTANT &&
            map_add(cx, &loops_used, ir_free_variables(cx, origin).items[0], 1) > 1)
            return false;
    }
    return true;
}

/* Saturates at INT32_MAX. */
static int64_t iterations_of(Context *cx, const Store *store) {
    double count = 1;
    for (size_t i = 0; i < store->loops.count; i++) {
        int64_t trips = index_trip_count(cx, store->loops.items[i])->value.i;
        count *= trips > 0 ? (double)trips : 0;
    }
    for (size_t axis = 0; axis < rank_of(store->map); axis++)
        if (is_integer_constant(size_of(store->map, axis), 0)) return 0;
    return count < INT32_MAX ? (int64_t)count : INT32_MAX;
}

static void note_use(Placer *placer, const Node *value, size_t time) {
    if (!map_count(&placer->last_use, value))
        map_add(placer->cx, &placer->last_use, value, (int64_t)time + 1);
}

/* Works backwards, so that a store whose value nothing uses keeps nothing else alive. */
static void trace_uses(Placer *placer) {
    Context *cx = placer->cx;
    const Stores *stores = &placer->stores;
    for (size_t i = 0; i < stores->outputs.count; i++) {
        note_use(placer, stores->outputs.items[i], stores->list.count);
        map_put(cx, &placer->wish, stores->outputs.items[i], placer->destinations.items[i]);
    }
    for (size_t time = stores->list.count; time--;) {
        Store *store = &stores->list.items[time];
        if (!map_count(&placer->last_use, store->target)) continue;
        if (iterations_of(cx, store) > 0 && covers_target(cx, store)) store->base = NULL;
        Nodes used = ir_free_variables(cx, store->map);
        if (store->base) nodes_push(cx, &used, store->base);
        Place *wish = map_get(&placer->wish, store->target);
        for (size_t i = used.count; i--;) {
            Node *value = used.items[i];
            bool dies = !map_count(&placer->last_use, value);
            note_use(placer, value, time);
            if (!wish || !dies || value->type != store->target->type ||
                !reads_only_in_place(cx, value, store->origin, store->map))
                continue;
            map_put(cx, &placer->wish, value, wish);
            wish = NULL;
        }
    }
}

static bool is_free_for(Placer *placer, const Place *place, size_t time) {
    const Store *store = &placer->stores.list.items[time];
    if (!place || !place->is_writable || place->memory->type != store->target->type) return false;
    return !place->occupant ||
           (map_count(&placer->last_use, place->occupant) <= (int64_t)time + 1 &&
            reads_only_in_place(placer->cx, place->occupant, store->origin, store->map));
}

static Place *choose_place(Placer *placer, size_t time) {
    const Store *store = &placer->stores.list.items[time];
    Place *own = store->base ? map_get(&placer->place_of, store->base) : NULL;
    if (is_free_for(placer, own, time)) return own;
    /* Filling a place with the base would destroy what the map reads from it. */
    for (size_t i = 0; i <= placer->places.count; i++) {
        Place *place = i ? placer->places.items[i - 1] : map_get(&placer->wish, store->target);
        if (!is_free_for(placer, place, time) || (i && !place->is_scratch)) continue;
        if (!store->base || !place->occupant ||
            !ir_mentions(placer->cx, store->map, place->occupant))
            return place;
    }
    return add_scratch(placer, store->target);
}

/* A tensor that was never written has no place yet. */
static Place *place_holding(Placer *placer, Node *value) {
    if (!map_get(&placer->place_of, value)) occupy(placer, add_scratch(placer, value), value);
    return map_get(&placer->place_of, value);
}

/* The store's own tensors are places by now. */
static void add_launch(Placer *placer, Store store) {
    Context *cx = placer->cx;
    int64_t iterations = iterations_of(cx, &store);
    if (iterations == 0) return;
    if (iterations == INT32_MAX) not_supported(cx, store.loc, "a loop of 2^31 iterations");
    cx->here = store.loc;
    Nodes body = {0};
    nodes_push(cx, &body, IR(cx, OP_WRITE, store.target, store.origin, store.map));
    if (store.loops.count > 0) {
        Nodes loop = {0};
        for (size_t i = 0; i < store.loops.count; i++)
            nodes_push(cx, &loop, IR(cx, OP_OVER, store.loops.items[i]));
        nodes_push(cx, &loop, ir_block(cx, body));
        body.items[0] = ir_list(cx, OP_PARALLEL, loop);
    }
    int64_t cores = (int64_t)placer->machine->width * placer->machine->height;
    if (iterations < cores) cores = iterations;
    nodes_push(cx, &placer->launches, IR_INTEGER(cx, OP_LAUNCH, cores, ir_block(cx, body)));
}

static void copy(Placer *placer, const Place *to, const Place *from) {
    if (to != from && !has_failed(placer->cx))
        add_launch(placer, copying_store(placer->cx, to->memory, from->memory));
}

static void place_store(Placer *placer, size_t time) {
    Context *cx = placer->cx;
    Store store = placer->stores.list.items[time];
    cx->here = store.loc;
    Nodes used = ir_free_variables(cx, store.map);
    Nodes memories = {0};
    for (size_t i = 0; i < used.count; i++) {
        Node *value = used.items[i];
        nodes_push(cx, &memories, is_tensor(value) ? place_holding(placer, value)->memory : value);
    }
    Place *place = choose_place(placer, time);
    if (store.base) copy(placer, place, place_holding(placer, store.base));
    occupy(placer, place, store.target);
    store.target = place->memory;
    store.map = ir_substitute(cx, store.map, used.items, memories.items, used.count);
    add_launch(placer, store);
}

/* Outputs may sit in one another's places, as after a swap of two refs. */
static void deliver_outputs(Placer *placer) {
    Nodes outputs = placer->stores.outputs;
    Place **destinations = placer->destinations.items;
    for (size_t i = 0; i < outputs.count; i++) {
        Place *place = map_get(&placer->place_of, outputs.items[i]);
        if (!place || place == destinations[i]) continue;
        for (size_t later = i + 1; later < outputs.count; later++) {
            if (map_get(&placer->place_of, outputs.items[later]) != destinations[i]) continue;
            Place *refuge = add_scratch(placer, outputs.items[later]);
            copy(placer, refuge, destinations[i]);
            occupy(placer, refuge, outputs.items[later]);
        }
        copy(placer, destinations[i], place);
    }
}

Node *copying_kernel(Context *cx, const TensixMachine *machine, Node *to, Node *from) {
    (void)machine;
    (void)to;
    return not_supported(cx, cx->here, "a copy of '%s' for a kernel", from->text);
}

Node *tensix_place(Context *cx, Node *function, const void *machine) {
    if (ir_contains(cx, function, OP_KERNEL_CALL)) return tensix_store(cx, function, machine);
    Placer placer = {.cx = cx, .machine = machine};
    if (!collect_stores(cx, function, &placer.stores)) return NULL;
    cx->here = function->loc;
    Head chip = {.op = OP_CHIP, .text = machine_options(cx, machine)};
    nodes_push(cx, &placer.declarations, ir_make(cx, chip, NULL, 0));
    place_signature(&placer, function);
    if (has_failed(cx)) return NULL;

    trace_uses(&placer);
    for (size_t time = 0; time < placer.stores.list.count && !has_failed(cx); time++)
        if (map_count(&placer.last_use, placer.stores.list.items[time].target))
            place_store(&placer, time);
    cx->here = function->loc;
    deliver_outputs(&placer);
    if (has_failed(cx)) return NULL;
    nodes_append(cx, &placer.declarations, placer.launches.items, placer.launches.count);
    return ir_with_body(cx, function, ir_block(cx, placer.declarations));
}
