/* extern.c: calls of C functions. tl(7) and libtl(3) give the convention. */
#include "lang/host.h"

enum { EXTERN_SYMBOL = FUNCTION_RESULTS + 1 };

/* A call whose operands are being gathered. */
typedef struct {
    Nodes carries, arguments;
} HostCall;

static Node *add_carry(Checker *c, HostCall *call, const char *name, Node *first) {
    Node *variable = ir_data_variable(c->cx, name, first->type);
    nodes_push(c->cx, &call->carries, IR(c->cx, OP_CARRY, variable, first));
    return variable;
}

/* Passes a pointer to a value, and gives the variable for what the function leaves there. */
static Node *add_pointer(Checker *c, HostCall *call, const char *name, Node *first) {
    if (is_tensor(first)) first = to_variable(c, first, name);
    Node *variable = add_carry(c, call, name, first);
    nodes_push(c->cx, &call->arguments, variable);
    return variable;
}

static Node *add_output(Checker *c, HostCall *call, const char *name, Node *type) {
    Node *first =
        is_tensor(type) ? IR(c->cx, OP_EMPTY, type) : ir_number(c->cx, element_of(type), 0);
    return add_pointer(c, call, name, first);
}

static void finish_call(Checker *c, HostCall call, const char *symbol) {
    Context *cx = c->cx;
    Loc outer = cx->here;
    cx->here = c->place;
    nodes_append(cx, &call.carries, call.arguments.items, call.arguments.count);
    Head head = {.op = OP_CALL_HOST, .text = symbol};
    nodes_push(cx, c->statements, ir_make(cx, head, call.carries.items, call.carries.count));
    cx->here = outer;
}

static HostCall begin_call(Checker *c, Node *const *arguments, size_t count) {
    HostCall call = {0};
    begin_effect(c);
    nodes_append(c->cx, &call.arguments, arguments, count);
    return call;
}

void host_do(Checker *c, const char *symbol, Node *const *arguments, size_t count) {
    finish_call(c, begin_call(c, arguments, count), symbol);
}

Node *host_get(Checker *c, Element result, const char *symbol, Node *const *arguments,
               size_t count) {
    HostCall call = begin_call(c, arguments, count);
    Node *returned =
        add_carry(c, &call, result == TYPE_STRING ? "text" : "answer", ir_number(c->cx, result, 0));
    finish_call(c, call, symbol);
    return returned;
}

/* C has no narrow floats, so they travel by value as f32. */
static Element passed_as(Element element) {
    return element_is_narrow_float(element) ? TYPE_F32 : element;
}

/* A string from C may be in a buffer that the next call reuses. */
static Node *take_over(Checker *c, Node *value) {
    if (element_of(value) != TYPE_STRING) return value;
    return host_get(c, TYPE_STRING, "tl_string_copy", &value, 1);
}

static bool is_unknown_size(Checker *c, const Node *syntax) {
    if (syntax->op == OP_NAME) return syntax_is_name(syntax, "_") || !names_value(c, syntax->text);
    for (size_t i = 0; i < syntax->count; i++)
        if (is_unknown_size(c, syntax->args[i])) return true;
    return false;
}

Node *new_pending(Checker *c) { return host_get(c, TYPE_U64, "tl_pending_new", NULL, 0); }

/* What the written type says of an axis, or null if the tensor decides it. */
static Node *expected_size(Checker *c, const Node *sizes, size_t axis, Shape earlier) {
    Node *syntax = sizes->args[axis];
    if (!is_unknown_size(c, syntax)) return to_size(c, value_of(c, syntax));
    for (size_t i = 0; i < axis && !syntax_is_name(syntax, "_"); i++)
        if (syntax->op == OP_NAME && syntax_is_name(sizes->args[i], syntax->text))
            return earlier.sizes[i];
    return NULL;
}

Node *receive_pending(Checker *c, Node *pending, const Node *type, const char *what) {
    Context *cx = c->cx;
    Element element = evaluate_element(c, type->args[0]);
    const Node *sizes = type->args[1];
    if (!sizes->count) reject(c, "a tensor has at least one axis");
    Node *description = ir_text(cx, what);
    Node *type_name = ir_text(cx, element_name(element));
    Node *rank = ir_index(cx, (int64_t)sizes->count);
    Node *address =
        host_get(c, TYPE_U64, "tl_pending_data", IR_ARGS(pending, description, type_name, rank));
    Shape shape = {0};
    for (size_t axis = 0; axis < sizes->count; axis++) {
        Node *number = ir_index(cx, (int64_t)axis);
        Node *size = expected_size(c, sizes, axis, shape);
        if (size) {
            host_do(c, "tl_pending_require", IR_ARGS(pending, description, number, size));
        } else {
            size = host_get(c, TYPE_I64, "tl_pending_size", IR_ARGS(pending, number));
            const char *name = sizes->args[axis]->op == OP_NAME ? sizes->args[axis]->text : "size";
            /* The max tells the algebra that a size is not negative. */
            size = ir_let(cx, c->statements, name, index_max(cx, size, ir_index(cx, 0)));
        }
        shape_add(c, &shape, size);
    }
    Node *view = IR(cx, OP_VIEW, shape_type(c, element, shape), address);
    return ir_let(cx, c->statements, "received", view);
}

