/* subscript.c: subscripts narrow a view of a tensor, and each is required to be in range. */
#include "lang/flow.h"

/* What one subscript selects from. */
typedef struct {
    Node *size;
    const char *name; /* "axis 1 of 'x'" */
} Axis;

Pick pick_run(Checker *c, Node *start, Node *length) {
    return (Pick){PICK_RUN, start, length, ir_index(c->cx, 1)};
}

View whole_view(Checker *c, const Node *tensor) {
    View view = {0};
    for (size_t axis = 0; axis < rank_of(tensor); axis++)
        LIST_PUSH(&c->cx->arena, &view, pick_run(c, ir_index(c->cx, 0), size_of(tensor, axis)));
    return view;
}

Node *subscripted(Node *syntax) {
    while (syntax->op == OP_SUBSCRIPT) syntax = syntax->args[0];
    return syntax;
}

Shape view_shape(Checker *c, View view) {
    Shape shape = {0};
    for (size_t i = 0; i < view.count; i++)
        if (view.items[i].kind != PICK_ONE) shape_add(c, &shape, view.items[i].length);
    return shape;
}

static Complaint out_of_range(Checker *c, const char *what, Node *position, Axis axis) {
    return (Complaint){FORMAT(c, "%s {} is out of range for %s, of size {}", what, axis.name),
                       .values = {position, axis.size}};
}

/* 0 <= position <= size - room, for the position and the size that the complaint names. */
static void require_within(Checker *c, Complaint complaint, int64_t room) {
    Node *position = complaint.values[0];
    require_le(c, ir_index(c->cx, 0), position, complaint);
    require_le(c, position, index_offset(c->cx, complaint.values[1], -room), complaint);
}

static OpenIndex *index_without_range(Checker *c, const Node *syntax) {
    const Binding *binding = syntax->op == OP_NAME ? find_binding(c, syntax->text) : NULL;
    if (!binding || binding->value.kind != VALUE_DATA) return NULL;
    OpenIndex *index = find_open_index(c, binding->value.node);
    return index && !index->end ? index : NULL;
}

/* Of e * n, whose n becomes the range of `index`. In n * e, only an index can be told for the e. */
static Value value_of_stride(Checker *c, Node *product, OpenIndex *index) {
    Loc subscript = c->place;
    Loc outer = enter_syntax(c, product);
    Value left = value_of(c, product->args[0]);
    Value right = value_of(c, product->args[1]);
    Value value = apply_binary(c, OP_MUL, left, right);
    Node *stride = to_index(c, right, "a subscript");
    if (mentions_index(c, stride) || is_loop_variable(stride))
        stride = to_index(c, left, "a subscript");
    LIST_PUSH(&c->cx->arena, &index->strides, (Extent){stride, "a stride", subscript});
    leave_syntax(c, outer);
    return value;
}

/* In e * n + i, the index i runs to n. */
static Value value_of_subscript(Checker *c, Node *syntax) {
    for (size_t side = 0; side < 2 && syntax->op == OP_ADD; side++) {
        OpenIndex *index = index_without_range(c, syntax->args[side]);
        if (!index || syntax->args[!side]->op != OP_MUL) continue;
        Value operands[2];
        for (size_t i = 0; i < 2; i++)
            operands[i] = i == side ? value_of(c, syntax->args[i])
                                    : value_of_stride(c, syntax->args[i], index);
        return apply_binary(c, OP_ADD, operands[0], operands[1]);
    }
    return value_of(c, syntax);
}

static Node *slice_bound(Checker *c, Node *syntax, Axis axis, int64_t room, Node *otherwise) {
    if (syntax->op == OP_OMITTED) return otherwise;
    Node *bound = read_once(c, index_value_of(c, syntax, "a slice's bound"));
    Complaint complaint = out_of_range(c, "the slice bound", bound, axis);
    if (bound->op == OP_CONSTANT && bound->value.i < 0)
        complaint.message =
            FORMAT(c, "%s; to count from the end, write x[:len(x) - 1]", complaint.message);
    require_within(c, complaint, room);
    return bound;
}

/* A step may be the largest i64, to which nothing can be added. */
static Node *count_steps(Context *cx, Node *distance, Node *step) {
    if (step->op == OP_CONSTANT)
        return index_ceil_div(cx, distance, index_min(cx, step, ir_index(cx, INT64_MAX / 2)));
    Node *further = index_div(cx, index_offset(cx, distance, -1), step);
    return index_max(cx, index_offset(cx, further, 1), ir_index(cx, 0));
}

