/* sequence.c: the host runs a fixed list of launches, so the function's own body must be straight.
 *   before: (let n (add position 1)) (let total (reduce ...)) (for (carry h h0) (over t 0 n) ...)
 *   after:  (let total (map (over one 0 1) (reduce ...)))
 *           (parallel (carry h h_start) (over once 0 1) (block (for ... (over t 0 (add position 1))
 * A scalar is worked out where it is used, or else stored. A loop is unrolled into launches, or
 * runs on one core, whichever is quicker. An `if` runs both sides, with the other's effects masked.
 */
#include "backends/tensix/launches/both_sides.h"
#include "backends/tensix/launches/nests.h"
#include "compiler/ir/kernel.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/updates.h"

#include <inttypes.h>
#include <math.h>

/* Statements that unrolling may make, and the depth at which a scalar from data is stored. */
enum { MOST_UNROLLED = 1024, DEEPEST_SCALAR = 128 };

typedef struct {
    Context *cx;
    const TensixMachine *machine;
    NodeMap values;
    Nodes out;
} Sequencer;

static Nodes add_block(Sequencer *s, const Node *block);

/* Carried variables outlive their statement, so each copy of it gets its own. */
static Node *look_up(Rewriter *r, Node *node) {
    Sequencer *s = r->state;
    if (node->op == OP_VAR) return map_get(&s->values, node);
    /* What it stood for in an earlier turn of an unrolled loop no longer holds. */
    if (node->op == OP_LET || node->op == OP_OVER) map_put(s->cx, &s->values, node->args[0], NULL);
    if (node->op != OP_CARRY) return NULL;
    Node *first = rewrite(r, node->args[1]);
    Node *variable = ir_data_variable(s->cx, node->args[0]->text, first->type);
    map_put(s->cx, &r->done, node->args[0], variable);
    return IR(s->cx, OP_CARRY, variable, first);
}

static Node *resolved(Sequencer *s, Node *node) {
    return rewrite(&(Rewriter){.cx = s->cx, .before = look_up, .state = s}, node);
}

static Node *stored(Sequencer *s, const char *name, Node *scalar) {
    Node *tensor = ir_let(s->cx, &s->out, name, map_of_one(s->cx, scalar));
    return IR(s->cx, OP_AT, tensor, ir_index(s->cx, 0));
}

static Node *settled(Sequencer *s, const char *name, Node *scalar) {
    bool is_dear = ir_contains(s->cx, scalar, OP_REDUCE) || scalar->depth > DEEPEST_SCALAR;
    return is_dear ? stored(s, name, scalar) : scalar;
}

static Node *once(Context *cx, Nodes carries, Nodes body) {
    nodes_push(cx, &carries, IR(cx, OP_OVER, ir_index_variable(cx, "once", ir_index(cx, 1))));
    nodes_push(cx, &carries, ir_block(cx, body));
    return ir_list(cx, OP_PARALLEL, carries);
}

/* Appends a carry that the value, a map, replaces whole; gives the update to yield. */
static Node *replacing(Context *cx, Node *variable, Node *map, Nodes *before, Nodes *carries) {
    Node *empty = ir_let(cx, before, variable->text, IR(cx, OP_EMPTY, map->type));
    nodes_push(cx, carries, IR(cx, OP_CARRY, variable, empty));
    return IR(cx, OP_UPDATE, variable, ir_origin(cx, NULL, rank_of(map)), map);
}

/* Takes a resolved value. No pass tiles a tensor without axes, so it gets its loop here. */
static Node *add_value(Sequencer *s, const char *name, Node *value) {
    Context *cx = s->cx;
    if (value->op == OP_CHOICE) return ir_let(cx, &s->out, name, value);
    if (!is_tensor(value)) return settled(s, name, value);
    if (value->op == OP_VAR) return value;
    if (rank_of(value) || value->op == OP_EMPTY) return ir_let(cx, &s->out, name, value);
    Node *variable = ir_data_variable(cx, name, value->type);
    Nodes carries = {0};
    Node *map = ir_written(value);
    Node *yield = IR(cx, OP_YIELD, replacing(cx, variable, map, &s->out, &carries));
    nodes_push(cx, &s->out, once(cx, carries, (Nodes){&yield, 1, 0}));
    return variable;
}

static void bind_carries(Sequencer *s, const Node *statement, Nodes values) {
    for (size_t i = 0; i < values.count; i++)
        map_put(s->cx, &s->values, statement->args[i]->args[0], values.items[i]);
}

static Nodes carried_by(Context *cx, const Node *statement, size_t part) {
    Nodes values = {0};
    for (size_t i = 0; statement->args[i]->op == OP_CARRY; i++)
        nodes_push(cx, &values, statement->args[i]->args[part]);
    return values;
}

/* A resolved loop as the one iteration of a parallel loop. With `keeps_local`, a tensor that each
 * turn replaces whole stays in L1; otherwise all that the loop carries stays in DRAM. */
