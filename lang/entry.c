/* entry.c: an entry point's parameters become variables, and its body one typed function. */
#include "compiler/ir/function.h"
#include "lang/flow.h"
#include "lang/host.h"
#include "lang/kernel.h"

enum { MAX_ENTRY_PARAMETERS = 1000 };

/* An axis whose written size can be worked out only once every parameter is known. */
typedef struct {
    Node *size, *syntax;
    const char *what;
} LateSize;

/* What the function takes once structs are flattened. */
typedef struct {
    Nodes sizes, parameters;
    Bindings refs; /* those that hold data */
} Interface;

/* The function's parameters, or the fields of one that is a struct. */
typedef struct {
    const Node *syntax;
    Interface *interface;
    const char *prefix; /* such as "walk." */
    bool is_ref;
    LIST(LateSize) late;
} Signature;

bool is_entry_point(const Declaration *declaration) {
    const Node *syntax = declaration->syntax;
    if (syntax->op != OP_FN && syntax->op != OP_KERNEL) return false;
    const Node *parameters = syntax->args[FUNCTION_PARAMETERS];
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->args[i]->args[0]->op == OP_OMITTED) return false;
    return true;
}

static bool mentions_parameter(const Signature *s, const Node *syntax, size_t first) {
    for (size_t i = first; i < s->syntax->count; i++)
        if (syntax_mentions(syntax, s->syntax->args[i]->text)) return true;
    return false;
}

static Node *new_size(Checker *c, Signature *s, const char *name) {
    Node *size = ir_size_variable(c->cx, name);
    nodes_push(c->cx, &s->interface->sizes, IR(c->cx, OP_SIZE, size));
    return size;
}

/* A bare unknown name is a size. One inside an expression needs -D, or an axis of its own. */
static void declare_sizes(Checker *c, Signature *s, Node *syntax, bool is_bare) {
    for (size_t i = 0; i < syntax->count && !is_bare; i++)
        declare_sizes(c, s, syntax->args[i], false);
    if (syntax->op != OP_NAME || names_value(c, syntax->text) || mentions_parameter(s, syntax, 0))
        return;
    locate(c, syntax->loc);
    const Define *define = take_define(c, syntax->text);
    if (!define && !is_bare) return;
    Node *size = define ? ir_index(c->cx, define_as_size(c, define)) : NULL;
    /* Only a written 1 broadcasts, so a size that -D makes 1 is fixed after checking. */
    if (!size || (is_bare && size->value.i == 1)) {
        size = new_size(c, s, syntax->text);
        if (define) nodes_push(c->cx, &c->fixed_at_one, size);
    }
    declare_name(c, syntax->text, ROLE_SIZE, data_value(size));
}

static void declare_all_sizes(Checker *c, Signature *s, bool is_bare) {
    for (size_t i = 0; i < s->syntax->count; i++) {
        locate(c, s->syntax->args[i]->loc);
        const Node *type = expand_type(c, s->syntax->args[i]->args[0]);
        for (size_t axis = 0; type->op == OP_TENSOR_TYPE && axis < type->args[1]->count; axis++)
            declare_sizes(c, s, type->args[1]->args[axis], is_bare);
    }
}

/* What is read from a tensor, or from a scalar passed by ref, has a value only in the body. */
static bool is_known_on_entry(Checker *c, const Interface *interface, Node *size) {
    Nodes variables = ir_free_variables(c->cx, size);
    for (size_t i = 0; i < variables.count; i++) {
        const Node *variable = variables.items[i];
        bool is_given = is_size_variable(variable);
        for (size_t j = 0; j < interface->parameters.count; j++)
            is_given |= interface->parameters.items[j]->args[0] == variable;
        if (!is_given || is_tensor(variable)) return false;
    }
    return true;
}

