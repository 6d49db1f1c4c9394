/* carry.c: a loop as SSA: it carries the outer variables that its body assigns. */
#include "lang/flow.h"
#include "lang/kernel.h"

#include <string.h>

static void add_target(Checker *c, Node *target, Bindings *found) {
    Binding *binding = find_variable(c, subscripted(target));
    if (binding && (binding->role == ROLE_VAR || binding->role == ROLE_REF))
        add_leaves(c, found, binding);
}

static void add_ref_arguments(Checker *c, const Node *call, Bindings *found) {
    const Declaration *callee = find_declaration(c, call->text);
    if (!callee || !declares_function(callee)) return;
    const Node *parameters = callee->syntax->args[FUNCTION_PARAMETERS];
    for (size_t k = 0; k < parameters->count; k++) {
        for (size_t i = 0; parameters->args[k]->op == OP_BY_REF && i < call->count; i++) {
            Node *given = call->args[i];
            if (given->op != OP_NAMED && i == k) add_target(c, given, found);
            if (given->op == OP_NAMED && !strcmp(given->text, parameters->args[k]->text))
                add_target(c, given->args[0], found);
        }
    }
}

void find_assigned(Checker *c, Node *syntax, Bindings *found) {
    if (syntax->op >= OP_ASSIGN && syntax->op <= OP_ASSIGN_DIV)
        add_target(c, syntax->args[0], found);
    if (syntax->op == OP_CALL) add_ref_arguments(c, syntax, found);
    for (size_t i = 0; i < syntax->count; i++) find_assigned(c, syntax->args[i], found);
}

void begin_loop(Checker *c, Loop *loop, Nodes indices, Bindings assigned) {
    *loop = (Loop){.outer_statements = c->statements,
                   .outside = mark_journal(c),
                   .was_skippable = c->may_be_skipped};
    c->may_be_skipped |= !indices.count;
    for (size_t i = 0; i < indices.count; i++)
        c->may_be_skipped |=
            !index_proves_lt(c->cx, range_first(indices.items[i]), range_end(indices.items[i]));
    for (size_t i = 0; i < assigned.count; i++) {
        Binding *binding = assigned.items[i];
        if (is_memory(c, binding)) continue;
        Value variable =
            data_value(ir_data_variable(c->cx, binding->name, binding->value.node->type));
        LIST_PUSH(&c->cx->arena, &loop->carried, (Change){binding, variable});
        set_binding(c, binding, variable);
    }
    loop->inside = mark_journal(c);
    c->statements = &loop->body;
}

typedef struct {
    Checker *c;
    const Loop *loop;
    Op op;
    Nodes indices;
    Node *stop;
    Nodes carries, yields;
    Nodes from, to; /* to substitute in the body */
} Carrier;

static void carry(Carrier *k, Node *variable, Node *initial, Node *next) {
    nodes_push(k->c->cx, &k->carries, IR(k->c->cx, OP_CARRY, variable, initial));
    nodes_push(k->c->cx, &k->yields, next);
}

static void substitute(Carrier *k, Node *from, Node *to) {
    nodes_push(k->c->cx, &k->from, from);
    nodes_push(k->c->cx, &k->to, to);
}

static Node *assemble(const Carrier *k) {
    Context *cx = k->c->cx;
    Nodes body = {0};
    nodes_append(cx, &body, k->loop->body.items, k->loop->body.count);
    if (k->stop && !is_integer_constant(k->stop, 0))
        nodes_push(cx, &body, IR(cx, OP_STOP, k->stop));
    if (k->yields.count) nodes_push(cx, &body, ir_list(cx, OP_YIELD, k->yields));
    Nodes operands = {0};
    nodes_append(cx, &operands, k->carries.items, k->carries.count);
    for (size_t i = 0; i < k->indices.count; i++)
        nodes_push(cx, &operands, IR(cx, OP_OVER, k->indices.items[i]));
    nodes_push(cx, &operands,
               ir_substitute(cx, ir_block(cx, body), k->from.items, k->to.items, k->from.count));
    return ir_list(cx, k->op, operands);
}

