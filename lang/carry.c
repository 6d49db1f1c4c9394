/* carry.c: a loop as SSA: it carries the outer variables that its body assigns. */
#include "lang/flow.h"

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
    Nodes carries, yields;
    NodeMap own;    /* the loop's indices */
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

/* Carries what the loop was not known to assign: a flag, an accumulator, or the function's result,
 * which has no value before. Gives its value after the loop. */
static Value carry_unforeseen(Carrier *k, const char *name, Value before, Value next) {
    Checker *c = k->c;
    if (next.kind == VALUE_TUPLE || next.kind == VALUE_STRUCT) {
        Values items = {0};
        for (size_t i = 0; i < next.items.count; i++)
            LIST_PUSH(&c->cx->arena, &items,
                      carry_unforeseen(k, name, before, next.items.items[i]));
        next.items = items;
        return next;
    }
    if (next.kind == VALUE_NOTHING || next.kind == VALUE_LITERAL) return next;
    if (next.kind == VALUE_DATA && next.node == before.node) return next;
    Node *last = to_data(c, next);
    Nodes sizes = ir_free_variables(c->cx, last->type);
    for (size_t i = 0; i < sizes.count; i++) {
        if (sizes.items[i]->id < k->loop->outside.node && !map_count(&k->own, sizes.items[i]))
            continue;
        reject(c, "the result has a size that is worked out inside this loop; find the size here, "
                  "and return after the loop");
    }
    Node *variable = ir_data_variable(c->cx, name, last->type);
    Node *initial = before.kind == VALUE_DATA ? before.node : blank_of(c, last->type);
    carry(k, variable, initial, last);
    if (initial->op != OP_CONSTANT) substitute(k, initial, variable);
    return data_value(variable);
}

static Change *find_carried(const Loop *loop, const Binding *binding) {
    for (size_t i = 0; i < loop->carried.count; i++)
        if (loop->carried.items[i].binding == binding) return &loop->carried.items[i];
    return NULL;
}

Node *end_loop(Checker *c, Loop *loop, Op op, Nodes indices, Node *stop) {
    Context *cx = c->cx;
    Carrier k = {.c = c, .loop = loop};
    for (size_t i = 0; i < indices.count; i++) map_add(cx, &k.own, indices.items[i], 1);
    Changes changes = take_changes(c, loop->inside);
    take_changes(c, loop->outside);
    NodeMap changed = {0};
    for (size_t i = 0; i < changes.count; i++) {
        Binding *binding = changes.items[i].binding;
        Value next = changes.items[i].value;
        const Change *foreseen = find_carried(loop, binding);
        if (!foreseen) {
            changes.items[i].value = carry_unforeseen(&k, binding->name, binding->value, next);
        } else if (next.node == foreseen->value.node) {
            changes.items[i].value = binding->value;
        } else {
            carry(&k, foreseen->value.node, binding->value.node, next.node);
            map_add(cx, &changed, foreseen->value.node, 1);
            changes.items[i].value = foreseen->value;
        }
    }
    for (size_t i = 0; i < loop->carried.count; i++) {
        const Change *carried = &loop->carried.items[i];
        if (!map_count(&changed, carried->value.node))
            substitute(&k, carried->value.node, carried->binding->value.node);
    }
    for (size_t i = 0; i < changes.count; i++)
        set_binding(c, changes.items[i].binding, changes.items[i].value);
    if (stop && !is_integer_constant(stop, 0)) nodes_push(cx, &loop->body, IR(cx, OP_STOP, stop));
    if (k.yields.count) nodes_push(cx, &loop->body, ir_list(cx, OP_YIELD, k.yields));
    Nodes operands = k.carries;
    for (size_t i = 0; i < indices.count; i++)
        nodes_push(cx, &operands, IR(cx, OP_OVER, indices.items[i]));
    nodes_push(cx, &operands,
               ir_substitute(cx, ir_block(cx, loop->body), k.from.items, k.to.items, k.from.count));
    c->statements = loop->outer_statements;
    c->may_be_skipped = loop->was_skippable;
    return ir_list(cx, op, operands);
}
