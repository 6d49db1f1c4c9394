/* parallelize.c: turn each parallel loop into one range of tasks for the thread pool.
 *   before: (parallel (over m 0 M 64) (over n 0 N 64) (block ...))
 *   after:  (tasks CYCLES (over task 0 (mul m_tiles n_tiles))
 *             (block (let n (mul 64 (mod task n_tiles))) (let m (mul 64 (div task n_tiles))) ...))
 * It goes last, as the other passes need the indices' ranges; so what it adds must be legal. */
#include "backends/cpu/passes.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

static Node *trip_count(Context *cx, Node *first, Node *end, Node *step) {
    Node *one = ir_index(cx, 1);
    step = index_proves_le(cx, one, step) ? step : IR(cx, OP_MAX, step, one);
    Node *length = is_integer_constant(first, 0) ? end : IR(cx, OP_SUB, end, first);
    Node *zero = ir_index(cx, 0);
    length = index_proves_le(cx, zero, length) ? length : IR(cx, OP_MAX, length, zero);
    if (step == one) return length;
    if (step->op == OP_CONSTANT && step->value.i <= INT32_MAX)
        return IR(cx, OP_DIV, IR(cx, OP_ADD, length, IR(cx, OP_SUB, step, one)), step);
    /* Adding a step that may be any size could overflow. */
    Node *any = IR(cx, OP_MIN, length, one);
    return IR(cx, OP_ADD, IR(cx, OP_DIV, IR(cx, OP_SUB, length, any), step), any);
}

/* Stands for a count that only running the loop can tell. */
enum { GUESS = 64 };

/* The cost of a loop's first iteration, as an expression that is known before the loop. */
typedef struct {
    Context *cx;
    Rewriter first_values; /* of the variables inside the loop */
} Estimate;

static bool find_hazard(void *found, Node *node) {
    bool may_trap = (node->op == OP_DIV || node->op == OP_MOD) && node->args[1]->op != OP_CONSTANT;
    *(bool *)found |= may_trap || node->op == OP_LOAD || lanes_of(node);
    return true;
}

/* What cannot safely be computed early is guessed. */
static Node *known(Estimate *e, Node *value) {
    bool is_hazard = false;
    ir_walk(e->cx, value, find_hazard, &is_hazard);
    return is_hazard ? ir_number(e->cx, element_of(value), GUESS)
                     : rewrite(&e->first_values, value);
}

static void define_first_value(Estimate *e, const Node *definition) {
    Node *variable = definition->args[0];
    if (variable->type->op != OP_SCALAR) return;
    Node *value = definition->op == OP_OVER ? range_first(variable) : definition->args[1];
    map_put(e->cx, &e->first_values.done, variable, known(e, value));
}

static bool count_operation(void *count, Node *node) {
    *(int64_t *)count += node->op == OP_LOAD || node->op == OP_STORE ||
                         (op_info(node->op)->kind == KIND_ELEMENTWISE && !is_index(node));
    return node->op != OP_BLOCK && !is_index(node);
}

/* What is done only for a NaN is taken not to be done. */
static bool tests_for_nan(const Node *node) {
    const Node *test = node->op == OP_IF ? if_condition(node) : node;
    return test->op == OP_NE && test->args[0] == test->args[1];
}

static size_t loop_depth(const Node *node) {
    if (tests_for_nan(node)) return loop_depth(if_side(node, false));
    size_t depth = 0;
    for (size_t i = 0; op_info(node->op)->kind == KIND_STATEMENT && i < node->count; i++) {
        size_t inner = loop_depth(node->args[i]);
        depth = inner > depth ? inner : depth;
    }
    return depth + (node->op == OP_FOR);
}

static Node *likely_trips(Estimate *e, const Node *loop) {
    const Node *index = loop->args[loop->count - 2]->args[0];
    Node *range[3];
    for (size_t i = 0; i < 3; i++) range[i] = known(e, index->args[i]);
    Node *trips = trip_count(e->cx, range[0], range[1], range[2]);
    const Node *body = ir_last(loop);
    for (size_t i = 0; i < body->count; i++)
        if (body->args[i]->op == OP_STOP) return IR(e->cx, OP_MIN, trips, ir_index(e->cx, GUESS));
    return trips;
}

