/* store.c: give every tensor a place in DRAM.
 *   before: (let y (empty T)) (kernel "f" (carry y.1 y) ... (write y.1 ...)) (return y.1)
 *   after:  (let result (result 0 T)) (kernel "f" ... (write result ...))
 * A value is computed where it has to end up, if that is free by then. A kernel changes a tensor in
 * place unless its old value is still needed, and a copy then runs first. */
#include "backends/tensix/reads.h"
#include "compiler/ir/kernel.h"

#include <inttypes.h>
#include <string.h>

/* Up to so many tensors, and one part in so many of DRAM, room is not worth saving. */
enum { FEW_PLACES = 64, SPARE_DRAM_PART = 64 };

typedef struct {
    Node *memory;
    Node *occupant; /* the value that it holds, or null */
    bool is_writable, is_scratch;
} Place;

typedef struct {
    Context *cx;
    const TensixMachine *machine;
    Nodes kernels, outputs;
    LIST(Place *) places;
    LIST(Place *) destinations; /* of the outputs */
    NodeMap place_of;           /* each value so far; an `empty` has none */
    NodeMap wish;               /* the place where a value would save a copy */
    NodeMap last_use;           /* one more than the kernel's number; past them for an output */
    Nodes declarations, launches;
    Nodes scalars, checks; /* parameters, and the latest kernel's checks of them alone */
    double dram_bytes;
} Storer;

static Place *add_place(Storer *s, Node *memory, Loc loc) {
    Context *cx = s->cx;
    double bytes = (double)tile_bytes(element_of(memory));
    for (size_t axis = 0, rank = rank_of(memory); axis < rank; axis++) {
        const Node *size = size_of(memory, axis);
        if (size->op != OP_CONSTANT)
            cannot(cx, loc, "size '%s' at run time: DRAM is laid out when compiling", memory->text);
        else if (size->value.i < 0 || size->value.i > INT32_MAX - TILE_SIDE)
            cannot(cx, loc, "hold an axis of %" PRId64 ": addresses have 32 bits", size->value.i);
        else
            bytes *= (double)(axis + 2 >= rank ? tiles_along(size->value.i) : size->value.i);
    }
    const Chip *chip = s->machine->chip;
    s->dram_bytes += bytes;
    if (s->dram_bytes > (double)chip->dram_bytes && !has_failed(cx))
        diag_error(&cx->diagnostics, loc,
                   "with '%s', the tensors take %.1f GiB in whole tiles, but %s has %" PRId64
                   " GiB of DRAM",
                   memory->text, s->dram_bytes / 0x1p30, chip->name, chip->dram_bytes >> 30);

    Place *place = arena_alloc(&cx->arena, sizeof *place);
    *place = (Place){.memory = memory, .is_writable = true};
    LIST_PUSH(&cx->arena, &s->places, place);
    return place;
}

static Place *add_scratch(Storer *s, const Node *value) {
    Context *cx = s->cx;
    Node *memory = ir_let(cx, &s->declarations, value->text, IR(cx, OP_ALLOCATE, value->type));
    Place *place = add_place(s, memory, cx->here);
    place->is_scratch = true;
    return place;
}

static void occupy(Storer *s, Place *place, Node *value) {
    place->occupant = value;
    map_put(s->cx, &s->place_of, value, place);
}

