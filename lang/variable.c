/* variable.c: bindings, the journal of their assignments, and the places that refs stand for. */
#include "lang/flow.h"

#include <string.h>

Binding *new_binding(Checker *c, const char *name, Role role, Value value) {
    Binding *binding = arena_alloc(&c->cx->arena, sizeof *binding);
    *binding =
        (Binding){name, role, value, c->place, c->ledger->binding_count++, .region = c->region};
    for (size_t i = 0; value.kind == VALUE_STRUCT && i < value.items.count; i++) {
        const char *path = FORMAT(c, "%s.%s", name, value.node->args[i]->text);
        LIST_PUSH(&c->cx->arena, &binding->fields,
                  new_binding(c, path, role, value.items.items[i]));
    }
    return binding;
}

Node *truth(Checker *c, bool value) { return ir_number(c->cx, TYPE_BOOL, value); }

Binding *new_flag(Checker *c, const char *name) {
    return new_binding(c, name, ROLE_VAR, data_value(truth(c, false)));
}

bool has_items(Value value) {
    return value.kind == VALUE_LIST || value.kind == VALUE_TUPLE || value.kind == VALUE_STRUCT;
}

void set_binding(Checker *c, Binding *binding, Value value) {
    if (binding->region != c->region) {
        need_statements(c);
        reject(c, "'%s' cannot be changed from inside a message", binding->name);
    }
    LIST_PUSH(&c->cx->arena, &c->ledger->journal, (Change){binding, binding->value});
    binding->value = value;
}

Mark mark_journal(const Checker *c) {
    return (Mark){c->ledger->journal.count, c->ledger->binding_count, c->cx->node_count};
}

const Change *find_change(Changes changes, const Binding *binding) {
    for (size_t i = 0; i < changes.count; i++)
        if (changes.items[i].binding == binding) return &changes.items[i];
    return NULL;
}

Changes take_changes(Checker *c, Mark mark) {
    Changes *journal = &c->ledger->journal;
    Changes changes = {0};
    for (size_t i = mark.change; i < journal->count; i++) {
        Binding *binding = journal->items[i].binding;
        if (binding->serial < mark.serial && !find_change(changes, binding))
            LIST_PUSH(&c->cx->arena, &changes, (Change){binding, binding->value});
    }
    for (; journal->count > mark.change; journal->count--) {
        const Change *undone = &journal->items[journal->count - 1];
        undone->binding->value = undone->value;
    }
    return changes;
}

Binding *find_variable(Checker *c, const Node *syntax) {
    if (syntax->op == OP_NAME) return find_binding(c, syntax->text);
    const Binding *owner = syntax->op == OP_FIELD ? find_variable(c, syntax->args[0]) : NULL;
    for (size_t i = 0; owner && i < owner->fields.count; i++)
        if (!strcmp(owner->value.node->args[i]->text, syntax->text)) return owner->fields.items[i];
    return NULL;
}

void add_leaves(Checker *c, Bindings *leaves, Binding *binding) {
    while (binding->alias.binding) binding = binding->alias.binding;
    for (size_t i = 0; i < binding->fields.count; i++)
        add_leaves(c, leaves, binding->fields.items[i]);
    for (size_t i = 0; i < leaves->count; i++)
        if (leaves->items[i] == binding) return;
    if (binding->value.kind == VALUE_DATA) LIST_PUSH(&c->cx->arena, leaves, binding);
}

Place whole_place(Checker *c, Binding *binding) {
    if (!binding->alias.binding) return (Place){binding, .name = binding->name};
    Place outer = whole_place(c, binding->alias.binding);
    return (Place){outer.binding, compose_views(c, outer.view, binding->alias.view), binding->name};
}

Place place_within(Checker *c, Binding *binding, Node *syntax) {
    Place place = whole_place(c, binding);
    place.name = written_path(c, subscripted(syntax));
    if (syntax->op != OP_SUBSCRIPT) return place;
    if (!place.view.count) place.view = whole_view(c, place.binding->value.node);
    place.view = apply_subscripts(c, place.view, syntax);
    return place;
}

Node *read_place(Checker *c, Place place) {
    Node *whole = place.binding->value.node;
    return place.view.count ? read_view(c, whole, place.view, place.binding->name) : whole;
}

Value value_at(Checker *c, Place place) {
    const Binding *binding = place.binding;
    if (place.view.count) return data_value(read_place(c, place));
    if (!binding->fields.count) return binding->value;
    Value value = {.kind = VALUE_STRUCT, .node = binding->value.node};
    for (size_t i = 0; i < binding->fields.count; i++)
        LIST_PUSH(&c->cx->arena, &value.items, read_binding(c, binding->fields.items[i]));
    return value;
}