/* Only the deepest nests count: they do nearly all the work, and the estimate is code too. */
static Node *operations_in(Estimate *e, Node *block) {
    Context *cx = e->cx;
    size_t depth = loop_depth(block);
    int64_t plain = 1;
    Node *total = ir_index(cx, 0);
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        ir_walk(cx, statement, count_operation, &plain);
        if (statement->op == OP_LET) define_first_value(e, statement);
        for (size_t j = 0; j < statement->count; j++)
            if (ir_defined(statement->args[j])) define_first_value(e, statement->args[j]);
        if (!depth || loop_depth(statement) < depth) continue;
        Node *part = NULL;
        if (statement->op == OP_FOR) {
            Node *trips = likely_trips(e, statement);
            part = IR(cx, OP_MUL, trips, operations_in(e, ir_last(statement)));
        } else if (tests_for_nan(statement)) {
            part = operations_in(e, if_side(statement, false));
        } else {
            Node *condition = known(e, if_condition(statement));
            Node *taken = operations_in(e, if_side(statement, true));
            part = IR(cx, OP_SELECT, condition, taken, operations_in(e, if_side(statement, false)));
        }
        total = IR(cx, OP_ADD, total, part);
    }
    return depth ? total : ir_index(cx, plain);
}

static Node *cycles_per_task(Context *cx, const Node *loop) {
    enum { OPERATIONS_PER_CYCLE = 2, OVERHEAD = 16 };
    Estimate e = {.cx = cx, .first_values = {.cx = cx}};
    for (size_t i = 0; i + 1 < loop->count; i++) define_first_value(&e, loop->args[i]);
    Node *operations = operations_in(&e, ir_last(loop));
    operations = IR(cx, OP_MAX, operations, ir_index(cx, OVERHEAD));
    return IR(cx, OP_DIV, operations, ir_index(cx, OPERATIONS_PER_CYCLE));
}

/* Appends the body, from these starts. It repeats the length of each span in every range and count,
 * which hides them from a reader, so those are named. */
static void append_body(Context *cx, Node *body, Nodes indices, Node **starts, Nodes *out) {
    Nodes from = {0};
    Nodes to = {0};
    nodes_append(cx, &from, indices.items, indices.count);
    nodes_append(cx, &to, starts, indices.count);
    for (size_t i = 0; i < indices.count; i++) {
        Node *length = ir_span_length(cx, indices.items[i]);
        if (length->op != OP_MIN || !ir_mentions(cx, body, length)) continue;
        const char *name = arena_format(&cx->arena, "%s_length", indices.items[i]->text);
        nodes_push(cx, &from, length);
        length = ir_substitute(cx, length, indices.items, starts, indices.count);
        nodes_push(cx, &to, ir_let(cx, out, name, length));
    }
    nodes_push(cx, out, ir_substitute(cx, body, from.items, to.items, from.count));
}

/* The last index varies fastest, so that neighbouring tasks write neighbouring memory. */
static Node *as_tasks(Rewriter *r, Node *loop) {
    if (loop->op != OP_PARALLEL) return loop->type ? loop : NULL;
    Context *cx = r->cx;
    Nodes indices = ir_indices(cx, loop);
    Nodes out = {0};
    Nodes trips = {0};
    Node *total = ir_index(cx, 1);
    for (size_t i = 0; i < indices.count; i++) {
        const Node *index = indices.items[i];
        Node *count = trip_count(cx, range_first(index), range_end(index), range_step(index));
        nodes_push(cx, &trips,
                   count->count
                       ? ir_let(cx, &out, arena_format(&cx->arena, "%s_tiles", index->text), count)
                       : count);
        total = IR(cx, OP_MUL, total, trips.items[i]);
    }
    if (is_integer_constant(total, 0)) return ir_block(cx, (Nodes){0});
    Node *task = ir_index_variable(cx, "task", total);
    Nodes body = {0};
    Node **starts = (Node **)arena_array(&cx->arena, indices.count, sizeof(Node *));
    Node *rest = task;
    for (size_t i = indices.count; i-- > 0;) {
        const Node *index = indices.items[i];
        Node *turn = i ? IR(cx, OP_MOD, rest, trips.items[i]) : rest;
        rest = IR(cx, OP_DIV, rest, trips.items[i]);
        starts[i] =
            ir_let(cx, &body, index->text,
                   IR(cx, OP_ADD, range_first(index), IR(cx, OP_MUL, turn, range_step(index))));
    }
    append_body(cx, ir_last(loop), indices, starts, &body);
    Node *cycles = cycles_per_task(cx, loop);
    Node *over = IR(cx, OP_OVER, task);
    nodes_push(cx, &out, IR(cx, OP_TASKS, cycles, over, ir_block(cx, body)));
    return ir_block(cx, out);
}

Node *parallelize(Context *cx, Node *function, const void *machine) {
    (void)machine;
    return rewrite(&(Rewriter){.cx = cx, .before = as_tasks}, function);
}