static void place_signature(Storer *s, Node *function) {
    Context *cx = s->cx;
    FunctionParts parts = function_parts(cx, function);
    LIST(Place *) refs = {0};
    for (size_t i = 0; i < parts.parameters.count; i++) {
        Node *parameter = parts.parameters.items[i];
        Node *variable = ir_defined(parameter);
        if (!is_tensor(variable)) {
            nodes_push(cx, &s->scalars, variable);
            continue;
        }
        if (!rank_of(variable))
            cannot(cx, parameter->loc, "change the scalar '%s': pass a tensor of one element",
                   variable->text);
        Place *place = add_place(s, variable, parameter->loc);
        occupy(s, place, variable);
        place->is_writable = parameter->op == OP_REF;
        if (place->is_writable) LIST_PUSH(&cx->arena, &refs, place);
    }
    tl_signature signature = function_signature(cx, function);
    for (size_t i = 0; i < parts.outputs.count; i++) {
        const Node *value = s->outputs.items[i];
        const char *name = signature.parameters[parts.parameters.count + i].name;
        Node *result = IR_INTEGER(cx, OP_RESULT, (int64_t)i, value->type);
        Node *memory = ir_let(cx, &s->declarations, name, result);
        LIST_PUSH(&cx->arena, &s->destinations, add_place(s, memory, value->loc));
    }
    for (size_t i = 0; i < refs.count; i++) LIST_PUSH(&cx->arena, &s->destinations, refs.items[i]);
}

static void note_use(Storer *s, const Node *value, size_t time) {
    if (!map_count(&s->last_use, value)) map_add(s->cx, &s->last_use, value, (int64_t)time + 1);
}

static void trace_uses(Storer *s) {
    Context *cx = s->cx;
    for (size_t i = 0; i < s->outputs.count; i++) {
        note_use(s, s->outputs.items[i], s->kernels.count);
        map_put(cx, &s->wish, s->outputs.items[i], s->destinations.items[i]);
    }
    for (size_t time = s->kernels.count; time--;) {
        Node *kernel = s->kernels.items[time];
        for (size_t i = 0; kernel->args[i]->op == OP_CARRY; i++) {
            Node *first = kernel->args[i]->args[1];
            note_use(s, kernel->args[i]->args[0], time);
            if (!map_count(&s->last_use, first))
                map_put(cx, &s->wish, first, map_get(&s->wish, kernel->args[i]->args[0]));
        }
        Nodes used = ir_free_variables(cx, kernel);
        for (size_t i = 0; i < used.count; i++) note_use(s, used.items[i], time);
    }
}

static void copy(Storer *s, const Place *to, const Place *from) {
    if (to == from || has_failed(s->cx)) return;
    Node *kernel = copying_kernel(s->cx, s->machine, to->memory, from->memory, s->checks);
    if (kernel) nodes_push(s->cx, &s->launches, kernel);
}

static bool is_free_for(const Storer *s, const Place *place, const Node *value, size_t time) {
    return place && place->is_writable && place->memory->type == value->type &&
           (!place->occupant || map_count(&s->last_use, place->occupant) <= (int64_t)time);
}

static Place *free_place(Storer *s, const Node *value, size_t time) {
    Place *wish = map_get(&s->wish, value);
    if (is_free_for(s, wish, value, time)) return wish;
    /* Kernels and profiles call a place by its first value's name, so few others may have it. */
    bool is_crowded = s->places.count >= FEW_PLACES ||
                      s->dram_bytes > (double)s->machine->chip->dram_bytes / SPARE_DRAM_PART;
    for (size_t i = 0; i < s->places.count; i++) {
        Place *place = s->places.items[i];
        if (place->is_scratch && is_free_for(s, place, value, time) &&
            (is_crowded || !strcmp(place->memory->text, value->text)))
            return place;
    }
    return add_scratch(s, value);
}

static Node *place_carry(Storer *s, size_t time, size_t position) {
    Node *kernel = s->kernels.items[time];
    Node *value = kernel->args[position]->args[0];
    Node *first = kernel->args[position]->args[1];
    Place *own = map_get(&s->place_of, first);
    bool is_needed = map_count(&s->last_use, first) > (int64_t)time + 1;
    for (size_t i = position + 1; i < kernel->count; i++)
        is_needed |= ir_mentions(s->cx, kernel->args[i], first);
    Place *place = own && own->is_writable && !is_needed ? own : free_place(s, value, time);
    if (own) copy(s, place, own);
    occupy(s, place, value);
    return place->memory;
}

