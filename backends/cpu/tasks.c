#include "backends/cpu/tasks.h"

#include "backends/cpu/blocking.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

bool is_rectangular(Context *cx, Nodes indices) {
    for (size_t i = 0; i < indices.count; i++)
        for (size_t part = 0; part < 3; part++)
            if (mentions_any_of(cx, indices.items[i]->args[part], indices)) return false;
    return true;
}

/* An estimate of the work in a loop's first iteration, as an expression that is known before it. */
typedef struct {
    Context *cx;
    Rewriter first_values; /* of the variables inside the loop */
    bool reductions_only;  /* they dwarf the rest */
} Estimate;

static Node *known(Estimate *e, Node *index) {
    enum { TYPICAL_SIZE = 64 };
    bool reads_data = ir_contains(e->cx, index, OP_AT) || ir_contains(e->cx, index, OP_REDUCE);
    return reads_data ? ir_index(e->cx, TYPICAL_SIZE)
                      : index_simplify(e->cx, rewrite(&e->first_values, index));
}

static Node *times_trips(Estimate *e, const Node *binder, Node *(*work)(Estimate *, Node *)) {
    Context *cx = e->cx;
    Node *trips = ir_index(cx, 1);
    for (size_t i = 0; i + 1 < binder->count; i++) {
        Node *variable = binder->args[i]->args[0];
        bool is_index_of_loop = binder->args[i]->op == OP_OVER;
        if (is_index_of_loop)
            trips = IR(cx, OP_MUL, trips, known(e, index_trip_count(cx, variable)));
        map_put(cx, &e->first_values.done, variable,
                is_index_of_loop ? known(e, range_first(variable))
                                 : ir_number(cx, element_of(variable), 1));
    }
    return IR(cx, OP_MUL, trips, work(e, ir_last(binder)));
}

static Node *element_work(Estimate *e, Node *element) {
    Context *cx = e->cx;
    Nodes reductions = ir_collect(cx, element, OP_REDUCE);
    if (!reductions.count)
        return ir_index(cx, arithmetic_cost(cx, element) +
                                (int64_t)accesses_of(cx, element, NULL).count + 1);
    Node *work = ir_index(cx, 0);
    for (size_t i = 0; i < reductions.count; i++)
        work = IR(cx, OP_ADD, work, times_trips(e, reductions.items[i], element_work));
    return work;
}

static Node *block_work(Estimate *e, Node *block) {
    Context *cx = e->cx;
    Node *work = ir_index(cx, 0);
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        Node *part = ir_index(cx, 0);
        if (statement->op == OP_LET && !is_tensor(statement->args[0])) {
            Node *variable = statement->args[0];
            map_put(cx, &e->first_values.done, variable,
                    is_index(variable) ? known(e, statement->args[1])
                                       : ir_number(cx, element_of(variable), 1));
            if (ir_contains(cx, statement, OP_REDUCE)) part = element_work(e, statement->args[1]);
        } else if (statement->op == OP_FOR || statement->op == OP_PARALLEL) {
            part = times_trips(e, statement, block_work);
        } else if (statement->op == OP_IF) {
            Node *taken = block_work(e, statement->args[1]);
            Node *condition = rewrite(&e->first_values, statement->args[0]);
            Node *otherwise = block_work(e, statement->args[2]);
            part = ir_contains(cx, condition, OP_AT)
                       ? taken
                       : IR(cx, OP_SELECT, condition, taken, otherwise);
        } else if (statement->op == OP_WRITE &&
                   (!e->reductions_only || ir_contains(cx, statement, OP_REDUCE))) {
            part = times_trips(e, statement->args[2], element_work);
        }
        work = IR(cx, OP_ADD, work, part);
    }
    return work;
}

static Node *cycles_per_task(Context *cx, const CpuMachine *machine, Node *loop) {
    enum { OPERATIONS_PER_CYCLE = 2, OVERHEAD = 16 };
    Estimate e = {
        .cx = cx, .first_values = {.cx = cx}, .reductions_only = ir_contains(cx, loop, OP_REDUCE)};
    Nodes indices = ir_indices(cx, loop);
    for (size_t i = 0; i < indices.count; i++)
        map_put(cx, &e.first_values.done, indices.items[i],
                known(&e, range_first(indices.items[i])));
    Node *work = IR(cx, OP_MAX, block_work(&e, ir_last(loop)), ir_index(cx, 0));
    Node *cycles = IR(cx, OP_DIV, work,
                      ir_index(cx, OPERATIONS_PER_CYCLE * blocking_for(machine, TYPE_F32).lanes));
    return IR(cx, OP_ADD, cycles, ir_index(cx, OVERHEAD));
}

/* The last index varies fastest, so that neighbouring tasks write neighbouring memory. */
void add_tasks(Context *cx, const CpuMachine *machine, Node *loop, Nodes indices, Node *body,
               Nodes *out) {
    Node *total = ir_index(cx, 1);
    Nodes trips = {0};
    for (size_t i = 0; i < indices.count; i++) {
        Node *count = index_max(cx, index_trip_count(cx, indices.items[i]), ir_index(cx, 0));
        const char *name = arena_format(&cx->arena, "%s_tiles", indices.items[i]->text);
        nodes_push(cx, &trips, count->op == OP_CONSTANT ? count : ir_let(cx, out, name, count));
        total = index_mul(cx, total, trips.items[i]);
    }
    Node *task = ir_index_variable(cx, "task", total);
    Nodes statements = {0};
    Node **starts = (Node **)arena_array(&cx->arena, indices.count, sizeof(Node *));
    Node *rest = task;
    for (size_t i = indices.count; i-- > 0;) {
        Node *index = indices.items[i];
        Node *divisor = index_max(cx, trips.items[i], ir_index(cx, 1));
        Node *turn = i ? index_mod(cx, rest, divisor) : rest;
        rest = index_div(cx, rest, divisor);
        starts[i] =
            ir_let(cx, &statements, index->text,
                   index_add(cx, range_first(index), index_mul(cx, turn, range_step(index))));
    }
    nodes_push(cx, &statements, ir_substitute(cx, body, indices.items, starts, indices.count));
    Node *cost = cycles_per_task(cx, machine, loop);
    Node *over = IR(cx, OP_OVER, task);
    nodes_push(cx, out, IR(cx, OP_TASKS, cost, over, ir_block(cx, statements)));
}