static Binding *add_parameter(Checker *c, HostCall *call, const Node *parameter) {
    Binding *binding = find_binding(c, parameter->text);
    if (parameter->args[0]->op == OP_OMITTED || binding->value.kind != VALUE_DATA)
        reject(c, "'%s' of the extern '%s' must be declared as a scalar, a string or a tensor",
               parameter->text, c->frame->declaration->name);
    Node *value = binding->value.node;
    if (parameter->op == OP_BY_REF)
        binding->value.node = add_pointer(c, call, parameter->text, value);
    else if (is_tensor(value))
        nodes_push(c->cx, &call->arguments, to_variable(c, value, parameter->text));
    else
        nodes_push(c->cx, &call->arguments, ir_cast(c->cx, passed_as(element_of(value)), value));
    return binding;
}

typedef struct {
    Node *written; /* the type's syntax */
    Node *value;   /* or the handle, if it is pending */
    bool is_pending;
} Result;

static Result add_result(Checker *c, HostCall *call, Node *written, bool is_alone) {
    const char *name = c->frame->declaration->name;
    Node *expanded = expand_type(c, written);
    if (expanded->op == OP_TENSOR_TYPE && is_unknown_size(c, expanded->args[1])) {
        Node *pending = new_pending(c);
        nodes_push(c->cx, &call->arguments, pending);
        return (Result){written, pending, true};
    }
    Node *type = evaluate_type(c, written);
    if (!is_alone || is_tensor(type))
        return (Result){written, add_output(c, call, name, type), false};
    Node *zero = ir_number(c->cx, passed_as(element_of(type)), 0);
    return (Result){written, ir_cast(c->cx, element_of(type), add_carry(c, call, name, zero)),
                    false};
}

static Value finish_result(Checker *c, Result result) {
    if (!result.is_pending) return data_value(take_over(c, result.value));
    const char *what = FORMAT(c, "the result of '%s'", c->frame->declaration->name);
    Value value =
        data_value(receive_pending(c, result.value, expand_type(c, result.written), what));
    bind_sizes(c, result.written, value);
    return data_value(conform(c, value, result.written, FIT_PASS, what));
}

Value call_extern(Checker *c) {
    const Node *syntax = c->frame->declaration->syntax;
    const Node *parameters = syntax->args[FUNCTION_PARAMETERS];
    const Node *types = syntax->args[FUNCTION_RESULTS];
    locate(c, c->frame->call);
    /* A constant is evaluated where it is used, so each use would call again. */
    for (const Frame *frame = c->frame; frame; frame = frame->caller)
        if (frame->declaration->syntax->op == OP_DECLARE_CONST)
            reject(c, "the top-level constant '%s' cannot call an extern; use a function",
                   frame->declaration->name);
    HostCall call = begin_call(c, NULL, 0);
    LIST(Binding *) refs = {0};
    for (size_t i = 0; i < parameters->count; i++) {
        Binding *binding = add_parameter(c, &call, parameters->args[i]);
        if (parameters->args[i]->op == OP_BY_REF) LIST_PUSH(&c->cx->arena, &refs, binding);
    }
    Result *results = arena_array(&c->cx->arena, types->count, sizeof *results);
    for (size_t i = 0; i < types->count; i++)
        results[i] = add_result(c, &call, types->args[i], types->count == 1);
    finish_call(c, call,
                (syntax->count > EXTERN_SYMBOL ? syntax->args[EXTERN_SYMBOL] : syntax)->text);

    for (size_t i = 0; i < refs.count; i++)
        refs.items[i]->value.node = take_over(c, refs.items[i]->value.node);
    Value all = {.kind = VALUE_TUPLE};
    for (size_t i = 0; i < types->count; i++) {
        Value value = finish_result(c, results[i]);
        LIST_PUSH(&c->cx->arena, &all.items, value);
    }
    if (types->count == 1) return all.items.items[0];
    return types->count ? all : (Value){0};
}
