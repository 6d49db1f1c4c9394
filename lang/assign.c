/* assign.c: assignments and index statements.
 *   y[i + 1, 3, :] = e   gives y the value   (update y (origin 1 3 0) (map i _ j e)) */
#include "lang/flow.h"
#include "lang/host.h"
#include "lang/kernel.h"

#include <string.h>

static void require_mutable(Checker *c, const Binding *binding, const char *action) {
    const char *name = binding->name;
    const char *message = NULL;
    switch (binding->role) {
    case ROLE_VAR:
    case ROLE_REF: return;
    case ROLE_CONST: message = FORMAT(c, "'%s', which is const; declare it with var", name); break;
    case ROLE_PARAMETER:
        message = FORMAT(c,
                         "the parameter '%s'; declare it ref to change the caller's value, or "
                         "copy it into a var",
                         name);
        break;
    case ROLE_SIZE: message = FORMAT(c, "the size '%s'", name); break;
    case ROLE_INDEX: message = FORMAT(c, "the index '%s'", name); break;
    case ROLE_AWAITED:
        message = FORMAT(c, "'%s': an awaited block is read-only; reserve one to write to", name);
        break;
    }
    reject_with_note(c, binding->loc, FORMAT(c, "'%s' is declared here", name), "cannot %s %s",
                     action, message);
}

static _Noreturn void reject_target(Checker *c, Node *base, const char *action) {
    if (base->op == OP_NAME && !names_value(c, base->text)) {
        Suggestion suggestion = {.word = base->text};
        for (const Binding *binding = c->scope; binding; binding = binding->outer)
            suggestion_consider(&suggestion, binding->name);
        reject(c, "'%s' is not declared%s", base->text,
               suggestion.best ? suggestion_advice(c, &suggestion)
                               : "; declare it first, with var");
    }
    const Declaration *constant = base->op == OP_NAME ? find_declaration(c, base->text) : NULL;
    if (constant && constant->syntax->op == OP_DECLARE_CONST)
        reject_with_note(c, constant->syntax->loc, FORMAT(c, "'%s' is declared here", base->text),
                         "cannot %s '%s', which is const; copy it into a var", action, base->text);
    value_of(c, base); /* which may know better what is wrong */
    reject(c, "cannot %s a value that is not a variable or part of one", action);
}

static Binding *target_binding(Checker *c, Node *syntax, const char *action) {
    Node *base = subscripted(syntax);
    Loc outer = enter_syntax(c, base);
    Binding *binding = find_variable(c, base);
    if (!binding || binding->is_poisoned) reject_target(c, base, action);
    require_mutable(c, binding, action);
    if (base != syntax && (binding->value.kind != VALUE_DATA || !is_tensor(binding->value.node)))
        reject(c, "only a tensor has subscripts, and '%s' is %s", written_path(c, base),
               describe_value(c, binding->value));
    leave_syntax(c, outer);
    return binding;
}

Place evaluate_place(Checker *c, Node *syntax, const char *action) {
    return place_within(c, target_binding(c, syntax, action), syntax);
}

static void set_value(Checker *c, Binding *binding, Node *value) {
    limit_depth(c, value);
    if (c->kernel) require_allowed_value(c, value);
    if (is_memory(c, binding))
        write_memory(c, binding, (Nodes){0}, value);
    else
        set_binding(c, binding, data_value(to_named(c, value, binding->name)));
}

void update_region(Checker *c, Binding *binding, Nodes origin, Node *region) {
    if (is_memory(c, binding)) {
        write_memory(c, binding, origin, region);
        return;
    }
    if (c->open && region->type == binding->value.node->type) {
        set_value(c, binding, region);
        return;
    }
    Node *before = to_variable(c, binding->value.node, binding->name);
    Node *after =
        IR(c->cx, OP_UPDATE, before, ir_origin(c->cx, origin.items, origin.count), region);
    limit_depth(c, after);
    set_binding(c, binding, data_value(to_variable(c, after, binding->name)));
}

static void assign_struct(Checker *c, Place place, Op op, Value value) {
    const Binding *binding = place.binding;
    if (op != OP_ASSIGN) reject(c, "a struct has no arithmetic; change one of its fields");
    if (value.kind != VALUE_STRUCT || value.node != binding->value.node)
        reject(c, "cannot assign %s to '%s', which is %s", describe_value(c, value), place.name,
               describe_value(c, binding->value));
    for (size_t i = 0; i < binding->fields.count; i++)
        write_place(c, whole_place(c, binding->fields.items[i]), value.items.items[i]);
}

/* The origin of a view that is a box with all of the tensor's axes; else empty. */
static Nodes box_origin(Checker *c, View view) {
    Nodes origin = {0};
    for (size_t i = 0; i < view.count; i++) {
        Pick pick = view.items[i];
        if (pick.kind != PICK_RUN || !is_integer_constant(pick.step, 1)) return (Nodes){0};
        nodes_push(c->cx, &origin, pick.start);
    }
    return origin;
}

