/* reduce.c: sum, prod, max, min, argmax and argmin over the axes of a tensor. */
#include "lang/builtin.h"

#include <string.h>

enum { POSITION_BITS = 32 };

static Node *i32_constant(Context *cx, int32_t value) {
    return ir_constant(cx, TYPE_I32, (Scalar){.i = value});
}

/* An i32 that is least for the winning value. Equal values, such as 0 and -0, get equal ranks. */
static Node *rank_by_value(Context *cx, Op op, Node *value) {
    Node *lowest = i32_constant(cx, INT32_MIN);
    Element element = element_of(value);
    Node *bits = element == TYPE_I32 ? value : IR(cx, OP_BITCAST, lowest->type, value);
    if (element == TYPE_U32) bits = IR(cx, OP_XOR, bits, lowest);
    if (element != TYPE_F32) return op == OP_MIN ? bits : IR(cx, OP_NOT, bits);
    Node *magnitude = IR(cx, OP_AND, bits, i32_constant(cx, INT32_MAX));
    Node *is_behind = IR(cx, op == OP_MIN ? OP_GE : OP_LT, bits, i32_constant(cx, 0));
    Node *rank = IR(cx, OP_SELECT, is_behind, magnitude, IR(cx, OP_NEG, magnitude));
    return IR(cx, OP_SELECT, IR(cx, OP_NE, value, value), lowest, rank);
}

/* A 64-bit value leaves no room for its position, so it is ranked by how far it is from the
 * extreme: 0 only where they are equal, and still least there if the two were rounded apart. */
static Node *rank_by_distance(Context *cx, Op op, Nodes indices, Node *value) {
    Nodes fresh = {0};
    for (size_t i = 0; i < indices.count; i++) {
        const Node *index = indices.items[i];
        nodes_push(cx, &fresh, ir_index_variable(cx, index->text, range_end(index)));
    }
    Node *again = ir_substitute(cx, value, indices.items, fresh.items, fresh.count);
    Node *extreme = ir_reduce(cx, op, fresh.items, fresh.count, again);
    Node *wins = IR(cx, OP_EQ, value, extreme);
    Node *distance = ir_index(cx, 1);
    if (element_is_float(element_of(value))) {
        wins = IR(cx, OP_OR, wins, IR(cx, OP_NE, value, value));
        Node *bits = IR(cx, OP_BITCAST, distance->type, IR(cx, OP_SUB, value, extreme));
        bits = IR(cx, OP_SHR, bits, ir_index(cx, POSITION_BITS));
        distance = IR(cx, OP_OR, IR(cx, OP_AND, bits, ir_index(cx, INT32_MAX)), distance);
    }
    return IR(cx, OP_SELECT, wins, ir_index(cx, 0), distance);
}

/* The least of (rank, position), packed into an i64. The answer is then one of the positions, and
 * the first of equals, in whatever order the terms are combined. */
Node *position_of_extreme(Checker *c, Op op, Nodes indices, Node *term) {
    Context *cx = c->cx;
    const char *name = op == OP_MAX ? "argmax" : "argmin";
    Node *count = ir_index(cx, 1);
    Node *position = ir_index(cx, 0);
    for (size_t i = 0; i < indices.count; i++) {
        Node *size = range_end(indices.items[i]);
        require_le(c, ir_index(cx, 1), size,
                   (Complaint){FORMAT(c, "'%s' has nothing to choose from: it is empty", name),
                               .is_per_element = true});
        count = index_mul(cx, count, size);
        position = index_add(cx, index_mul(cx, position, size), indices.items[i]);
    }
    Node *mask = ir_index(cx, UINT32_MAX);
    require_le(c, count, mask,
               (Complaint){FORMAT(c, "'%s' takes fewer than 2**32 values, not {}", name),
                           .values = {count}});
    Node *rank = element_bytes(element_of(term)) == 8
                     ? rank_by_distance(cx, op, indices, term)
                     : ir_cast(cx, TYPE_I64, rank_by_value(cx, op, term));
    Node *key = IR(cx, OP_OR, IR(cx, OP_SHL, rank, ir_index(cx, POSITION_BITS)), position);
    return IR(cx, OP_AND, ir_reduce(cx, OP_MIN, indices.items, indices.count, key), mask);
}

Node *limit_extreme(Checker *c, Op op, Node *total, Value terms) {
    Element stored = element_of(terms.kind == VALUE_DATA ? terms.node : total);
    bool is_narrow =
        stored == TYPE_BOOL || (element_is_integer(stored) && element_is_narrow(stored));
    if ((op != OP_MAX && op != OP_MIN) || !is_narrow) return total;
    Node *limit = ir_constant(c->cx, stored, scalar_identity(op, stored));
    return apply_binary(c, op, data_value(total), data_value(limit)).node;
}

typedef struct {
    Nodes kept, reduced;
    Node *term;
} Axes;

static bool keeps_axes(Checker *c, const Call *call) {
    Value keeps = call->arguments[2];
    if (keeps.kind == VALUE_ANY) return false;
    if (keeps.kind == VALUE_DATA && keeps.node->op == OP_CONSTANT &&
        element_of(keeps.node) == TYPE_BOOL)
        return keeps.node->value.i;
    bool is_extreme = !strcmp(call->name, "max") || !strcmp(call->name, "min");
    reject(c, "'keepdims' must be true or false, and known at compile time%s",
           is_extreme
               ? FORMAT(c, "; for three values, write %s(%s(a, b), c)", call->name, call->name)
               : "");
}

static Axes split_axes(Checker *c, const Call *call) {
    Context *cx = c->cx;
    Value x = call->arguments[0];
    Node *tensor = to_data(c, x);
    bool keeps = keeps_axes(c, call);
    AxisSet chosen = to_axes(c, call->arguments[1], tensor);
    Nodes indices = fresh_indices(c, shape_of(tensor));
    Axes axes = {0};
    for (size_t axis = 0; axis < indices.count; axis++) {
        bool is_reduced = chosen.has[axis];
        nodes_push(cx, is_reduced ? &axes.reduced : &axes.kept, indices.items[axis]);
        if (is_reduced && keeps)
            nodes_push(cx, &axes.kept, ir_index_variable(cx, "one", ir_index(cx, 1)));
    }
    axes.term = ir_cast(cx, common_element(c, x, x), element_at(c, tensor, indices.items, "terms"));
    return axes;
}

static Value over_kept_axes(Checker *c, Axes axes, Node *total) {
    return data_value(axes.kept.count ? ir_map(c->cx, axes.kept.items, axes.kept.count, total)
                                      : total);
}

Value call_reduce(Checker *c, const Call *call) {
    Axes axes = split_axes(c, call);
    if (!axes.reduced.count) return over_kept_axes(c, axes, axes.term);
    Node *total = ir_reduce(c->cx, call->op, axes.reduced.items, axes.reduced.count, axes.term);
    return over_kept_axes(c, axes, limit_extreme(c, call->op, total, call->arguments[0]));
}

Value call_position(Checker *c, const Call *call) {
    Axes axes = split_axes(c, call);
    if (!axes.reduced.count) return over_kept_axes(c, axes, ir_index(c->cx, 0));
    return over_kept_axes(c, axes, position_of_extreme(c, call->op, axes.reduced, axes.term));
}
