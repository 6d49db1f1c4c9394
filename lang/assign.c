/* assign.c: assignments and index statements.
 *   y[i + 1, 3, :] = e   gives y the value   (update y (origin 1 3 0) (map i _ j e)) */
#include "lang/checker.h"

static void require_mutable(Checker *c, const Binding *binding, const char *action) {
    const char *name = binding->name;
    bool is_data_tensor = binding->value.kind == VALUE_DATA && is_tensor(binding->value.node);
    switch (binding->role) {
    case ROLE_VAR:
    case ROLE_REF: return;
    case ROLE_CONST: reject(c, "cannot %s '%s', which is const; declare it with var", action, name);
    case ROLE_PARAMETER:
        reject(c, "cannot %s the parameter '%s'; %scopy it into a var", action, name,
               is_data_tensor ? "declare it ref to change the caller's tensor, or " : "");
    case ROLE_SIZE: reject(c, "cannot %s the size '%s'", action, name);
    case ROLE_INDEX: reject(c, "cannot %s the index '%s'", action, name);
    }
}

static Binding *target_binding(Checker *c, Node *syntax, const char *action) {
    Node *base = subscripted(syntax);
    Loc outer = enter_syntax(c, base);
    Binding *binding = base->op == OP_NAME ? find_binding(c, base->text) : NULL;
    if (!binding) {
        if (base->op == OP_NAME && !names_value(c, base->text))
            reject(c, "'%s' is not declared; declare it first, with var", base->text);
        value_of(c, base); /* which may know better what is wrong */
        reject(c, "cannot %s this; it takes a variable, or part of one", action);
    }
    require_mutable(c, binding, action);
    if (binding->region != c->region)
        unsupported(c, "changing a variable from inside an if-expression, a reduction or an index "
                       "statement");
    if (base != syntax && !is_tensor(binding->value.node))
        reject(c, "only a tensor has subscripts, and '%s' is %s", binding->name,
               describe_value(c, binding->value));
    leave_syntax(c, outer);
    return binding;
}

static Place place_in(Checker *c, Binding *binding, Node *syntax) {
    if (syntax->op != OP_SUBSCRIPT) return (Place){.binding = binding};
    return (Place){binding, apply_subscripts(c, whole_view(c, binding->value.node), syntax)};
}

Place evaluate_place(Checker *c, Node *syntax, const char *action) {
    return place_in(c, target_binding(c, syntax, action), syntax);
}

Node *read_place(Checker *c, Place place) {
    Node *whole = place.binding->value.node;
    return place.view.count ? read_view(c, whole, place.view, place.binding->name) : whole;
}

/* An undeclared name in a subscript on the left is an implicit loop. */
static size_t open_implicit(Checker *c, Node *syntax, bool is_subscript) {
    if (syntax->op == OP_REDUCTION) return 0;
    if (syntax->op == OP_NAME && (syntax_is_name(syntax, "new") || names_value(c, syntax->text)))
        return 0;
    if (is_subscript && (syntax->op == OP_NAME || syntax->op == OP_IN)) {
        open_index(c, syntax);
        return 1;
    }
    size_t count = 0;
    for (size_t i = 0; i < syntax->count; i++) {
        bool is_base = syntax->op == OP_SUBSCRIPT && !i;
        count += open_implicit(c, syntax->args[i], !is_base);
    }
    return count;
}

/* The statement's own indices, outermost first. */
typedef struct {
    OpenIndex *items[MAX_LOOP_DEPTH];
    size_t count;
} Implicit;

static bool mentions_any(Checker *c, Node *node, const Implicit *implicit) {
    for (size_t i = 0; i < implicit->count; i++)
        if (ir_mentions(c->cx, node, implicit->items[i]->placeholder)) return true;
    return false;
}

/* For each pick, the implicit index that runs along it, or -1. */
static int *match_indices(Checker *c, View view, const Implicit *implicit) {
    static const char scatter[] =
        "a scatter; each subscript on the left must be one index of its own, plus an offset";
    int *runs = arena_array(&c->cx->arena, view.count, sizeof *runs);
    uint64_t used = 0;
    for (size_t i = 0; i < view.count; i++) {
        Pick pick = view.items[i];
        runs[i] = -1;
        if (pick.kind == PICK_RUN && !is_integer_constant(pick.step, 1))
            unsupported(c, "assigning to a slice with a step");
        if (pick.length && mentions_any(c, pick.length, implicit)) unsupported(c, scatter);
        if (!mentions_any(c, pick.start, implicit)) continue;
        for (size_t k = 0; k < implicit->count; k++) {
            Node *offset = index_sub(c->cx, pick.start, implicit->items[k]->placeholder);
            if (!mentions_any(c, offset, implicit)) runs[i] = (int)k;
        }
        if (pick.kind != PICK_ONE || runs[i] < 0 || (used >> runs[i] & 1)) unsupported(c, scatter);
        used |= (uint64_t)1 << runs[i];
    }
    if (used + 1 != (uint64_t)1 << implicit->count) unsupported(c, scatter);
    return runs;
}

