/* strand.c: a thread's statements, one at a time, with no use of the C stack between them. */
#include "compiler/ir/grid.h"
#include "runtime/format.h"
#include "runtime/host.h"

#include <inttypes.h>
#include <stdlib.h>

static Activation *innermost(const Strand *s) { return &s->stack.items[s->stack.count - 1]; }

void strand_enter(Strand *s, Node *owner, Node *block) {
    Arena *arena = s->grid ? &s->grid->arena : &s->m->cx->arena;
    LIST_PUSH(arena, &s->stack, (Activation){.owner = owner, .block = block, .end = 1});
}

/* Sets variables at once: no value sees another's new one. */
static void assign(Strand *s, Node *const *definitions, Node *const *values, size_t count) {
    if (!count) return;
    Machine *m = s->m;
    Node *value = values[0];
    bool is_found = is_computed(s, value);
    if (s->grid) note_reads(s, value);
    if (!is_found) note_cause(s, definitions[0]->args[0], value);
    Array *array = is_found && is_tensor(value) ? evaluate_array(m, value) : NULL;
    Scalar scalar = is_found && !is_tensor(value) ? evaluate(m, value, 0) : (Scalar){0};
    assign(s, definitions + 1, values + 1, count - 1);
    const Node *variable = definitions[0]->args[0];
    Slot *slot = &m->slots[variable->id];
    array_release(slot->array);
    slot->array = array;
    slot->scalar = scalar;
    if (s->rehearsal) s->rehearsal->is_unknown[variable->id] = !is_found;
    m->epoch++;
}

void strand_abandon(Strand *s) {
    for (; s->stack.count; s->stack.count--) machine_forget_block(s->m, innermost(s)->block);
}

static uint64_t trip_count(Machine *m, const Node *index) {
    int64_t first = evaluate_index(m, range_first(index));
    int64_t end = evaluate_index(m, range_end(index));
    int64_t step = evaluate_index(m, range_step(index));
    if (step < 1) machine_fail(m, "a loop cannot step by %" PRId64, step);
    if (step < 1 || end <= first) return 0;
    return ((uint64_t)end - (uint64_t)first - 1) / (uint64_t)step + 1;
}

static void set_indices(Machine *m, const Node *loop, uint64_t turn) {
    size_t outermost = ir_run_length(loop, 0, OP_CARRY);
    for (size_t i = loop->count - 1; i-- > outermost;) {
        const Node *index = loop->args[i]->args[0];
        uint64_t trips = i == outermost ? 0 : trip_count(m, index);
        uint64_t own = trips ? turn % trips : turn;
        turn = trips ? turn / trips : 0;
        uint64_t offset = own * (uint64_t)evaluate_index(m, range_step(index));
        m->slots[index->id].scalar.i =
            (int64_t)((uint64_t)evaluate_index(m, range_first(index)) + offset);
    }
    m->epoch++;
}

static void begin_loop(Strand *s, Node *loop) {
    uint64_t first = 0;
    uint64_t end = 1;
    for (size_t i = ir_run_length(loop, 0, OP_CARRY); i + 1 < loop->count; i++) {
        if (!is_known(s, loop->args[i])) {
            skip_unknown(s, loop, loop->args[i]);
            return;
        }
        if (__builtin_mul_overflow(end, trip_count(s->m, loop->args[i]->args[0]), &end))
            machine_fail(s->m, "this loop has too many iterations to count");
    }
    if (loop->op == OP_PARALLEL && s->grid) {
        uint64_t cores = (uint64_t)(s->grid->width * s->grid->height);
        uint64_t core = (uint64_t)s->core;
        uint64_t spare = end % cores;
        first = core * (end / cores) + (core < spare ? core : spare);
        end = first + end / cores + (core < spare);
    }
    if (first == end || s->m->failed) return;
    strand_enter(s, loop, ir_last(loop));
    innermost(s)->turn = first;
    innermost(s)->end = end;
    set_indices(s->m, loop, first);
}

static void begin_branch(Strand *s, Node *branch) {
    Node *condition = if_condition(branch);
    if (s->grid) note_reads(s, condition);
    if (is_known(s, condition))
        strand_enter(s, branch, if_side(branch, evaluate(s->m, condition, 0).i));
    else
        skip_unknown(s, branch, condition);
}

static void end_block(Strand *s) {
    Activation *open = innermost(s);
    machine_forget_block(s->m, open->block);
    open->next = 0;
    if (++open->turn < open->end && !open->is_stopping)
        set_indices(s->m, open->owner, open->turn);
    else
        s->stack.count--;
}

static void run_stop(Strand *s, Node *condition) {
    Activation *open = innermost(s);
    if (is_known(s, condition)) {
        open->is_stopping |= evaluate(s->m, condition, 0).i;
        return;
    }
    machine_forget_block(s->m, open->block);
    s->stack.count--;
    skip_unknown(s, open->owner, condition);
}