Value read_binding(Checker *c, Binding *binding) {
    if (binding->is_poisoned) abandon(c);
    return value_at(c, whole_place(c, binding));
}

Binding *declare_alias(Checker *c, const char *name, Place place, Value value) {
    Binding *binding = declare_name(c, name, ROLE_REF, value);
    binding->fields = place.binding->fields;
    if (value.kind == VALUE_STRUCT) return binding;
    const Node *whole = place.binding->value.node;
    if (!place.view.count && value.node->type != whole->type) place.view = whole_view(c, whole);
    binding->alias.binding = place.binding;
    for (size_t i = 0, axis = 0; i < place.view.count; i++) {
        Pick pick = place.view.items[i];
        pick.start = read_once(c, pick.start);
        if (pick.kind != PICK_ONE) pick.length = size_of(value.node, axis++);
        LIST_PUSH(&c->cx->arena, &binding->alias.view, pick);
    }
    return binding;
}

/* The picks that select from the tensor's own axes, each as a run. */
static View runs_of(Checker *c, Place place) {
    if (!place.view.count) return whole_view(c, place.binding->value.node);
    View runs = {0};
    for (size_t i = 0; i < place.view.count; i++) {
        Pick pick = place.view.items[i];
        if (pick.kind == PICK_ONE) pick.length = pick.step = ir_index(c->cx, 1);
        if (pick.kind != PICK_NEW) LIST_PUSH(&c->cx->arena, &runs, pick);
    }
    return runs;
}

/* a < b, as a constant where that is decided. */
static Node *is_below(Checker *c, Node *a, Node *b) {
    Node *known = c->side ? c->side->known : NULL;
    a = index_sealed(c->cx, a);
    b = index_sealed(c->cx, b);
    if (proves_le(c, known, index_offset(c->cx, a, 1), b)) return truth(c, true);
    return proves_le(c, known, b, a) ? truth(c, false) : IR(c->cx, OP_LT, a, b);
}

static Node *run_end(Checker *c, Pick run, bool is_high) {
    Context *cx = c->cx;
    bool goes_back = run.step->op == OP_CONSTANT && run.step->value.i < 0;
    if (goes_back == is_high) return run.start;
    return index_add(cx, run.start, index_mul(cx, index_offset(cx, run.length, -1), run.step));
}

static Node *are_apart(Checker *c, Pick a, Pick b) {
    Context *cx = c->cx;
    Node *a_is_first = is_below(c, run_end(c, a, true), run_end(c, b, false));
    Node *apart = IR(cx, OP_OR, a_is_first, is_below(c, run_end(c, b, true), run_end(c, a, false)));
    Node *step = is_integer_constant(a.length, 1) ? b.step : a.step;
    if (step != b.step && !is_integer_constant(b.length, 1)) return apart;
    Node *phase = index_mod(cx, index_sub(cx, a.start, b.start), step);
    return IR(cx, OP_OR, apart, IR(cx, OP_NE, phase, ir_index(cx, 0)));
}

static bool share_a_leaf(Checker *c, Place a, Place b) {
    Bindings of_a = {0};
    Bindings of_b = {0};
    add_leaves(c, &of_a, a.binding);
    add_leaves(c, &of_b, b.binding);
    size_t total = of_a.count + of_b.count;
    add_leaves(c, &of_a, b.binding);
    return of_a.count < total;
}

void require_apart(Checker *c, Place a, Place b, Loc a_loc) {
    Context *cx = c->cx;
    if (!share_a_leaf(c, a, b)) return;
    Node *apart = truth(c, false);
    Node *is_empty = apart;
    if (a.view.count || b.view.count) {
        /* A struct and a slice of its field meet, unless the slice is empty. */
        View left = runs_of(c, a.binding->fields.count ? b : a);
        View right = runs_of(c, b.binding->fields.count ? a : b);
        for (size_t i = 0; i < left.count && i < right.count; i++) {
            apart = IR(cx, OP_OR, apart, are_apart(c, left.items[i], right.items[i]));
            Node *fewest = index_min(cx, left.items[i].length, right.items[i].length);
            is_empty = IR(cx, OP_OR, is_empty, is_below(c, fewest, ir_index(cx, 1)));
        }
    }
    const char *message = FORMAT(c, "two ref arguments overlap in '%s'", b.name);
    if (is_integer_constant(apart, 0) && !is_integer_constant(is_empty, 1))
        reject_with_note(c, a_loc, "the other one is here", "%s", message);
    require_true(c, IR(cx, OP_OR, apart, is_empty), message);
}