static Node *axis_size(Checker *c, Signature *s, size_t parameter, size_t axis, Node *syntax) {
    const char *name = FORMAT(c, "%s%s", s->prefix, s->syntax->args[parameter]->text);
    bool is_any = syntax_is_name(syntax, "_");
    if (!is_any && !mentions_parameter(s, syntax, parameter)) {
        Nodes *statements = c->statements;
        Nodes needed = {0};
        c->statements = &needed;
        Node *size = index_value_of(c, syntax, "a size");
        c->statements = statements;
        if (size->op == OP_CONSTANT && size->value.i < 0) {
            locate(c, syntax->loc);
            reject(c, "the size %s is negative", ir_describe(c->cx, size));
        }
        if (!needed.count && is_known_on_entry(c, s->interface, size)) {
            require_countable(c, size);
            return size;
        }
    }
    Node *size = new_size(c, s, FORMAT(c, "%s_%zu", name, axis));
    const char *what = FORMAT(c, "axis %zu of '%s' is not as its type says", axis, name);
    if (!is_any) LIST_PUSH(&c->cx->arena, &s->late, (LateSize){size, syntax, what});
    return size;
}

static Node *parameter_type(Checker *c, Signature *s, size_t parameter) {
    Node *written = s->syntax->args[parameter]->args[0];
    Node *syntax = expand_type(c, written);
    if (syntax->op != OP_TENSOR_TYPE) return type_scalar(c->cx, evaluate_element(c, written));
    Element element = evaluate_element(c, syntax->args[0]);
    Shape shape = {0};
    for (size_t axis = 0; axis < syntax->args[1]->count; axis++)
        shape_add(c, &shape, axis_size(c, s, parameter, axis, syntax->args[1]->args[axis]));
    if (!shape.rank) reject(c, "a tensor has at least one axis");
    return shape_type(c, element, shape);
}

/* A scalar's default stays with it, for `tlc run`, if it is a constant. */
static Node *define_by_value(Checker *c, const Signature *s, const Node *syntax, Node *variable) {
    Node *value = NULL;
    if (syntax->count > 1 && !is_tensor(variable) && !mentions_parameter(s, syntax->args[1], 0)) {
        Nodes *statements = c->statements;
        Nodes unused = {0};
        c->statements = &unused;
        value = to_stored(c, value_of(c, syntax->args[1]), element_of(variable),
                          FORMAT(c, "the default of '%s'", syntax->text));
        c->statements = statements;
        locate(c, syntax->loc);
    }
    return value && value->op == OP_CONSTANT ? IR(c->cx, OP_PARAM, variable, value)
                                             : IR(c->cx, OP_PARAM, variable);
}

static Values declare_parameters(Checker *c, Signature *s);

static Value define_struct(Checker *c, const Signature *s, const char *name, bool is_ref,
                           Declaration *structure) {
    Signature fields = {structure->syntax, s->interface, FORMAT(c, "%s.", name), .is_ref = is_ref};
    Loc outer = enter_syntax(c, structure->syntax);
    locate(c, outer);
    Frame frame;
    enter_frame(c, &frame, structure);
    Values items = declare_parameters(c, &fields);
    leave_frame(c);
    leave_syntax(c, outer);
    return struct_value(c, structure->syntax, items);
}

static Value define_parameter(Checker *c, Signature *s, size_t position, bool is_ref) {
    Context *cx = c->cx;
    const Node *syntax = s->syntax->args[position];
    const char *name = FORMAT(c, "%s%s", s->prefix, syntax->text);
    Declaration *structure = named_struct(c, syntax->args[0]);
    if (structure) return define_struct(c, s, name, is_ref, structure);
    if (s->interface->parameters.count == MAX_ENTRY_PARAMETERS)
        reject(c, "an entry point has at most %d parameters", MAX_ENTRY_PARAMETERS);
    Node *type = parameter_type(c, s, position);
    require_tensor_for_block_float(c, type);
    /* A scalar is passed by reference as a tensor with no axes. */
    bool is_boxed = is_ref && !is_tensor(type);
    Node *variable =
        ir_variable(cx, name, is_boxed ? type_tensor(cx, element_of(type), NULL, 0) : type);
    nodes_push(cx, &s->interface->parameters,
               is_ref ? IR(cx, OP_REF, variable) : define_by_value(c, s, syntax, variable));
    return data_value(is_boxed ? to_variable(c, ir_at(cx, variable, NULL), name) : variable);
}

