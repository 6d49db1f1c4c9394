/* print_statement.c: declarations and assignments.
 * A value goes into the variable that held its last version, where nothing needs that any more. */
#include "compiler/ir/algebra.h"
#include "compiler/ir/kernel.h"
#include "lang/printer.h"

#include <string.h>

Line *add_line(Printer *p, Phrase *text) {
    Line *line = arena_alloc(p->arena, sizeof *line);
    line->text = text;
    LIST_PUSH(p->arena, &p->scope->lines, line);
    forget_indices(p);
    return line;
}

bool is_spent(const Printer *p, const Node *variable) {
    const Scope *scope = p->scope;
    const Slot *slot = slot_of(p, variable);
    return map_get(&scope->owned, variable) && slot->holder == variable && !slot->is_parameter &&
           map_count(&scope->last_use, variable) <= (int64_t)scope->position + 1;
}

Phrase *scalar_phrase(Printer *p, Node *value, bool is_stored) {
    Phrase *(*phrase_of)(Printer *, Axes *, Node *) = is_stored ? stored_phrase : value_phrase;
    Phrase *phrase = phrase_of(p, &(Axes){0}, value);
    return phrase ? phrase : phrase_of(p, NULL, value);
}

static void declare(Printer *p, const Slot *slot, const Node *type, Phrase *value) {
    Phrase *text = WORD(p, slot->name);
    if (type) text = FORM(p, "$: $", text, type_phrase(p, type));
    add_line(p, value ? FORM(p, "$ =\n$", text, value) : text)->declared = slot;
}

static void declare_zeros(Printer *p, Slot *slot, const Node *type) {
    slot->is_assigned = true;
    declare(p, slot, type, NULL);
}

/* `target` is what is written on the left, and `old` what that reads as on the right. */
static void store(Printer *p, Slot *slot, Phrase *target, const Phrase *old, Phrase *value,
                  PhraseKind guard) {
    const char *form = "$ =\n$";
    if (value->parts.count == 2 && value->parts.items[0] == old && value->form[0] == '$' &&
        strchr("+-*/", value->form[2])) {
        form = arena_format(p->arena, "$ %c=\n$", value->form[2]);
        value = value->parts.items[1];
    }
    slot->is_assigned = true;
    add_line(p, FORM(p, form, target, guarded_phrase(p, guard, value)));
}

/* A box of a tensor, and the element that goes to each place of it. */
typedef struct {
    Node *tensor; /* its present value, or failing that any with its type */
    Node *origin[TL_MAX_RANK];
    Node *indices[TL_MAX_RANK]; /* null where the box is one element thick */
    Node *element;
} Region;

static Region region_of(Printer *p, Node *tensor, const Node *origin, Node *value) {
    Context *cx = p->cx;
    Nodes indices = value->op == OP_MAP ? ir_indices(cx, value) : ir_indices_for(cx, value);
    Region region = {.tensor = tensor};
    for (size_t axis = 0; axis < indices.count; axis++) {
        region.origin[axis] = origin ? origin->args[axis] : ir_index(cx, 0);
        if (is_integer_constant(range_end(indices.items[axis]), 1))
            indices.items[axis] = ir_index(cx, 0);
        else
            region.indices[axis] = indices.items[axis];
    }
    region.element = value->op == OP_MAP ? ir_map_element(cx, value, indices.items)
                                         : ir_at(cx, value, indices.items);
    return region;
}

static bool is_in_mover(const Printer *p) {
    return p->thread && thread_kind(p->thread) != THREAD_COMPUTE;
}

/* An axis of size 1 stays one, but for a mover's single element: only as a scalar may a part of
 * its value be named, since a name for a slice would be a view. */
static bool is_sliced(const Printer *p, const Region *region, size_t axis) {
    if (region->indices[axis]) return true;
    bool is_scalar = is_in_mover(p);
    for (size_t i = 0; i < rank_of(region->tensor); i++) is_scalar &= !region->indices[i];
    return !is_scalar && is_integer_constant(size_of(region->tensor, axis), 1);
}

static Axes region_axes(Printer *p, const Region *region) {
    Axes axes = {0};
    for (size_t axis = 0; axis < rank_of(region->tensor); axis++)
        if (is_sliced(p, region, axis)) add_axis(p, &axes, region->indices[axis]);
    return axes;
}

/* Whether a read is of a block's corner, in the order of the axes. */
static bool reads_corner(const Printer *p, const Axes *axes, const Node *read) {
    if (read->op != OP_AT || !map_get(&p->blocks, read->args[0])) return false;
    size_t rank = read->count - 1;
    for (size_t back = 1; back <= rank || back <= axes->rank; back++) {
        const Node *index = back <= axes->rank ? axes->indices[axes->rank - back] : NULL;
        const Node *subscript = back <= rank ? read->args[read->count - back] : NULL;
        if (index ? subscript != index : subscript && !is_integer_constant(subscript, 0))
            return false;
    }
    return true;
}

