/* A value is to blame if it differs and none of its operands does. A loop is entered by making one
 * of its iterations plain statements. Those need not compute what the loop did: any program will
 * do on which the two sides disagree. */
#include "compiler/driver/test/descent.h"

#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"

enum { MOST_PROBES = 200, CHOSEN_STEP = 32 };

typedef struct {
    const Descent *descent;
    Context *cx;
    int probes;
    Nodes statements; /* those before the value */
    Node *value;
} Trail;

static Nodes first_of(Context *cx, Nodes nodes, size_t count) {
    Nodes part = {0};
    nodes_append(cx, &part, nodes.items, count);
    return part;
}

static Node *probe_of(const Trail *t, Nodes statements, Node *value) {
    Context *cx = t->cx;
    Node *function = t->descent->function;
    Nodes parts = {0}, returned = {0}, body = first_of(cx, statements, statements.count);
    nodes_push(cx, &returned, value);
    for (size_t i = 0; ir_defined(function->args[i]); i++) {
        nodes_push(cx, &parts, function->args[i]);
        if (function->args[i]->op == OP_REF) nodes_push(cx, &returned, function->args[i]->args[0]);
    }
    Head output = {.op = OP_OUTPUT, .integer = (int64_t)rank_of(value)};
    nodes_push(cx, &parts, ir_make(cx, output, IR_ARGS(type_scalar(cx, element_of(value)))));
    nodes_push(cx, &body, ir_list(cx, OP_RETURN, returned));
    nodes_push(cx, &parts, ir_block(cx, body));
    return ir_remake(cx, function, parts.items, parts.count);
}

/* statements.count for a parameter or a size. */
static size_t definition_of(Nodes statements, const Node *variable) {
    for (size_t i = 0; i < statements.count; i++) {
        const Node *statement = statements.items[i];
        if (ir_defined(statement) == variable) return i;
        for (size_t j = 0; j < ir_run_length(statement, 0, OP_CARRY); j++)
            if (statement->args[j]->args[0] == variable) return i;
    }
    return statements.count;
}

/* Moves to the value, if it differs. */
static bool try_value(Trail *t, Nodes statements, Node *value) {
    bool is_given = value->op == OP_VAR && definition_of(statements, value) == statements.count;
    bool is_number = element_of(value) < TYPE_STRING;
    if (is_given || !is_number || !value->variables || (is_index(value) && value->op != OP_VAR) ||
        (is_tensor(value) && !rank_of(value)) || t->probes++ >= MOST_PROBES ||
        !t->descent->differs(t->descent->state, probe_of(t, statements, value)))
        return false;
    t->statements = statements;
    t->value = value;
    return true;
}

typedef struct {
    Context *cx;
    const Node *root;
    NodeMap outside; /* the variables that the root does not define */
    Nodes operands;
} Operands;

static bool gather_operand(void *state, Node *node) {
    Operands *o = state;
    if (node == o->root || !node->type) return op_info(node->op)->kind != KIND_TYPE;
    Nodes used = ir_free_variables(o->cx, node);
    for (size_t i = 0; i < used.count; i++)
        if (!map_count(&o->outside, used.items[i])) return true;
    if (node->op == OP_BROADCAST || (is_tensor(node) && !rank_of(node))) return true;
    nodes_push(o->cx, &o->operands, node);
    return false;
}

/* The largest parts of a value or a statement that could be computed before it. */
static bool try_operands(Trail *t, Nodes statements, Node *node) {
    Operands o = {.cx = t->cx, .root = node};
    Nodes used = ir_free_variables(t->cx, node);
    for (size_t i = 0; i < used.count; i++) map_add(t->cx, &o.outside, used.items[i], 1);
    ir_walk(t->cx, node, gather_operand, &o);
    for (size_t i = 0; i < o.operands.count; i++)
        if (try_value(t, statements, o.operands.items[i])) return true;
    return false;
}

static Node *last_index(Rewriter *r, const Node *index) {
    Context *cx = r->cx;
    Node *first = rewrite(r, range_first(index));
    Node *step = rewrite(r, range_step(index));
    Node *span = IR(cx, OP_SUB, rewrite(r, range_end(index)), first);
    Node *turns = IR(cx, OP_DIV, IR(cx, OP_SUB, span, ir_index(cx, 1)), step);
    return IR(cx, OP_ADD, first, IR(cx, OP_MUL, turns, step));
}

/* A loop's last or first iteration, or a side of an `if`, from the values that it starts with. */
static bool try_inside(Trail *t, Nodes statements, Node *statement, bool is_last) {
    Context *cx = t->cx;
    Rewriter r = {.cx = cx};
    Nodes choices = ir_collect(cx, statement, OP_CHOICE);
    for (size_t i = 0; i < choices.count; i++)
        map_put(cx, &r.done, choices.items[i], ir_index(cx, CHOSEN_STEP));
    for (size_t i = 0; ir_defined(statement->args[i]); i++) {
        Node *part = statement->args[i], *variable = part->args[0];
        map_put(cx, &r.done, variable,
                part->op == OP_CARRY ? rewrite(&r, part->args[1])
                : is_last            ? last_index(&r, variable)
                                     : rewrite(&r, range_first(variable)));
    }
    Node *body = statement->op == OP_IF ? if_side(statement, is_last) : ir_last(statement);
    body = rewrite(&r, body);
    if (!body->count || ir_last(body)->op != OP_YIELD) return false;
    statements = first_of(cx, statements, statements.count);
    for (size_t i = 0; i + 1 < body->count; i++)
        if (body->args[i]->op != OP_STOP) nodes_push(cx, &statements, body->args[i]);
    return try_operands(t, statements, ir_last(body));
}

static void note(const Trail *t, Loc loc) {
    if (loc.source && loc.line) t->descent->note(t->descent->state, loc);
}

static bool step_back(Trail *t) {
    if (t->value->op != OP_VAR) {
        note(t, t->value->loc);
        return try_operands(t, t->statements, t->value);
    }
    size_t position = definition_of(t->statements, t->value);
    if (position == t->statements.count) return false;
    Node *statement = t->statements.items[position];
    t->statements = first_of(t->cx, t->statements, position);
    note(t, statement->loc);
    if (statement->op == OP_LET) {
        t->value = statement->args[1];
        return true;
    }
    bool has_body =
        statement->op == OP_FOR || statement->op == OP_PARALLEL || statement->op == OP_IF;
    return try_operands(t, t->statements, statement) ||
           (has_body && (try_inside(t, t->statements, statement, true) ||
                         try_inside(t, t->statements, statement, false)));
}

void descend(const Descent *descent) {
    Trail t = {.descent = descent, .cx = descent->cx};
    Node *body = ir_last(descent->function);
    Nodes statements = {0};
    nodes_append(t.cx, &statements, body->args, body->count);
    bool is_found = false;
    for (size_t i = 0; i < body->count && !is_found; i++)
        if (body->args[i]->op == OP_RETURN || body->args[i]->op == OP_CALL_HOST)
            is_found = try_operands(&t, first_of(t.cx, statements, i), body->args[i]);
    while (is_found) is_found = step_back(&t);
}