/* What a size of the body is in the last iteration. */
static Node *last_size(Carrier *k, Node *size) {
    Checker *c = k->c;
    if (is_older(c, size, k->loop->outside) && !ir_mentions_any(c->cx, size, k->indices))
        return size;
    carry(k, ir_data_variable(c->cx, "length", size->type), ir_index(c->cx, 0), size);
    Node *statement = assemble(k);
    k->carries.count--;
    k->yields.count--;
    return measure_ahead(c, statement, k->loop->outer_statements);
}

/* The variable `carried`, but `value` in the iteration that stops the loop. */
static Node *value_on_stop(const Carrier *k, Node *carried, Node *value) {
    Checker *c = k->c;
    Context *cx = c->cx;
    Node *variable = ir_data_variable(cx, carried->text, carried->type);
    Node *taken = IR(cx, OP_BLOCK, IR(cx, OP_YIELD, with_sizes(c, value, shape_of(carried))));
    Node *otherwise = IR(cx, OP_BLOCK, IR(cx, OP_YIELD, variable));
    nodes_push(cx, c->statements,
               IR(cx, OP_IF, IR(cx, OP_CARRY, variable, carried), k->stop, taken, otherwise));
    return variable;
}

/* The function's result has no value before the loop. Gives the one that it has after. */
static Value carry_result(Carrier *k, Value result) {
    Checker *c = k->c;
    if (result.kind == VALUE_TUPLE || result.kind == VALUE_STRUCT) {
        Values items = {0};
        for (size_t i = 0; i < result.items.count; i++)
            LIST_PUSH(&c->cx->arena, &items, carry_result(k, result.items.items[i]));
        result.items = items;
        return result;
    }
    if (result.kind == VALUE_NOTHING || result.kind == VALUE_LITERAL) return result;
    Node *next = to_data(c, result);
    Shape shape = shape_of(next);
    for (size_t axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = last_size(k, shape.sizes[axis]);
    Node *variable = ir_data_variable(c->cx, "result", shape_type(c, element_of(next), shape));
    Node *blank = blank_of(c, variable->type);
    carry(k, variable, blank,
          next->type == variable->type ? next : value_on_stop(k, variable, next));
    /* A branch that sets the result then does so in place. */
    if (shape.rank && next->type == variable->type) substitute(k, blank, variable);
    return data_value(variable);
}

/* Gives the variable's value after the loop. `stand_in` is null for a flag or an accumulator, which
 * the loop was not known to assign. */
static Value carry_variable(Carrier *k, const Binding *binding, Node *stand_in, Node *next) {
    Node *before = binding->value.node;
    if (next == (stand_in ? stand_in : before)) return binding->value;
    if (!stand_in) {
        stand_in = ir_data_variable(k->c->cx, binding->name, next->type);
        if (before->op == OP_VAR) substitute(k, before, stand_in);
    }
    carry(k, stand_in, before, next);
    return data_value(stand_in);
}

Node *end_loop(Checker *c, Loop *loop, Op op, Nodes indices, Node *stop) {
    Carrier k = {c, loop, op, indices, .stop = stop};
    Binding *result = c->frame->result;
    Changes changes = take_changes(c, loop->inside);
    take_changes(c, loop->outside);
    for (size_t i = 0; i < loop->carried.count; i++) {
        Change carried = loop->carried.items[i];
        const Change *change = find_change(changes, carried.binding);
        if (!change || change->value.node == carried.value.node)
            substitute(&k, carried.value.node, carried.binding->value.node);
    }
    for (size_t i = 0; i < changes.count; i++) {
        Change change = changes.items[i];
        const Change *carried = find_change(loop->carried, change.binding);
        if (change.binding == result) continue;
        Node *stand_in = carried ? carried->value.node : NULL;
        set_binding(c, change.binding,
                    carry_variable(&k, change.binding, stand_in, change.value.node));
    }
    const Change *returned = find_change(changes, result);
    if (returned) set_binding(c, result, carry_result(&k, returned->value));
    c->statements = loop->outer_statements;
    c->may_be_skipped = loop->was_skippable;
    return assemble(&k);
}
