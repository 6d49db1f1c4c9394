/* naming.c: which values get a variable of their own, and which stay where they are used. */
#include "lang/flow.h"
#include "lang/kernel.h"

enum { MAX_UNNAMED_WEIGHT = 24 };

static bool mentions_placeholder(Checker *c, Node *node, const OpenIndex *index) {
    for (; index; index = index->outer)
        if (ir_mentions(c->cx, node, index->placeholder)) return true;
    return false;
}

bool depends_on_indices(Checker *c, Node *node) { return mentions_placeholder(c, node, c->open); }

bool mentions_index(Checker *c, Node *node) {
    return depends_on_indices(c, node) || mentions_placeholder(c, node, c->looped);
}

bool must_stay_inline(Checker *c, Node *node) {
    for (const Side *side = c->side; side && side->guard; side = side->outer)
        if (side->pins_values && node->op != OP_VAR) return true;
    return depends_on_indices(c, node);
}

Node *to_variable(Checker *c, Node *value, const char *name) {
    if (value->op == OP_VAR) return value;
    if (must_stay_inline(c, value)) need_statements(c);
    settle_before(c, value);
    Node *variable = ir_let(c->cx, c->statements, name, value);
    if (!is_tensor(value) && element_of(value) == TYPE_BOOL)
        map_put(c->cx, &c->ledger->meanings, variable, value);
    return variable;
}

Node *to_named(Checker *c, Node *value, const char *name) {
    if (value->op == OP_CONSTANT || (in_mover(c) && is_tensor(value))) return value;
    if (c->open && (!is_tensor(value) || must_stay_inline(c, value))) return value;
    /* Sizes are compared as expressions, so simple integers stay in sight. */
    if (!is_tensor(value) && element_is_integer(element_of(value)) &&
        value->weight <= MAX_UNNAMED_WEIGHT && !ir_contains(c->cx, value, OP_AT) &&
        !ir_contains(c->cx, value, OP_REDUCE) && !ir_contains(c->cx, value, OP_MATMUL))
        return value;
    return to_variable(c, value, name);
}

Value named_value(Checker *c, Value value, const char *name) {
    if (value.kind == VALUE_DATA) return data_value(to_named(c, value.node, name));
    if (value.kind != VALUE_STRUCT) return value;
    Values fields = {0};
    for (size_t i = 0; i < value.items.count; i++) {
        const char *path = FORMAT(c, "%s.%s", name, value.node->args[i]->text);
        LIST_PUSH(&c->cx->arena, &fields, named_value(c, value.items.items[i], path));
    }
    value.items = fields;
    return value;
}

static Node *name_read(Rewriter *r, Node *node) {
    Checker *c = r->state;
    /* What a branch reads may be out of range outside it. */
    if (node->op != OP_AT && node->op != OP_REDUCE && node->op != OP_MATMUL &&
        node->op != OP_BRANCH)
        return NULL;
    if (must_stay_inline(c, node)) return node;
    /* One name for one read, so that equal sizes look equal. */
    for (size_t i = c->statements->count; i-- > 0;) {
        const Node *earlier = c->statements->items[i];
        if (earlier->op == OP_LET && earlier->args[1] == node) return earlier->args[0];
    }
    return to_variable(c, node, "length");
}

Node *read_once(Checker *c, Node *size) {
    if (!index_follows_data(c->cx, size)) return size;
    return index_simplify(c->cx,
                          rewrite(&(Rewriter){.cx = c->cx, .before = name_read, .state = c}, size));
}