void assign_place(Checker *c, Place place, Op op, Value value, size_t count) {
    Binding *binding = place.binding;
    if (binding->value.kind == VALUE_STRUCT) {
        assign_struct(c, place, op, value);
        return;
    }
    if (is_memory(c, binding) && op == OP_ASSIGN && !count &&
        (value.kind == VALUE_LIST || (value.kind == VALUE_DATA && is_tensor(value.node)))) {
        copy_to_place(c, place, value);
        return;
    }
    Node *whole = binding->value.node;
    Element element = element_of(whole);
    Shape shape = place.view.count ? view_shape(c, place.view) : shape_of(whole);
    const char *name = FORMAT(c, "'%s'", place.name);
    bool is_shared = binding->serial < c->shared_below && is_tensor(whole);
    if (op != OP_ASSIGN && !count && !is_shared) {
        value = apply_binary(c, op, data_value(read_place(c, place)), value);
        op = OP_ASSIGN;
    }
    const char *what = FORMAT(c, "cannot assign %s to %s%s, which is %s", describe_value(c, value),
                              place.view.count ? "this part of " : "", name,
                              ir_describe(c->cx, shape_type(c, element, shape)));
    note(c, binding->loc, "'%s' is declared here", binding->name);
    if (op != OP_ASSIGN) {
        Value sample = data_value(ir_number(c->cx, element, 0));
        Element computed = common_element(c, sample, value);
        to_stored(c, data_value(ir_number(c->cx, computed, 0)), element, name);
        element = computed;
        if (!place.view.count) place.view = whole_view(c, whole);
    }
    Node *stored = to_stored(c, value, element, name);
    if (!place.view.count || is_tensor(stored)) stored = broadcast_shape(c, stored, shape, what);
    drop_notes(c);
    Nodes origin = box_origin(c, place.view);
    if (!place.view.count)
        set_value(c, binding, stored);
    else if (op == OP_ASSIGN && origin.count && is_tensor(stored) && !count)
        update_region(c, binding, origin, stored);
    else
        write_elements(c, place, op, stored, count);
}

void write_place(Checker *c, Place place, Value value) {
    assign_place(c, place, OP_ASSIGN, value, 0);
}

static Op operator_of(const Node *assignment) {
    switch (assignment->op) {
    case OP_ASSIGN_ADD: return OP_ADD;
    case OP_ASSIGN_SUB: return OP_SUB;
    case OP_ASSIGN_MUL: return OP_MUL;
    case OP_ASSIGN_DIV: return OP_DIV;
    default: return OP_ASSIGN;
    }
}

/* An undeclared name in a subscript on the left is an implicit loop. */
static void find_implicit(Checker *c, Node *syntax, bool is_subscript, Nodes *found) {
    if (syntax->op == OP_REDUCTION) return;
    if (syntax->op == OP_NAME && (syntax_is_name(syntax, "new") || names_value(c, syntax->text)))
        return;
    if (is_subscript && (syntax->op == OP_NAME || syntax->op == OP_IN)) {
        for (size_t i = 0; syntax->op == OP_NAME && i < found->count; i++)
            if (!strcmp(found->items[i]->text, syntax->text)) return;
        nodes_push(c->cx, found, syntax);
        return;
    }
    for (size_t i = 0; i < syntax->count; i++) {
        bool is_base = (syntax->op == OP_SUBSCRIPT || syntax->op == OP_FIELD) && !i;
        find_implicit(c, syntax->args[i], !is_base, found);
    }
}

static Nodes implicit_indices(Checker *c, const Node *assignment) {
    Nodes found = {0};
    find_implicit(c, assignment->args[0], false, &found);
    return found;
}

static Value assign_as_formula(Checker *c, Node *syntax) {
    Binding *binding = target_binding(c, syntax->args[0], "assign to");
    Nodes indices = implicit_indices(c, syntax);
    for (size_t i = 0; i < indices.count; i++) open_index(c, indices.items[i]);
    Place place = place_within(c, binding, syntax->args[0]);
    Op op = operator_of(syntax);
    Node *whole = place.binding->value.node;
    Value value = value_of(c, syntax->args[1]);
    /* In x += f(x), x is read before f can change it. */
    if (op != OP_ASSIGN && place.binding->value.node != whole) {
        Node *before = place.view.count ? read_view(c, whole, place.view, place.name) : whole;
        value = apply_binary(c, op, data_value(before), value);
        op = OP_ASSIGN;
    }
    assign_place(c, place, op, value, indices.count);
    return (Value){0};
}

/* The loops write to a variable of their own, so the right side sees none of their writes. */
static Value assign_in_loops(Checker *c, Node *syntax) {
    Binding *binding = target_binding(c, syntax->args[0], "assign to");
    Binding *target = whole_place(c, binding).binding;
    Value before = target->value;
    Nodes indices = implicit_indices(c, syntax);
    for (size_t i = 0; i < indices.count; i++) open_as_loop(c, indices.items[i], syntax);
    Place place = place_within(c, binding, syntax->args[0]);
    Value value = value_of(c, syntax->args[1]);
    if (target->value.node != before.node)
        reject(c, "'%s' is passed as ref inside the statement that assigns to it", place.name);
    if (is_memory(c, target)) {
        require_unread(c, syntax->args[1], binding->name);
        assign_place(c, place, operator_of(syntax), value, 0);
        close_loops(c, indices.count, NULL, 0);
        return (Value){0};
    }
    Accumulator written = new_accumulator(c, target->name, before.node, indices.count);
    place.binding = written.binding;
    place.binding->serial = target->serial; /* so that it is as shared as the target is */
    assign_place(c, place, operator_of(syntax), value, 0);
    close_loops(c, indices.count, &written, 1);
    set_binding(c, target, place.binding->value);
    return (Value){0};
}

void check_assignment(Checker *c, Node *syntax) {
    if (implicit_indices(c, syntax).count)
        with_indices(c, syntax, assign_as_formula, assign_in_loops);
    else if (!assign_to_handle(c, syntax))
        assign_as_formula(c, syntax);
}