static Pick pick_slice(Checker *c, Node *syntax, Axis axis) {
    Context *cx = c->cx;
    Node *one = ir_index(cx, 1);
    Node *step = syntax->args[2]->op == OP_OMITTED
                     ? one
                     : read_once(c, index_value_of(c, syntax->args[2], "a slice's step"));
    bool goes_back = step->op == OP_CONSTANT && step->value.i < 0 && step->value.i != INT64_MIN;
    if (!goes_back) {
        require_le(c, one, step,
                   (Complaint){"a slice's step must be positive or a negative constant, not {}",
                               .values = {step}});
        step = index_max(cx, step, one);
    }
    Node *start = slice_bound(c, syntax->args[0], axis, goes_back,
                              goes_back ? index_offset(cx, axis.size, -1) : ir_index(cx, 0));
    Node *end =
        slice_bound(c, syntax->args[1], axis, goes_back, goes_back ? ir_index(cx, -1) : axis.size);
    Node *distance = goes_back ? index_sub(cx, start, end) : index_sub(cx, end, start);
    if (syntax->args[0]->op != OP_OMITTED && syntax->args[1]->op != OP_OMITTED)
        require_le(c, ir_index(cx, 0), distance,
                   (Complaint){"the slice {}:{} ends before it starts", .values = {start, end}});
    Node *length = count_steps(cx, distance, goes_back ? index_scale(cx, step, -1) : step);
    /* The checks imply this limit. Stated, it tells how much room a temporary can need. */
    if (index_follows_data(cx, length) && !depends_on_indices(c, length))
        length = index_min(cx, length, axis.size);
    return (Pick){PICK_RUN, start, length, step};
}

static Pick pick_span(Checker *c, Node *start, Axis axis) {
    Node *length = ir_span_length(c->cx, start);
    require_within(c, out_of_range(c, "the span's start", start, axis), 1);
    Node *end = index_add(c->cx, start, length);
    require_le(c, end, axis.size, out_of_range(c, "the span's end", end, axis));
    return pick_run(c, start, length);
}

static Pick pick_from(Checker *c, Node *syntax, Axis axis) {
    if (syntax->op == OP_SLICE) return pick_slice(c, syntax, axis);
    OpenIndex *alone = index_without_range(c, syntax);
    if (alone) {
        LIST_PUSH(&c->cx->arena, &alone->axes, (Extent){axis.size, axis.name, c->place});
        return (Pick){.kind = PICK_ONE, .start = alone->placeholder};
    }
    Value value;
    if (syntax->op == OP_IN) {
        /* The statement has opened this index, if this is its left side. */
        const Binding *binding = find_binding(c, syntax->text);
        if (!binding || binding->syntax != syntax)
            reject(c, "'in' gives a range only on the left of '=' or in a reduction's head");
        value = binding->value;
    } else {
        value = value_of_subscript(c, syntax);
    }
    if (value.kind == VALUE_SPAN) return pick_span(c, value.node, axis);
    if (value.kind == VALUE_LIST || (value.kind == VALUE_DATA && is_tensor(value.node)))
        reject(c, "a subscript cannot be a tensor; gather with an index, as in y[i] = x[at[i]]");
    Node *position = to_index(c, value, "a subscript");
    Complaint complaint = out_of_range(c, "the index", position, axis);
    if (position->op == OP_CONSTANT && position->value.i < 0)
        complaint.message =
            FORMAT(c, "%s; to count from the end, write x[len(x) - 1]", complaint.message);
    complaint.is_per_element = true;
    require_within(c, complaint, 1);
    return (Pick){.kind = PICK_ONE, .start = position};
}

/* `inner` selects from the run `outer`. */
static void push_composed(Checker *c, View *view, Pick outer, Pick inner) {
    if (outer.kind == PICK_NEW && inner.kind == PICK_ONE) return;
    if (outer.kind == PICK_NEW) {
        inner.kind = PICK_NEW;
    } else {
        inner.start = index_add(c->cx, outer.start, index_mul(c->cx, inner.start, outer.step));
        if (inner.step) inner.step = index_mul(c->cx, inner.step, outer.step);
    }
    LIST_PUSH(&c->cx->arena, view, inner);
}

View compose_views(Checker *c, View outer, View inner) {
    if (!outer.count || !inner.count) return outer.count ? outer : inner;
    View view = {0};
    size_t next = 0;
    for (size_t i = 0; i <= inner.count; i++) {
        while (next < outer.count && outer.items[next].kind == PICK_ONE)
            LIST_PUSH(&c->cx->arena, &view, outer.items[next++]);
        if (i == inner.count) break;
        if (inner.items[i].kind == PICK_NEW)
            LIST_PUSH(&c->cx->arena, &view, inner.items[i]);
        else
            push_composed(c, &view, outer.items[next++], inner.items[i]);
    }
    return view;
}