/* Null where a mover cannot say it with whole tensors, since its copies never broadcast. */
static Phrase *copied_phrase(Printer *p, Axes *axes, Node *element) {
    Phrase *value = stored_phrase(p, axes, element);
    if (!value || !value->rank || !is_in_mover(p)) return value;
    for (size_t axis = 0; axis < axes->rank; axis++)
        if (axes->indices[axis] && !(value->axes >> (axes->rank - 1 - axis) & 1)) return NULL;
    return value;
}

bool store_corner(Printer *p, Slot *slot, Node *map) {
    Region region = region_of(p, slot->holder, NULL, map);
    Axes axes = {0};
    for (size_t axis = 0; axis < rank_of(map); axis++)
        if (axes.rank || region.indices[axis]) add_axis(p, &axes, region.indices[axis]);
    Phrase *value = copied_phrase(p, &axes, region.element);
    if (!value || (!value->rank && map->type != slot->holder->type)) return false;
    store(p, slot, WORD(p, slot->name), NULL, value, PHRASE_PLAIN);
    return true;
}

static bool store_slices(Printer *p, Slot *slot, const Region *region) {
    Axes axes = region_axes(p, region);
    Phrases subscripts = {0};
    Nodes position = {0};
    for (size_t axis = 0; axis < rank_of(region->tensor); axis++) {
        Node *size = size_of(region->tensor, axis);
        Node *start = region->origin[axis];
        Node *index = region->indices[axis];
        Node *length = index ? range_end(index) : is_sliced(p, region, axis) ? size : NULL;
        if (axes.may_be_empty &&
            (ir_contains(p->cx, start, OP_AT) || !is_within(p, start, length, size)))
            return false;
        LIST_PUSH(p->arena, &subscripts,
                  length ? slice_phrase(p, start, length, size) : index_phrase(p, start));
        nodes_push(p->cx, &position, index ? index_add(p->cx, start, index) : start);
    }
    bool is_copy_out = axes.rank && is_in_mover(p) && !map_get(&p->blocks, region->tensor);
    Phrase *value = is_copy_out && reads_corner(p, &axes, region->element)
                        ? value_phrase(p, NULL, region->element->args[0])
                        : copied_phrase(p, &axes, region->element);
    if (!value || (is_copy_out && value->rank && value->rank < axes.rank)) return false;
    const Phrase *old = read_phrase(p, &axes, ir_at(p->cx, region->tensor, position.items));
    store(p, slot, subscripted_phrase(p, WORD(p, slot->name), subscripts, (Phrase){0}), old, value,
          PHRASE_PLAIN);
    return true;
}

static Node *simplify_sums(Rewriter *r, Node *node) {
    bool is_sum = (node->op == OP_ADD || node->op == OP_SUB) && is_index(node);
    return is_sum ? index_simplify(r->cx, node) : node;
}

typedef struct {
    Context *cx;
    NodeMap parents;
    Nodes repeated;
} Repeats;

/* Stays out of the sides of a branch, and of a reduction: they are not always evaluated. */
static bool find_repeats(void *state, Node *node) {
    Repeats *repeats = state;
    if (op_info(node->op)->kind != KIND_ELEMENTWISE || node->op == OP_BRANCH) return false;
    for (size_t i = 0; i < node->count; i++)
        if (node->args[i]->op == OP_REDUCE &&
            map_add(repeats->cx, &repeats->parents, node->args[i], 1) == 2)
            nodes_push(repeats->cx, &repeats->repeated, node->args[i]);
    return true;
}

/* Index notation cannot well name a part, so a reduction that is used twice gets a tensor. */
static bool name_reductions(Printer *p, Region *region) {
    Context *cx = p->cx;
    Repeats repeats = {.cx = cx};
    ir_walk(cx, region->element, find_repeats, &repeats);
    Nodes indices = {0};
    for (size_t axis = 0; axis < rank_of(region->tensor); axis++)
        if (region->indices[axis]) nodes_push(cx, &indices, region->indices[axis]);
    for (size_t i = 0; i < repeats.repeated.count; i++) {
        Node *reduction = repeats.repeated.items[i];
        Node *value =
            indices.count ? ir_map(cx, indices.items, indices.count, reduction) : reduction;
        Node *variable = ir_data_variable(cx, "total", value->type);
        Slot *slot = new_slot(p, variable->text);
        assign_slot(p, slot, value);
        occupy(p, slot, variable);
        Node *read = indices.count ? ir_at(cx, variable, indices.items) : variable;
        region->element = ir_replace(cx, region->element, reduction, read);
    }
    return repeats.repeated.count;
}

