/* scatter.c: writing elements to any positions. The innermost indices that each run along an axis
 * of their own make a box; the others become loops around its update, in their order.
 *   y[at[t], d] += e   is   (for t (update y (origin (at at t) 0) (map _ d (add (at y ...) e)))) */
#include "lang/flow.h"

typedef struct {
    Checker *c;
    Binding *binding;
    Op op;
    Nodes variables; /* the implicit indices and then those of the slices, each from 0 */
    Nodes position;  /* on each axis of the tensor */
    Node *element;
    Node *along[TL_MAX_RANK]; /* the variable of the box on each axis, or null */
    size_t loops;             /* how many of the variables are not in the box */
    bool is_shared_sum;
} Scatter;

static void replace(Scatter *s, Node *from, Node *to) {
    Context *cx = s->c->cx;
    s->element = ir_replace(cx, s->element, from, to);
    for (size_t axis = 0; axis < s->position.count; axis++)
        s->position.items[axis] =
            index_simplify(cx, ir_replace(cx, s->position.items[axis], from, to));
}

static void add_slices(Scatter *s, View view, Nodes slices, const Closed *closed) {
    Checker *c = s->c;
    Context *cx = c->cx;
    for (size_t i = 0, next = 0; i < view.count; i++) {
        Pick pick = view.items[i];
        Node *position = in_variables(c, closed, pick.start);
        Node *slice = pick.kind == PICK_ONE ? NULL : slices.items[next++];
        if (pick.kind == PICK_NEW && is_integer_constant(pick.length, 1)) {
            s->element = ir_replace(cx, s->element, slice, ir_index(cx, 0));
        } else if (slice) {
            Node *length = index_simplify(cx, in_variables(c, closed, range_end(slice)));
            Node *variable =
                length == range_end(slice) ? slice : ir_index_variable(cx, slice->text, length);
            s->element = ir_replace(cx, s->element, slice, variable);
            nodes_push(cx, &s->variables, variable);
            position = index_add(cx, position,
                                 index_mul(cx, variable, in_variables(c, closed, pick.step)));
        }
        if (pick.kind != PICK_NEW) nodes_push(cx, &s->position, index_simplify(cx, position));
    }
}

static bool bounds_a_later_variable(const Scatter *s, size_t which) {
    for (size_t i = which + 1; i < s->variables.count; i++)
        if (ir_mentions(s->c->cx, range_end(s->variables.items[i]), s->variables.items[which]))
            return true;
    return false;
}

/* Adds a variable to the box, if it alone runs along one axis, one element at a time. */
static bool extend_box(Scatter *s, size_t which) {
    Context *cx = s->c->cx;
    Node *variable = s->variables.items[which];
    size_t own = 0;
    size_t uses = 0;
    for (size_t axis = 0; axis < s->position.count; axis++) {
        if (!ir_mentions(cx, s->position.items[axis], variable)) continue;
        own = axis;
        uses++;
    }
    if (uses != 1 || s->along[own] || bounds_a_later_variable(s, which)) return false;
    Node *stride = index_stride(cx, s->position.items[own], variable);
    if (stride && is_integer_constant(stride, -1))
        replace(s, variable, index_sub(cx, index_offset(cx, range_end(variable), -1), variable));
    else if (!stride || !is_integer_constant(stride, 1))
        return false;
    s->along[own] = variable;
    return true;
}

/* A sum is faster as one map than a piece at a time, and a read of the tensor must come first. */
static void stage_elements(Scatter *s) {
    Checker *c = s->c;
    Context *cx = c->cx;
    if (!ir_contains(cx, s->element, OP_REDUCE) &&
        !ir_mentions(cx, s->element, s->binding->value.node))
        return;
    Nodes fresh = {0};
    for (size_t i = 0; i < s->variables.count; i++) {
        if (i == TL_MAX_RANK || bounds_a_later_variable(s, i)) return;
        const Node *variable = s->variables.items[i];
        nodes_push(cx, &fresh, ir_index_variable(cx, variable->text, range_end(variable)));
    }
    Node *element = ir_substitute(cx, s->element, s->variables.items, fresh.items, fresh.count);
    Node *values = to_variable(c, ir_map(cx, fresh.items, fresh.count, element), "values");
    s->element = ir_at(cx, values, s->variables.items);
}

static void write_box(const Scatter *s) {
    Checker *c = s->c;
    Context *cx = c->cx;
    Nodes origin = {0};
    Nodes indices = {0};
    for (size_t axis = 0; axis < s->position.count; axis++) {
        Node *index = s->along[axis];
        Node *position = s->position.items[axis];
        nodes_push(cx, &origin, index ? index_sub(cx, position, index) : position);
        nodes_push(cx, &indices, index ? index : ir_index_variable(cx, "one", ir_index(cx, 1)));
    }
    Node *whole = s->binding->value.node;
    Node *element = s->element;
    if (s->op != OP_ASSIGN) {
        Node *before = element_at(c, whole, s->position.items, s->binding->name);
        element = IR(cx, s->op, ir_cast(cx, element_of(element), before), element);
        element = ir_cast(cx, element_of(whole), element);
    }
    update_region(c, s->binding, origin, ir_map(cx, indices.items, indices.count, element));
    if (s->is_shared_sum) map_add(cx, &c->ledger->sums, s->binding->value.node, 1);
}

static void write_in_loops(const Scatter *s, size_t which) {
    if (which == s->loops) {
        write_box(s);
        return;
    }
    Checker *c = s->c;
    Binding *binding = s->binding;
    Nodes index = {&s->variables.items[which], 1, 1};
    Loop loop;
    begin_loop(c, &loop, index, (Bindings){&binding, 1, 1});
    write_in_loops(s, which + 1);
    Node *statement = end_loop(c, &loop, OP_FOR, index, NULL);
    nodes_push(c->cx, c->statements, which ? statement : parallel_if_apart(c, statement));
}

void write_elements(Checker *c, Place place, Op op, Node *value, size_t count) {
    Nodes slices = fresh_indices(c, view_shape(c, place.view));
    Node *element = element_at(c, value, slices.items, "part");
    Closed closed = close_indices(c, count, true);
    Scatter s = {c, place.binding, op, closed.variables,
                 .element = in_variables(c, &closed, element)};
    add_slices(&s, place.view, slices, &closed);
    s.element = relax_branches(c, s.element);
    s.loops = s.variables.count;
    while (s.loops && extend_box(&s, s.loops - 1)) s.loops--;
    if (s.loops) {
        need_statements(c);
        stage_elements(&s);
    }
    s.is_shared_sum = (op == OP_ADD || op == OP_SUB) && place.binding->serial < c->shared_below &&
                      !ir_mentions(c->cx, s.element, place.binding->value.node);
    write_in_loops(&s, 0);
}
