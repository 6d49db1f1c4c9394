/* grid.c: a kernel's strands take turns, in a fixed order, until all end or none can go on. */
#include "compiler/ir/grid.h"

#include <inttypes.h>

/* A turn ends even if its strand never waits, so that one that polls memory is found out. */
enum { STEPS_PER_TURN = 10000, LONGEST_SIDE = 32 };

static void add_definitions(Context *cx, Nodes *variables, const Node *node, const Node *thread) {
    if (node->op == OP_THREAD && node != thread) return;
    if (ir_defined(node)) {
        nodes_push(cx, variables, ir_defined(node));
        return;
    }
    for (size_t i = 0; i < node->count; i++)
        if (!node->args[i]->type) add_definitions(cx, variables, node->args[i], thread);
}

static void open_strands(Grid *grid, Rehearsal *rehearsal) {
    Node *body = ir_last(grid->kernel);
    grid->strand_count = (size_t)(grid->width * grid->height * THREAD_KINDS);
    grid->strands = arena_array(&grid->arena, grid->strand_count, sizeof(Strand));
    for (ThreadKind kind = 0; kind < THREAD_KINDS; kind++) {
        Node *thread = kernel_thread(grid->kernel, kind);
        add_definitions(grid->m->cx, &grid->variables[kind], body, thread);
        for (int64_t core = 0; core < grid->width * grid->height; core++) {
            Strand *s = strand_at(grid, core, kind);
            *s = (Strand){grid->m, rehearsal, grid, thread, .core = core};
            s->saved = arena_array(&grid->arena, grid->variables[kind].count, sizeof(Saved));
            if (thread) strand_enter(s, grid->kernel, body);
        }
    }
}

/* Exchanges the strand's variables with the machine's, at the start and at the end of its turn. */
static void swap_variables(Strand *s) {
    Machine *m = s->m;
    const Grid *grid = s->grid;
    const Nodes *variables = &grid->variables[strand_kind(s)];
    for (size_t i = 0; i < variables->count; i++) {
        uint32_t id = variables->items[i]->id;
        Slot *slot = &m->slots[id];
        Saved saved = s->saved[i];
        s->saved[i] =
            (Saved){slot->scalar, slot->array, s->rehearsal && s->rehearsal->is_unknown[id]};
        slot->scalar = saved.scalar;
        slot->array = saved.array;
        if (s->rehearsal) s->rehearsal->is_unknown[id] = saved.is_unknown;
    }
    m->slots[kernel_core(grid->kernel, 0)->id].scalar.i = s->core % grid->width;
    m->slots[kernel_core(grid->kernel, 1)->id].scalar.i = s->core / grid->width;
    m->epoch++;
}

static void take_turn(Strand *s) {
    Machine *m = s->m;
    size_t first = m->cx->diagnostics.list.count;
    swap_variables(s);
    if (s->waiting) resume(s);
    strand_run(s, STEPS_PER_TURN);
    swap_variables(s);
    if (m->cx->diagnostics.list.count == first) return;
    Diagnostic *error = &m->cx->diagnostics.list.items[first];
    error->message = arena_format(&m->cx->arena, "%s (in %s)", error->message, strand_name(s));
}

static void take_turns(Grid *grid) {
    Machine *m = grid->m;
    bool has_moved = true;
    bool is_unfinished = false;
    while (has_moved && !m->failed) {
        has_moved = is_unfinished = false;
        for (size_t i = 0; i < grid->strand_count && !m->failed; i++) {
            Strand *s = &grid->strands[i];
            is_unfinished |= s->stack.count > 0;
            if (!s->stack.count || (s->waiting && !can_resume(s))) continue;
            take_turn(s);
            has_moved = true;
        }
    }
    if (!m->failed) (is_unfinished ? report_deadlock : report_leftovers)(grid);
}

static void close_strands(Grid *grid) {
    for (size_t i = 0; i < grid->strand_count; i++) {
        Strand *s = &grid->strands[i];
        for (size_t k = 0; k < grid->variables[strand_kind(s)].count; k++)
            array_release(s->saved[k].array);
        array_release(s->parcel);
        clock_release(s->clock);
    }
}

static bool measure_grid(Grid *grid, Rehearsal *rehearsal) {
    Machine *m = grid->m;
    Strand host = {.m = m, .rehearsal = rehearsal};
    for (size_t i = 0; i + 1 < grid->kernel->count; i++) {
        Node *part = grid->kernel->args[i];
        Node *sizes = part->op == OP_CARRY ? part->args[0]->type : part;
        if (!is_known(&host, sizes)) give_up(&host, sizes);
    }
    if (m->failed) return false;
    grid->width = evaluate_index(m, range_end(kernel_core(grid->kernel, 0)));
    grid->height = evaluate_index(m, range_end(kernel_core(grid->kernel, 1)));
    if (grid->width < 1 || grid->width > LONGEST_SIDE || grid->height < 1 ||
        grid->height > LONGEST_SIDE)
        machine_fail(m, "no chip has a grid of %" PRId64 "x%" PRId64, grid->width, grid->height);
    return !m->failed;
}

void run_kernel(Machine *m, Rehearsal *rehearsal, Node *kernel) {
    Grid grid = {.m = m, .kernel = kernel, .shadow_count = ir_run_length(kernel, 0, OP_CARRY)};
    if (!measure_grid(&grid, rehearsal)) return;
    /* Other variables may share a carried tensor's array, so the threads write to a copy. */
    for (size_t i = 0; i < grid.shadow_count; i++) {
        Slot *slot = &m->slots[kernel->args[i]->args[0]->id];
        Array *shared = slot->array;
        slot->array = shared ? machine_allocated(m, array_copy(shared)) : NULL;
        array_release(shared);
    }
    open_strands(&grid, rehearsal);
    shadows_open(&grid);
    take_turns(&grid);
    for (size_t i = 0; i < grid.shadow_count; i++)
        array_quantise(m->slots[kernel->args[i]->args[0]->id].array);
    shadows_close(&grid);
    release_channels(&grid);
    close_strands(&grid);
    arena_free(&grid.arena);
    m->epoch++;
}