const char *written_path(Checker *c, const Node *syntax) {
    if (syntax->op == OP_NAME) return syntax->text;
    const char *owner = syntax->op == OP_FIELD ? written_path(c, syntax->args[0]) : NULL;
    return owner ? FORMAT(c, "%s.%s", owner, syntax->text) : NULL;
}

View apply_subscripts(Checker *c, View view, Node *syntax) {
    if (syntax->op != OP_SUBSCRIPT) return view;
    view = apply_subscripts(c, view, syntax->args[0]);
    const char *path = written_path(c, syntax->args[0]);
    const char *name = path ? FORMAT(c, "'%s'", path) : "this tensor";
    size_t rank = view_shape(c, view).rank;
    View narrowed = {0};
    size_t next = 0;
    size_t axis = 0;
    for (size_t i = 1; i < syntax->count; i++) {
        Loc outer = enter_syntax(c, syntax->args[i]);
        while (next < view.count && view.items[next].kind == PICK_ONE)
            LIST_PUSH(&c->cx->arena, &narrowed, view.items[next++]);
        if (syntax_is_name(syntax->args[i], "new")) {
            Node *one = ir_index(c->cx, 1);
            LIST_PUSH(&c->cx->arena, &narrowed, (Pick){PICK_NEW, ir_index(c->cx, 0), one, one});
        } else if (next == view.count) {
            if (!rank) reject(c, "too many subscripts: those before this one leave a scalar");
            reject(c, "too many subscripts: %s has %zu ax%s", name, rank, rank == 1 ? "is" : "es");
        } else {
            Axis from = {view.items[next].length,
                         rank == 1 ? name : FORMAT(c, "axis %zu of %s", axis++, name)};
            push_composed(c, &narrowed, view.items[next++], pick_from(c, syntax->args[i], from));
        }
        leave_syntax(c, outer);
    }
    while (next < view.count) LIST_PUSH(&c->cx->arena, &narrowed, view.items[next++]);
    return narrowed;
}

Node *read_view(Checker *c, Node *tensor, View view, const char *name) {
    Context *cx = c->cx;
    Shape shape = view_shape(c, view);
    Nodes indices = fresh_indices(c, shape);
    bool is_whole = shape_type(c, element_of(tensor), shape) == tensor->type;
    Nodes position = {0};
    for (size_t i = 0, next = 0; i < view.count; i++) {
        Pick pick = view.items[i];
        Node *index = pick.kind == PICK_ONE ? NULL : indices.items[next++];
        if (pick.kind == PICK_ONE) nodes_push(cx, &position, pick.start);
        if (pick.kind == PICK_RUN)
            nodes_push(cx, &position, index_add(cx, pick.start, index_mul(cx, index, pick.step)));
        is_whole &= pick.kind == PICK_RUN && position.items[position.count - 1] == index;
    }
    if (is_whole) return tensor;
    Node *element = element_at(c, tensor, position.items, name);
    return shape.rank ? ir_map(cx, indices.items, indices.count, element) : element;
}

static _Noreturn void reject_subscripts(Checker *c, Value value, const Node *syntax) {
    Op key = syntax->args[1]->op;
    if (value.kind == VALUE_DATA && is_index(value.node) && (key == OP_STRING || key == OP_CALL))
        reject(c, "a tensor is loaded by name only where its type is declared, as in "
                  "const w: Tensor<f16, [O, I]> = file[\"w\"]");
    reject(c, "only a tensor has subscripts, and this is %s%s", describe_value(c, value),
           value.kind == VALUE_TUPLE ? "; unpack them with const (a, b) = ..." : "");
}

Value evaluate_subscript(Checker *c, Node *syntax) {
    Node *base = subscripted(syntax);
    Binding *variable = find_variable(c, base);
    if (variable && variable->alias.binding && is_tensor(variable->value.node))
        return data_value(read_place(c, place_within(c, variable, syntax)));
    Value value = value_of(c, base);
    bool is_data = value.kind == VALUE_DATA || value.kind == VALUE_LIST;
    if (!is_data || !is_tensor(to_data(c, value))) reject_subscripts(c, value, syntax);
    Node *tensor = to_data(c, value);
    View view = apply_subscripts(c, whole_view(c, tensor), syntax);
    return data_value(read_view(c, tensor, view, base->text ? base->text : "whole"));
}
