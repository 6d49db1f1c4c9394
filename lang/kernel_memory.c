/* kernel_memory.c: a mover's assignments, which are copies between blocks and the kernel's tensors.
 *   p = a[m, n]   is   (fill p (map i j (at a (add m i) (add n j))))
 *   y[m, n] = r   is   (write y (origin m n) (map i j (at r i j)))      over the spans' lengths */
#include "lang/kernel.h"

static const char NO_BROADCAST[] = "; a copy never broadcasts";

bool is_memory(const Checker *c, const Binding *binding) {
    return c->kernel && binding->value.kind == VALUE_DATA &&
           map_get(&c->kernel->kernel->memory, binding->value.node) == binding;
}

static void refuse_view(Checker *c, const Binding *name, const Binding *written) {
    for (size_t i = 0; i < name->fields.count && name->role != ROLE_REF; i++)
        refuse_view(c, name->fields.items[i], written);
    if (name == written || name->alias.binding || name->value.kind != VALUE_DATA ||
        !ir_mentions(c->cx, name->value.node, written->value.node))
        return;
    reject_with_note(c, name->loc, FORMAT(c, "'%s' is declared here", name->name),
                     "cannot change '%s' while '%s' stands for what it held: '%s' keeps no copy "
                     "of a tensor",
                     written->name, name->name, thread_name(c->kernel->thread));
}

void require_no_views(Checker *c, const Binding *written) {
    const Binding *scope = c->scope;
    for (const Frame *frame = c->frame; frame; frame = frame->caller) {
        for (; scope; scope = scope->outer) refuse_view(c, scope, written);
        scope = frame->caller_scope;
    }
}

static Node *as_map(Checker *c, Node *value) {
    if (value->op == OP_MAP) return value;
    Nodes indices = ir_indices_for(c->cx, value);
    return ir_map(c->cx, indices.items, indices.count,
                  element_at(c, value, indices.items, "copied"));
}

void write_memory(Checker *c, Binding *binding, Nodes origin, Node *value) {
    Context *cx = c->cx;
    Node *memory = binding->value.node;
    require_allowed_value(c, memory);
    need_statements(c);
    require_no_views(c, binding);
    Node *map = as_map(c, value);
    require_copy(c, map, memory);
    Node *corner = ir_origin(cx, origin.items, rank_of(memory));
    bool is_whole = !origin.count || map->type == memory->type;
    nodes_push(cx, c->statements,
               is_whole && find_held(c, memory) ? IR(cx, OP_FILL, memory, map)
                                                : IR(cx, OP_WRITE, memory, corner, map));
}

static Node *size_from_end(Checker *c, Shape shape, size_t back) {
    return back <= shape.rank ? shape.sizes[shape.rank - back] : ir_index(c->cx, 1);
}

/* Shapes are compared from their last axes, so a vector is a first row. */
static void require_fit(Checker *c, Shape slice, Shape block, const char *name) {
    for (size_t back = slice.rank > block.rank ? slice.rank : block.rank; back; back--) {
        Node *needed = size_from_end(c, slice, back);
        Node *room = size_from_end(c, block, back);
        const char *unit = back == 1 ? "columns" : back == 2 ? "rows" : "matrices";
        const char *message = FORMAT(c, "a copy of {} %s does not fit %s, which has {}%s", unit,
                                     name, is_integer_constant(room, 1) ? NO_BROADCAST : "");
        require_le(c, needed, room, (Complaint){message, .values = {needed, room}});
    }
}

/* The corner of `value` that has this shape, which may have more or fewer axes. */
static Node *corner_of(Checker *c, Node *value, Shape shape) {
    Nodes indices = fresh_indices(c, shape);
    Node *inner[TL_MAX_RANK];
    for (size_t back = 1; back <= rank_of(value); back++)
        inner[rank_of(value) - back] =
            back <= shape.rank ? indices.items[shape.rank - back] : ir_index(c->cx, 0);
    return ir_map(c->cx, indices.items, indices.count, element_at(c, value, inner, "copied"));
}

static const Held *source_block(Checker *c, Node *value) {
    const Held *held = c->kernel->held;
    Node *element = ir_last(as_map(c, value));
    while (element->op == OP_CAST || element->op == OP_BITCAST) element = element->args[1];
    while (held && !(element->op == OP_AT && element->args[0] == held->variable))
        held = held->outer;
    return held;
}

static void copy_to_block(Checker *c, Place place, Shape room, Node *value) {
    Context *cx = c->cx;
    Node *block = place.binding->value.node;
    require_fit(c, shape_of(value), room, FORMAT(c, "the block '%s'", place.name));
    Shape shape = {0};
    for (size_t back = room.rank; back; back--)
        shape_add(c, &shape, size_from_end(c, shape_of(value), back));
    value = corner_of(c, value, shape);
    if (!place.view.count || read_view(c, block, place.view, place.name) == block) {
        write_memory(c, place.binding, (Nodes){0}, value);
        return;
    }
    if (value->type != shape_type(c, element_of(value), room))
        write_elements(c, place, OP_ASSIGN, ir_number(cx, element_of(value), 0), 0);
    View corner = {0};
    for (size_t axis = 0; axis < shape.rank; axis++)
        LIST_PUSH(&cx->arena, &corner,
                  (Pick){PICK_RUN, ir_index(cx, 0), shape.sizes[axis], ir_index(cx, 1)});
    place.view = compose_views(c, place.view, corner);
    write_elements(c, place, OP_ASSIGN, value, 0);
}

void copy_to_place(Checker *c, Place place, Value value) {
    Node *memory = place.binding->value.node;
    Shape shape = place.view.count ? view_shape(c, place.view) : shape_of(memory);
    const char *name = FORMAT(c, "'%s'", place.name);
    require_allowed_value(c, memory);
    Node *copied = to_stored(c, value, element_of(memory), name);
    require_copy(c, as_map(c, copied), memory);
    const char *what = FORMAT(c, "cannot copy %s to %s%s, which is %s", describe_value(c, value),
                              place.view.count ? "this part of " : "", name,
                              ir_describe(c->cx, shape_type(c, element_of(memory), shape)));
    if (shape.rank && find_held(c, memory)) {
        copy_to_block(c, place, shape, copied);
        return;
    }
    const Held *source = shape.rank ? source_block(c, copied) : NULL;
    if (source) {
        const char *part = copied == source->variable ? "" : "this part of ";
        require_fit(c, shape, shape_of(copied),
                    FORMAT(c, "%sthe block '%s'", part, source->variable->text));
        copied = corner_of(c, copied, shape);
    }
    copied = fit_shape(c, copied, shape, what);
    if (place.view.count)
        write_elements(c, place, OP_ASSIGN, copied, 0);
    else
        write_memory(c, place.binding, (Nodes){0}, copied);
}

Value pin_read(Checker *c, Value value) {
    if (!in_mover(c) || c->open || value.kind != VALUE_DATA || value.node->op != OP_AT)
        return value;
    require_still_held(c, value.node);
    /* Only the side that is taken may read. */
    for (Side *side = c->side; side; side = side->outer) side->is_relied_on = true;
    const char *name = FORMAT(c, "%s_element", value.node->args[0]->text);
    return data_value(to_variable(c, value.node, name));
}