static Values declare_parameters(Checker *c, Signature *s) {
    Values values = {0};
    declare_all_sizes(c, s, true);
    declare_all_sizes(c, s, false);
    for (size_t i = 0; i < s->syntax->count; i++) {
        Node *syntax = s->syntax->args[i];
        bool is_ref = s->is_ref || syntax->op == OP_BY_REF;
        locate(c, syntax->loc);
        LIST_PUSH(&c->cx->arena, &values, define_parameter(c, s, i, is_ref));
        locate(c, syntax->loc);
        sight_value(c, syntax->loc, values.items[i]);
        Binding *binding =
            declare_name(c, syntax->text, is_ref ? ROLE_REF : ROLE_PARAMETER, values.items[i]);
        if (syntax->op == OP_BY_REF) add_leaves(c, &s->interface->refs, binding);
    }
    for (size_t i = 0; i < s->late.count; i++) {
        LateSize late = s->late.items[i];
        locate(c, late.syntax->loc);
        Node *written = index_value_of(c, late.syntax, "a size");
        require_countable(c, written);
        require_same_size(c, late.size, written, late.what);
    }
    return values;
}

static void flatten_result(Checker *c, Nodes *values, Value result) {
    if (result.kind == VALUE_TUPLE || result.kind == VALUE_STRUCT) {
        for (size_t i = 0; i < result.items.count; i++)
            flatten_result(c, values, result.items.items[i]);
    } else if (result.kind != VALUE_NOTHING) {
        nodes_push(c->cx, values, to_data(c, result));
    }
}

/* Appends the return statement, and gives the outputs. */
static Nodes finish_body(Checker *c, const Interface *interface, Value result) {
    Context *cx = c->cx;
    Nodes outputs = {0};
    Nodes values = {0};
    flatten_result(c, &values, result);
    for (size_t i = 0; i < values.count; i++) {
        const Node *value = values.items[i];
        Head head = {.op = OP_OUTPUT, .integer = (int64_t)rank_of(value)};
        nodes_push(cx, &outputs, ir_make(cx, head, IR_ARGS(type_scalar(cx, element_of(value)))));
    }
    for (size_t i = 0; i < interface->refs.count; i++) {
        Node *value = interface->refs.items[i]->value.node;
        nodes_push(cx, &values, is_tensor(value) ? value : ir_map(cx, NULL, 0, value));
    }
    if (values.count) nodes_push(cx, c->statements, ir_list(cx, OP_RETURN, values));
    return outputs;
}

Node *check_entry(Checker *c, Declaration *function) {
    Context *cx = c->cx;
    Frame frame;
    Nodes statements = {0};
    c->statements = &statements;
    c->steps = 0;
    c->fixed_at_one = (Nodes){0};
    enter_frame(c, &frame, function);
    locate(c, function->syntax->loc);
    Interface interface = {0};
    Signature signature = {function->syntax->args[FUNCTION_PARAMETERS], &interface, .prefix = ""};
    if (signature.syntax->count > MAX_ENTRY_PARAMETERS)
        reject(c, "an entry point has at most %d parameters", MAX_ENTRY_PARAMETERS);
    declare_parameters(c, &signature);
    Nodes outputs = finish_body(c, &interface, check_function_body(c));
    locate(c, function->syntax->loc);
    Nodes parts = interface.sizes;
    nodes_append(cx, &parts, interface.parameters.items, interface.parameters.count);
    nodes_append(cx, &parts, outputs.items, outputs.count);
    nodes_push(cx, &parts, ir_block(cx, statements));
    Head head = {.op = OP_FUNCTION, .text = function->name};
    Node *checked = finish_effects(cx, ir_make(cx, head, parts.items, parts.count));
    for (size_t i = 0; i < c->fixed_at_one.count; i++)
        checked = function_fix_size(cx, checked, c->fixed_at_one.items[i], 1);
    leave_frame(c);
    c->statements = NULL;
    return checked;
}