static bool find_origin(Strand *s, const Node *write, const Shape *region, int64_t *origin) {
    Shape whole = evaluate_shape(s->m, write->args[0]);
    for (size_t axis = 0; axis < whole.rank && shape_bytes(region, TYPE_BOOL); axis++) {
        origin[axis] = write->op == OP_WRITE ? evaluate_index(s->m, write->args[1]->args[axis]) : 0;
        if (origin[axis] < 0 || origin[axis] > whole.sizes[axis] - region->sizes[axis])
            machine_fail(s->m,
                         "a copy of %" PRId64 " from %" PRId64
                         " is out of range for '%s', whose size there is %" PRId64,
                         region->sizes[axis], origin[axis], write->args[0]->text,
                         whole.sizes[axis]);
    }
    return !s->m->failed;
}

/* A `write` or a `fill`. The map may read one element of its target, so a fill starts afresh. */
static void run_copy(Strand *s, const Node *copy) {
    Machine *m = s->m;
    const Node *target = copy->args[0];
    Node *map = ir_last(copy);
    Slot *slot = &m->slots[target->id];
    int64_t origin[TL_MAX_RANK] = {0};
    note_reads(s, map);
    if (copy->op == OP_FILL && !slot->array) return;
    bool is_placed = is_known(s, map->type) && (copy->op == OP_FILL || is_known(s, copy->args[1]));
    Shape region = is_placed ? evaluate_shape(m, map) : (Shape){0};
    if (is_placed && !find_origin(s, copy, &region, origin)) return;
    if (is_placed) note_write(s, target, origin, &region);
    if (!slot->array || !is_placed || !is_computed(s, map)) {
        set_unknown(s, target);
        return;
    }
    Array *array =
        copy->op == OP_WRITE
            ? array_retain(slot->array)
            : machine_allocated(m, array_zeros(&m->heap, element_of(target), &slot->array->shape));
    if (array) evaluate_map_into(m, map, array, origin);
    array_release(slot->array);
    slot->array = array;
}

static void run_print(Strand *s, const Node *print) {
    Machine *m = s->m;
    Arena arena = {0};
    Text line = {.arena = &arena};
    for (size_t i = 0; i < print->count; i++) {
        Element element = element_of(print->args[i]);
        uint64_t stored = 0;
        scalar_store(element, &stored, 0, evaluate(m, print->args[i], 0));
        char *text =
            element == TYPE_STRING
                ? NULL
                : tl_format(&(tl_tensor){.data = &stored, .dtype = element_dtype(element)});
        if (!text && element != TYPE_STRING) machine_fail(m, "out of memory");
        if (!m->failed)
            text_format(&line, "%s%s", i ? " " : "",
                        text ? text : scalar_text(print->args[i]->value));
        free(text);
    }
    if (!m->failed) tl_print(text_string(&line));
    if (tl_host_take_failure()) machine_fail(m, "%s", tl_last_error());
    arena_free(&arena);
}

static void run_let(Strand *s, Node *let) {
    Op op = let->args[1]->op;
    if (op == OP_QUEUE || op == OP_SEMAPHORE)
        declare_channel(s, let);
    else if (takes_block(let))
        begin_exchange(s, let);
    else
        assign(s, &let, &let->args[1], 1);
}

static void run_statement(Strand *s, Node *node) {
    size_t carried = ir_run_length(node, 0, OP_CARRY);
    for (size_t i = 0; i < carried; i++) assign(s, &node->args[i], &node->args[i]->args[1], 1);
    switch (node->op) {
    case OP_LET: run_let(s, node); break;
    case OP_CHECK:
        if (is_known(s, node)) machine_check(s->m, node);
        break;
    case OP_FOR:
    case OP_PARALLEL:
        if (!skip_if_idle(s, node)) begin_loop(s, node);
        break;
    case OP_IF: begin_branch(s, node); break;
    case OP_STOP: run_stop(s, node->args[0]); break;
    case OP_YIELD: assign(s, innermost(s)->owner->args, node->args, node->count); break;
    case OP_KERNEL_CALL: run_kernel(s->m, s->rehearsal, node); break;
    case OP_THREAD:
        if (node == s->thread) strand_enter(s, node, ir_last(node));
        break;
    case OP_FILL:
    case OP_WRITE: run_copy(s, node); break;
    case OP_PRINT:
        if (!s->rehearsal) run_print(s, node);
        break;
    case OP_CALL_HOST: /* only a rehearsal comes here */
        for (size_t i = 0; i < carried; i++) set_unknown(s, node->args[i]->args[0]);
        break;
    case OP_HINT:
    case OP_RETURN: break;
    default: begin_exchange(s, node);
    }
}

void strand_run(Strand *s, int64_t most) {
    Machine *m = s->m;
    while (s->stack.count && !s->waiting && !m->failed && most-- > 0) {
        Activation *open = innermost(s);
        if (s->rehearsal) count_step(s);
        if (open->next == open->block->count) {
            end_block(s);
            continue;
        }
        Node *statement = open->block->args[open->next++];
        if (statement->loc.source) m->statement = statement;
        run_statement(s, statement);
    }
}