static void note_checks(Storer *s, const Node *block) {
    Context *cx = s->cx;
    s->checks = (Nodes){0};
    for (size_t i = 0; i < block->count; i++) {
        Node *check = block->args[i];
        if (check->op == OP_CHECK &&
            used_among(cx, check, s->scalars).count == ir_free_variables(cx, check).count)
            nodes_push(cx, &s->checks, check);
    }
}

static void place_kernel(Storer *s, size_t time) {
    Context *cx = s->cx;
    Node *kernel = s->kernels.items[time];
    cx->here = kernel->loc;
    note_checks(s, ir_last(kernel));
    Nodes values = kernel_inputs(cx, kernel);
    Nodes memories = {0};
    for (size_t i = 0; i < values.count; i++) {
        Node *value = values.items[i];
        if (!map_get(&s->place_of, value)) occupy(s, add_scratch(s, value), value);
        nodes_push(cx, &memories, ((Place *)map_get(&s->place_of, value))->memory);
    }
    size_t carries = ir_run_length(kernel, 0, OP_CARRY);
    for (size_t i = 0; i < carries; i++) {
        nodes_push(cx, &values, kernel->args[i]->args[0]);
        nodes_push(cx, &memories, place_carry(s, time, i));
    }
    Head head = {.op = OP_KERNEL_CALL, .text = kernel->text};
    kernel = ir_make(cx, head, kernel->args + carries, kernel->count - carries);
    nodes_push(cx, &s->launches,
               ir_substitute(cx, kernel, values.items, memories.items, values.count));
}

/* Outputs may sit in one another's places, as after a swap of two refs. */
static void deliver_outputs(Storer *s) {
    Nodes outputs = s->outputs;
    Place **destinations = s->destinations.items;
    for (size_t i = 0; i < outputs.count; i++) {
        Place *place = map_get(&s->place_of, outputs.items[i]);
        if (!place || place == destinations[i]) continue;
        for (size_t later = i + 1; later < outputs.count; later++) {
            if (map_get(&s->place_of, outputs.items[later]) != destinations[i]) continue;
            Place *refuge = add_scratch(s, outputs.items[later]);
            copy(s, refuge, destinations[i]);
            occupy(s, refuge, outputs.items[later]);
        }
        copy(s, destinations[i], place);
    }
}

/* A scalar result is the element of a tensor that has no other. */
static Node *stored_output(Context *cx, Node *value) {
    if (value->op == OP_AT && is_integer_constant(index_element_count(cx, value->args[0]), 1))
        return value->args[0];
    return is_tensor(value) ? value : cannot(cx, cx->here, "return a scalar that is not in DRAM");
}

static void read_body(Storer *s, const Node *body) {
    Context *cx = s->cx;
    for (size_t i = 0; i < body->count; i++) {
        Node *statement = body->args[i];
        cx->here = statement->loc;
        if (statement->op == OP_KERNEL_CALL)
            nodes_push(cx, &s->kernels, statement);
        else if (statement->op == OP_RETURN)
            for (size_t k = 0; k < statement->count; k++)
                nodes_push(cx, &s->outputs, stored_output(cx, statement->args[k]));
        else if (!let_of(statement, OP_EMPTY))
            cannot(cx, statement->loc, "run this outside a kernel");
    }
}

Node *tensix_store(Context *cx, Node *function, const void *machine) {
    Storer s = {.cx = cx, .machine = machine};
    read_body(&s, ir_last(function));
    if (has_failed(cx)) return NULL;
    cx->here = function->loc;
    Head chip = {.op = OP_CHIP, .text = machine_options(cx, machine)};
    nodes_push(cx, &s.declarations, ir_make(cx, chip, NULL, 0));
    place_signature(&s, function);
    if (has_failed(cx)) return NULL;

    trace_uses(&s);
    for (size_t time = 0; time < s.kernels.count && !has_failed(cx); time++) place_kernel(&s, time);
    cx->here = function->loc;
    deliver_outputs(&s);
    if (has_failed(cx)) return NULL;
    nodes_append(cx, &s.declarations, s.launches.items, s.launches.count);
    return ir_with_body(cx, function, ir_block(cx, s.declarations));
}