/* Each index runs over the tensor's own positions, not the box's. */
static void store_elements(Printer *p, Slot *slot, const Region *region) {
    Context *cx = p->cx;
    Rewriter shift = {.cx = cx};
    Node *position[TL_MAX_RANK];
    size_t rank = rank_of(region->tensor);
    for (size_t axis = 0; axis < rank; axis++) {
        Node *start = region->origin[axis];
        Node *index = region->indices[axis];
        position[axis] = start;
        if (!index) continue;
        position[axis] = ir_loop_variable(cx, index->text, start,
                                          index_add(cx, start, range_end(index)), ir_index(cx, 1));
        map_put(cx, &shift.done, index, index_sub(cx, position[axis], start));
        if (!is_integer_constant(start, 0)) shift.after = simplify_sums;
    }
    Node *element = rewrite(&shift, region->element);
    Phrases subscripts = {0};
    for (size_t axis = 0; axis < rank; axis++)
        LIST_PUSH(p->arena, &subscripts,
                  region->indices[axis]
                      ? range_phrase(p, position[axis], element, size_of(region->tensor, axis))
                      : index_phrase(p, position[axis]));
    const Phrase *old = slot_of(p, region->tensor)
                            ? read_phrase(p, NULL, ir_at(cx, region->tensor, position))
                            : NULL;
    store(p, slot, subscripted_phrase(p, WORD(p, slot->name), subscripts, (Phrase){0}), old,
          stored_phrase(p, NULL, element), PHRASE_GUARDED);
}

static bool is_zero(const Node *value) { return value->op == OP_CONSTANT && !value->value.i; }

static void declare_tensor(Printer *p, Slot *slot, Node *value) {
    if (value->op == OP_EMPTY || (value->op == OP_MAP && is_zero(ir_last(value)))) {
        declare_zeros(p, slot, value->type);
        return;
    }
    Region region = region_of(p, ir_variable(p->cx, slot->name, value->type), NULL, value);
    Axes axes = region_axes(p, &region);
    Phrase *whole = value_phrase(p, &axes, region.element);
    if (!whole && name_reductions(p, &region)) whole = value_phrase(p, &axes, region.element);
    if (!whole) {
        declare_zeros(p, slot, value->type);
        store_elements(p, slot, &region);
        return;
    }
    /* Without a type, a constant would stay a list. */
    bool has_shape = whole->rank == axes.rank && *whole->form != '[';
    for (size_t axis = 0; axis < axes.rank; axis++)
        has_shape &= !axes.indices[axis] || whole->axes >> (axes.rank - 1 - axis) & 1;
    if (has_shape)
        declare(p, slot, NULL, whole);
    else
        declare(p, slot, value->type, stored_phrase(p, &axes, region.element));
}

void store_region(Printer *p, Slot *slot, const Node *origin, Node *value) {
    Region region = region_of(p, slot->holder, origin, value);
    if (store_slices(p, slot, &region)) return;
    if (!name_reductions(p, &region) || !store_slices(p, slot, &region))
        store_elements(p, slot, &region);
}

void assign_slot(Printer *p, Slot *slot, Node *value) {
    bool is_formula = is_tensor(value) && value->op != OP_VAR;
    if (slot->holder && value->op == OP_EMPTY) return;
    if (slot->holder && is_formula) {
        store_region(p, slot, NULL, value);
    } else if (slot->holder) {
        store(p, slot, WORD(p, slot->name), name_phrase(p, slot->name, slot->holder),
              scalar_phrase(p, value, true), PHRASE_PLAIN);
    } else if (is_formula) {
        declare_tensor(p, slot, value);
    } else {
        Phrase *phrase = scalar_phrase(p, value, value->op == OP_CONSTANT);
        declare(p, slot, phrase->element == element_of(value) ? NULL : value->type, phrase);
    }
}

/* Where the variable is due to end up if that is free, else a new slot. */
static Slot *slot_for(Printer *p, const Node *variable, bool is_read_later) {
    Slot *wanted = map_get(&p->scope->wanted, variable);
    bool is_free = wanted && is_spent(p, wanted->holder) &&
                   !(is_read_later &&
                     map_count(&p->scope->last_use, wanted->holder) > (int64_t)p->scope->position);
    p->scope->replaces_carried |= is_free && is_tensor(variable);
    if (is_free) return wanted;
    const Node *span = map_get(&p->stepped, variable);
    return new_slot(p, span ? arena_format(p->arena, "%s_step", span->text) : variable->text);
}

Slot *start_from(Printer *p, Node *variable, Node *value, bool may_share) {
    if (may_share && value->op == OP_VAR && is_spent(p, value) && !is_loop_variable(value))
        return slot_of(p, value);
    Slot *slot = slot_for(p, variable, true);
    assign_slot(p, slot, value);
    return slot;
}

void print_let(Printer *p, Node *let) {
    Node *variable = let->args[0];
    Node *value = let->args[1];
    if (value->op == OP_CHOICE) return;
    Slot *slot;
    if (value->op == OP_UPDATE) {
        slot = start_from(p, variable, value->args[0], true);
        slot->holder = value->args[0];
        store_region(p, slot, value->args[1], value->args[2]);
    } else if (value->op == OP_VAR) {
        slot = start_from(p, variable, value, true);
    } else if (value->op == OP_VIEW) {
        slot = slot_for(p, variable, false);
        assign_slot(p, slot, IR(p->cx, OP_EMPTY, value->type));
        occupy(p, slot, variable);
        print_view(p, variable, value->args[1]);
    } else {
        slot = slot_for(p, variable, false);
        size_t earlier = p->scope->lines.count;
        assign_slot(p, slot, value);
        if (p->scope->lines.count == earlier + 1)
            p->scope->lines.items[earlier]->variable = variable;
    }
    occupy(p, slot, variable);
}