static Nodes on_one_core(Context *cx, Node *loop, bool keeps_local, Nodes *values) {
    if (!keeps_local) loop = write_over_replaced(cx, loop);
    Nodes out = {0};
    Nodes carries = {0};
    Nodes operands = operands_of(cx, loop);
    Nodes next = {0};
    for (size_t i = 0; loop->args[i]->op == OP_CARRY; i++) {
        Node *inner = loop->args[i]->args[0];
        bool is_replaced = !is_tensor(inner);
        for (size_t k = 0; k < ir_last(loop)->count && keeps_local && rank_of(inner); k++)
            is_replaced |= let_of(ir_last(loop)->args[k], OP_MAP) &&
                           ir_last(loop)->args[k]->args[0] == ir_last(ir_last(loop))->args[i];
        Node *map = !is_replaced       ? NULL
                    : is_tensor(inner) ? copy_of(cx, inner)
                                       : map_of_one(cx, inner);
        Node *outer = ir_data_variable(cx, inner->text, map ? map->type : inner->type);
        nodes_push(cx, values, is_tensor(inner) ? outer : IR(cx, OP_AT, outer, ir_index(cx, 0)));
        nodes_push(cx, &next, map ? replacing(cx, outer, map, &out, &carries) : inner);
        if (map) continue;
        nodes_push(cx, &carries, IR(cx, OP_CARRY, outer, loop->args[i]->args[1]));
        operands.items[i] = IR(cx, OP_CARRY, inner, outer);
    }
    Nodes body = {0};
    nodes_push(cx, &body, ir_remake(cx, loop, operands.items, operands.count));
    if (next.count) nodes_push(cx, &body, ir_list(cx, OP_YIELD, next));
    nodes_push(cx, &out, once(cx, carries, body));
    return out;
}

/* Leaves the carried variables bound to their last values. */
static void add_turns(Sequencer *s, Node *loop, int64_t turns) {
    Context *cx = s->cx;
    Node *index = ir_indices(cx, loop).items[0];
    bind_carries(s, loop, carried_by(cx, loop, 1));
    for (int64_t turn = 0; turn < turns && !has_failed(cx); turn++) {
        Node *value = index_add(cx, range_first(index), index_scale(cx, range_step(index), turn));
        map_put(cx, &s->values, index, value);
        /* One turn may be inlined into the next, so they cannot share their indices. */
        bind_carries(s, loop, add_block(s, ir_fresh_copy(cx, ir_last(loop))));
    }
}

/* Infinite if the loop cannot be unrolled. */
static double unrolled_cycles(Sequencer *s, Node *loop, int64_t *turns) {
    Context *cx = s->cx;
    const Node *body = ir_last(loop);
    const Node *trips = index_trip_count(cx, ir_indices(cx, loop).items[0]);
    *turns = trips->value.i;
    if (trips->op != OP_CONSTANT || *turns > MOST_UNROLLED) return INFINITY;
    if (*turns <= 0) return 0;
    for (size_t i = 0; i < body->count; i++)
        if (body->args[i]->op == OP_STOP) return INFINITY;
    bool explains = cx->remarks.wanted;
    cx->remarks.wanted = false;
    Sequencer trial = {.cx = cx, .machine = s->machine};
    add_turns(&trial, loop, 1);
    cx->remarks.wanted = explains;
    if (has_failed(cx) || s->out.count + trial.out.count * (size_t)*turns > MOST_UNROLLED)
        return INFINITY;
    return (double)*turns * launch_cycles(cx, s->machine, trial.out);
}

/* Gives the last values of what a resolved loop carries. */
static Nodes add_loop(Sequencer *s, Node *loop) {
    Context *cx = s->cx;
    Nodes best = {0};
    Nodes values = {0};
    double least = INFINITY;
    for (int keeps_local = 0; keeps_local < 2 && !has_kernel_effects(loop); keeps_local++) {
        Nodes own_values = {0};
        cx->here = loop->loc;
        Nodes own = on_one_core(cx, loop, keeps_local, &own_values);
        double cycles = launch_cycles(cx, s->machine, own);
        if (best.count && cycles >= least) continue;
        least = cycles;
        best = own;
        values = own_values;
    }
    int64_t turns = 0;
    if (unrolled_cycles(s, loop, &turns) < least) {
        EXPLAIN(cx, loop->loc, "unroll",
                "unrolled this loop: each of its %" PRId64 " turns has its own launches", turns);
        add_turns(s, loop, turns);
        values = carried_by(cx, loop, 0);
        for (size_t i = 0; i < values.count; i++)
            values.items[i] = map_get(&s->values, values.items[i]);
        return values;
    }
    if (!best.count)
        cannot(
            cx, loop->loc,
            "run kernels in this loop: the host's list of launches is fixed, and holds at most %d",
            MOST_UNROLLED);
    EXPLAIN(cx, loop->loc, "keep", "kept this loop on one core, in one launch");
    nodes_append(cx, &s->out, best.items, best.count);
    return values;
}