static void set_value(Checker *c, Binding *binding, Node *value) {
    limit_depth(c, value);
    binding->value = data_value(to_named(c, value, binding->name));
}

static void update_region(Checker *c, Binding *binding, Nodes origin, Node *region) {
    Node *before = to_variable(c, binding->value.node, binding->name);
    Node *after =
        IR(c->cx, OP_UPDATE, before, ir_origin(c->cx, origin.items, origin.count), region);
    limit_depth(c, after);
    binding->value = data_value(to_variable(c, after, binding->name));
}

/* Writes a map with one index for each axis of the variable. */
static void write_elements(Checker *c, Place place, Node *value, const Implicit *implicit) {
    Context *cx = c->cx;
    const int *runs = match_indices(c, place.view, implicit);
    Nodes slices = fresh_indices(c, view_shape(c, place.view));
    Node *element = element_at(c, value, slices.items, "part");
    Nodes variables = close_indices(c, implicit->count, true, &element);
    Nodes origin = {0};
    Nodes indices = {0};
    for (size_t i = 0, next = 0; i < place.view.count; i++) {
        Pick pick = place.view.items[i];
        Node *index = pick.kind == PICK_ONE ? NULL : slices.items[next++];
        if (pick.kind == PICK_NEW) {
            if (!is_integer_constant(pick.length, 1)) unsupported(c, "assigning to a slice of new");
            element = ir_replace(cx, element, index, ir_index(cx, 0));
            continue;
        }
        if (runs[i] >= 0) {
            const OpenIndex *open = implicit->items[runs[i]];
            if (mentions_any(c, open->first, implicit) || mentions_any(c, open->end, implicit))
                unsupported(c, "a range on the left that depends on another index");
            pick.start = ir_replace(cx, pick.start, open->placeholder, open->first);
            index = variables.items[runs[i]];
        }
        nodes_push(cx, &origin, pick.start);
        nodes_push(cx, &indices, index ? index : ir_index_variable(cx, "one", ir_index(cx, 1)));
    }
    update_region(c, place.binding, origin, ir_map(cx, indices.items, indices.count, element));
}

static void write_indexed(Checker *c, Place place, Value value, const Implicit *implicit) {
    Binding *binding = place.binding;
    binding->assigned_at = c->place;
    Element element = element_of(binding->value.node);
    Shape shape = place.view.count ? view_shape(c, place.view) : shape_of(binding->value.node);
    Node *stored = to_stored(c, value, element, FORMAT(c, "'%s'", binding->name));
    const char *what = FORMAT(c, "cannot assign %s to %s%s of '%s'", describe_value(c, value),
                              place.view.count ? "a part " : "the ",
                              ir_describe(c->cx, shape_type(c, element, shape)), binding->name);
    if (!place.view.count) {
        set_value(c, binding, broadcast_shape(c, stored, shape, what));
        return;
    }
    if (is_tensor(stored)) stored = broadcast_shape(c, stored, shape, what);
    Nodes origin = {0};
    for (size_t i = 0; i < place.view.count; i++) {
        Pick pick = place.view.items[i];
        if (pick.kind == PICK_RUN && is_integer_constant(pick.step, 1))
            nodes_push(c->cx, &origin, pick.start);
    }
    if (origin.count == place.view.count && is_tensor(stored) && !implicit->count)
        update_region(c, binding, origin, stored);
    else
        write_elements(c, place, stored, implicit);
}

void write_place(Checker *c, Place place, Value value) {
    write_indexed(c, place, value, &(Implicit){0});
}

static Op compound_operator(Op assignment) {
    switch (assignment) {
    case OP_ASSIGN_ADD: return OP_ADD;
    case OP_ASSIGN_SUB: return OP_SUB;
    case OP_ASSIGN_MUL: return OP_MUL;
    default: return OP_DIV;
    }
}

void check_assignment(Checker *c, Node *syntax) {
    Node *target = syntax->args[0];
    Binding *binding = target_binding(c, target, "assign to");
    Binding *scope = c->scope;
    Binding *block = c->block;
    c->block = scope;
    Implicit implicit = {.count = open_implicit(c, target, false)};
    OpenIndex *index = c->open;
    for (size_t i = implicit.count; i--; index = index->outer) implicit.items[i] = index;
    Place place = place_in(c, binding, target);
    Node *before = syntax->op == OP_ASSIGN ? NULL : read_place(c, place);
    Value value = value_of(c, syntax->args[1]);
    if (before) value = apply_binary(c, compound_operator(syntax->op), data_value(before), value);
    binding->is_accumulated |= syntax->op == OP_ASSIGN_ADD || syntax->op == OP_ASSIGN_SUB;
    write_indexed(c, place, value, &implicit);
    c->scope = scope;
    c->block = block;
}
