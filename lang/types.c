/* types.c: written types, and fitting a value to one. */
#include "lang/flow.h"

#include <string.h>

Node *expand_type(Checker *c, Node *syntax) {
    Module *module = c->frame->declaration->module;
    if (syntax->op == OP_NAME && find_binding(c, syntax->text)) return syntax;
    for (size_t steps = 0; syntax->op == OP_NAME; steps++) {
        const Declaration *alias = module_find(c, module, syntax->text);
        if (!alias || alias->syntax->op != OP_ALIAS) break;
        if (steps > module->declarations.count)
            reject(c, "'%s' is defined in terms of itself", alias->name);
        const Define *define = take_define(c, alias->name);
        if (define) return define_as_type(c, define);
        syntax = alias->syntax->args[0];
    }
    return syntax;
}

Element evaluate_element(Checker *c, Node *syntax) {
    Value type = value_of(c, syntax);
    if (type.kind != VALUE_TYPE || rank_of(type.node)) {
        locate(c, syntax->loc);
        reject(c, "expected a scalar type such as f32, not %s", describe_value(c, type));
    }
    return element_of(type.node);
}

void require_tensor_for_block_float(Checker *c, const Node *type) {
    if (rank_of(type) || !element_is_block_float(element_of(type)) ||
        c->frame->declaration->module->is_library)
        return;
    reject(c, "only a tensor or a buffer holds %s, whose elements share exponents; use f32",
           element_name(element_of(type)));
}

Node *to_size(Checker *c, Value value) {
    if (value.kind == VALUE_SPAN) return ir_span_length(c->cx, value.node);
    if (value.kind == VALUE_ANY) reject(c, "the size '_' needs a value to take it from");
    Node *size = read_once(c, to_index(c, value, "a size"));
    require_countable(c, size);
    require_le(c, ir_index(c->cx, 0), size,
               (Complaint){"the size {} is negative", .values = {size}});
    return size;
}

/* `given` supplies the sizes written as _. */
static Node *tensor_type(Checker *c, Node *syntax, Shape given) {
    Element element = evaluate_element(c, syntax->args[0]);
    const Node *sizes = syntax->args[1];
    if (!sizes->count) reject(c, "a tensor has at least one axis");
    Shape shape = {0};
    for (size_t axis = 0; axis < sizes->count; axis++) {
        size_t back = sizes->count - axis;
        Value size = value_of(c, sizes->args[axis]);
        bool is_given = size.kind == VALUE_ANY && back <= given.rank;
        shape_add(c, &shape, is_given ? given.sizes[given.rank - back] : to_size(c, size));
    }
    return shape_type(c, element, shape);
}

static Node *written_type(Checker *c, Node *syntax, Shape given) {
    Node *expanded = expand_type(c, syntax);
    if (expanded->op == OP_TENSOR_TYPE) return tensor_type(c, expanded, given);
    Value type = value_of(c, syntax);
    if (type.kind != VALUE_TYPE) reject(c, "expected a type, not %s", describe_value(c, type));
    require_tensor_for_block_float(c, type.node);
    return type.node;
}

Node *evaluate_type(Checker *c, Node *syntax) { return written_type(c, syntax, (Shape){0}); }

static Shape value_shape(Checker *c, Value value) {
    if (value.kind == VALUE_LIST) return list_shape(c, value);
    return value.kind == VALUE_LITERAL ? (Shape){0} : shape_of(to_data(c, value));
}

void bind_sizes(Checker *c, Node *type, Value value) {
    type = expand_type(c, type);
    if (type->op != OP_TENSOR_TYPE) return;
    const Node *sizes = type->args[1];
    Shape given = value_shape(c, value);
    for (size_t axis = 0; axis < sizes->count; axis++) {
        const Node *size = sizes->args[axis];
        size_t back = sizes->count - axis;
        if (size->op != OP_NAME || names_value(c, size->text)) continue;
        if (back > given.rank)
            reject(c, "%s has too few axes to give the size '%s'", describe_value(c, value),
                   size->text);
        declare_name(c, size->text, ROLE_SIZE, data_value(given.sizes[given.rank - back]));
    }
}

/* Where each named size that differs from the given one got its value. */
static void note_bound_sizes(Checker *c, const Node *type, Shape given) {
    if (type->op != OP_TENSOR_TYPE || type->args[1]->count != given.rank) return;
    for (size_t axis = 0; axis < given.rank; axis++) {
        const Binding *size = find_variable(c, type->args[1]->args[axis]);
        if (!size || size->role != ROLE_SIZE || size->value.node == given.sizes[axis]) continue;
        const char *value = ir_describe(c->cx, size->value.node);
        if (strcmp(value, size->name) != 0)
            note(c, size->loc, "'%s' is %s, from here", size->name, value);
    }
}

Node *conform(Checker *c, Value value, Node *type, Fit fit, const char *what) {
    bool is_struct = value.kind == VALUE_STRUCT;
    Node *wanted = written_type(c, type, is_struct ? (Shape){0} : value_shape(c, value));
    const char *mismatch = FORMAT(c, "%s should be %s, but this is %s", what,
                                  ir_describe(c->cx, wanted), describe_value(c, value));
    note(c, type->loc, "the type is written here");
    if (is_struct) reject(c, "%s", mismatch);
    if (fit == FIT_EXACTLY && element_of(to_data(c, value)) != element_of(wanted))
        reject(c, "%s; ref needs the exact type", mismatch);
    Node *stored = to_stored(c, value, element_of(wanted), what);
    note_bound_sizes(c, expand_type(c, type), shape_of(stored));
    stored = (fit == FIT_INITIALISE ? broadcast_shape : fit_shape)(c, stored, shape_of(wanted),
                                                                   mismatch);
    drop_notes(c);
    return stored;
}

Value conform_value(Checker *c, Value value, Node *type, Fit fit, const char *what) {
    const Declaration *wanted = named_struct(c, type);
    if (!wanted) return data_value(conform(c, value, type, fit, what));
    if (value.kind != VALUE_STRUCT || value.node != wanted->syntax)
        reject_with_note(c, type->loc, "the type is written here",
                         "%s should be the struct %s, but this is %s", what, wanted->name,
                         describe_value(c, value));
    return value;
}