static Nodes add_branch(Sequencer *s, Node *branch) {
    Context *cx = s->cx;
    Nodes operands = operands_of(cx, branch);
    Node *condition = operands.items[branch->count - 3] =
        settled(s, "condition", if_condition(branch));
    if (condition->op == OP_CONSTANT) {
        bind_carries(s, branch, carried_by(cx, branch, 1));
        return add_block(s, if_side(branch, condition->value.i));
    }
    if (reads_data(cx, condition) && has_kernel_effects(branch))
        cannot(cx, branch->loc,
               "let data decide whether a kernel runs: the host's list of launches is fixed");
    Nodes sides = {0};
    Nodes values =
        add_both_sides(cx, ir_remake(cx, branch, operands.items, operands.count), &sides);
    nodes_push(cx, &sides, ir_list(cx, OP_YIELD, values));
    return add_block(s, ir_block(cx, sides));
}

static bool only_checks(const Node *loop) {
    const Node *body = ir_last(loop);
    for (size_t i = 0; i < body->count; i++)
        if (body->args[i]->op == OP_STOP) return false;
    return loop->args[0]->op != OP_CARRY && !has_kernel_effects(loop);
}

static void add_statement(Sequencer *s, Node *original) {
    Context *cx = s->cx;
    if (original->op == OP_LET) {
        Node *variable = original->args[0];
        map_put(cx, &s->values, variable,
                add_value(s, variable->text, resolved(s, original->args[1])));
        return;
    }
    Node *statement = resolved(s, original);
    Nodes operands = operands_of(cx, statement);
    if (statement->op == OP_IF) {
        bind_carries(s, original, add_branch(s, statement));
    } else if (statement->op == OP_FOR && only_checks(statement)) {
        nodes_push(cx, &s->out, ir_list(cx, OP_PARALLEL, operands));
    } else if (statement->op == OP_FOR) {
        bind_carries(s, original, add_loop(s, statement));
    } else if (statement->op == OP_CHECK) {
        for (size_t i = 0; i < operands.count; i++)
            operands.items[i] = settled(s, "checked", operands.items[i]);
        nodes_push(cx, &s->out, ir_remake(cx, statement, operands.items, operands.count));
    } else {
        nodes_push(cx, &s->out, statement);
        if (statement->count) bind_carries(s, original, carried_by(cx, statement, 0));
    }
}

/* Gives what the block yields or returns. */
static Nodes add_block(Sequencer *s, const Node *block) {
    Context *cx = s->cx;
    Nodes values = {0};
    for (size_t i = 0; i < block->count && !has_failed(cx); i++) {
        Node *statement = block->args[i];
        if (statement->loc.source) cx->here = statement->loc;
        if (statement->op != OP_YIELD && statement->op != OP_RETURN) {
            add_statement(s, statement);
            continue;
        }
        for (size_t k = 0; k < statement->count; k++)
            nodes_push(cx, &values, add_value(s, "result", resolved(s, statement->args[k])));
    }
    return values;
}

static bool sizes_are_fixed(Context *cx, const Node *function, Nodes sizes) {
    if (sizes.count == 0) return true;
    Text options = {.arena = &cx->arena};
    for (size_t i = 0; i < sizes.count; i++)
        text_format(&options, " -D %s=...", sizes.items[i]->text);
    const Node *first = sizes.items[0];
    diag_error(&cx->diagnostics, first->loc.source ? first->loc : function->loc,
               "the size '%s' must be fixed to compile for tensix: add%s", first->text,
               text_string(&options));
    return false;
}

static bool refuse_host_work(void *context, Node *node) {
    Context *cx = context;
    if (node->op == OP_CALL_HOST)
        cannot(cx, node->loc, "call '%s': its cores have no C library, files or strings",
               node->text);
    else if (node->op == OP_VAR && element_of(node) == TYPE_STRING)
        cannot(cx, node->loc, "hold the string '%s': its cores have only numbers", node->text);
    return !has_failed(cx);
}

/* A scalar result is the element of a tensor that has no other. */
static Node *result_of(Sequencer *s, Node *value) {
    for (size_t axis = 0; axis < rank_of(value); axis++)
        if (size_of(value, axis)->op != OP_CONSTANT)
            cannot(s->cx, s->cx->here,
                   "size a result at run time: DRAM is laid out when compiling");
    bool is_stored = value->op == OP_AT && value->count == 2 &&
                     is_integer_constant(size_of(value->args[0], 0), 1) &&
                     is_integer_constant(value->args[1], 0);
    return is_tensor(value) || is_stored ? value : stored(s, "result", value);
}

Node *tensix_sequence(Context *cx, Node *function, const void *machine) {
    machine = machine_for(cx, function, machine);
    if (!sizes_are_fixed(cx, function, function_parts(cx, function).sizes)) return NULL;
    ir_walk(cx, function, refuse_host_work, cx);
    if (has_failed(cx)) return NULL;
    function = without_block_float_views(cx, function);
    Sequencer s = {.cx = cx, .machine = machine};
    Nodes results = add_block(&s, ir_last(with_limited_sizes(cx, function)));
    for (size_t i = 0; i < results.count; i++) results.items[i] = result_of(&s, results.items[i]);
    if (has_failed(cx)) return NULL;
    if (results.count) nodes_push(cx, &s.out, ir_list(cx, OP_RETURN, results));
    return with_limited_sizes(cx, ir_with_body(cx, function, ir_block(cx, s.out)));
}
