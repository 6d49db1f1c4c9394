/* builtin.c: the functions that cannot be written in .tl. The rest are in std/. Only the library
 * sees names that start with an underscore. */
#include "lang/checker.h"

#include <string.h>

enum { MAX_PARAMETERS = 3 };

typedef struct {
    const char *name;
    Op op;
    Value arguments[MAX_PARAMETERS]; /* VALUE_ANY where one is left out */
} Call;

typedef struct {
    const char *name;
    Value (*evaluate)(Checker *c, const Call *call);
    size_t required;
    const char *parameters[MAX_PARAMETERS];
} Builtin;

static Node *tensor_argument(Checker *c, const Call *call) {
    Node *tensor = to_data(c, call->arguments[0]);
    if (!is_tensor(tensor))
        reject(c, "'%s' needs a tensor, not %s", call->name, describe_value(c, call->arguments[0]));
    return tensor;
}

static size_t to_axis(Checker *c, Value value, const Node *tensor) {
    int64_t axis = to_known_integer(c, value, "an axis");
    int64_t rank = (int64_t)rank_of(tensor);
    if (axis < -rank || axis >= rank)
        reject(c, "%s has no axis %lld", ir_describe(c->cx, tensor->type), (long long)axis);
    return (size_t)(axis < 0 ? axis + rank : axis);
}

static Value call_float(Checker *c, const Call *call) {
    Value x = call->arguments[0];
    bool rounds = call->op >= OP_FLOOR && call->op <= OP_TRUNC;
    if (rounds && x.kind != VALUE_LITERAL && !element_is_float(common_element(c, x, x))) return x;
    Value result = apply_float(c, call->op, x, call->arguments[1]);
    if (rounds && x.kind == VALUE_LITERAL && !x.literal.is_float) {
        x.literal.real = result.literal.real;
        return x;
    }
    return result;
}

static Value call_abs(Checker *c, const Call *call) {
    return apply_unary(c, OP_ABS, call->arguments[0]);
}

static Value call_extreme(Checker *c, const Call *call) {
    return apply_binary(c, call->op, call->arguments[0], call->arguments[1]);
}

static Value call_to_float(Checker *c, const Call *call) {
    Value x = call->arguments[0];
    if (x.kind == VALUE_LITERAL) return float_literal(x.literal.real);
    return data_value(to_element(c, x, common_float(c, x, x)));
}

static Value call_where(Checker *c, const Call *call) {
    Node *condition = to_bool(c, call->arguments[0], "the condition of 'where'");
    return apply_select(c, condition, call->arguments[1], call->arguments[2]);
}

static Value call_bitcast(Checker *c, const Call *call) {
    Value x = call->arguments[0];
    Value type = call->arguments[1];
    if (type.kind != VALUE_TYPE || rank_of(type.node))
        reject(c, "'bitcast' needs a scalar type, not %s", describe_value(c, type));
    Element to = element_of(type.node);
    /* A literal is as wide as the type that it becomes. */
    if (x.kind == VALUE_LITERAL && !x.literal.is_float) {
        static const Element by_width[][2] = {[1] = {TYPE_U8, TYPE_I8},
                                              [2] = {TYPE_U16, TYPE_I16},
                                              [4] = {TYPE_U32, TYPE_I32},
                                              [8] = {TYPE_U64, TYPE_I64}};
        x = data_value(to_element(c, x, by_width[element_bytes(to)][x.literal.integer < 0]));
    } else if (x.kind == VALUE_LITERAL && element_bytes(to) == 8) {
        x = data_value(to_element(c, x, TYPE_F64));
    }
    Node *value = to_data(c, x);
    Element from = element_of(value);
    if (from == TYPE_BOOL || to == TYPE_BOOL || element_bytes(from) != element_bytes(to))
        reject(c, "cannot bitcast %s to %s; both must be numbers of one width", element_name(from),
               element_name(to));
    return data_value(from == to ? value : IR(c->cx, OP_BITCAST, type.node, value));
}

static Value call_dim(Checker *c, const Call *call) {
    Node *tensor = tensor_argument(c, call);
    return data_value(size_of(tensor, to_axis(c, call->arguments[1], tensor)));
}

static Value call_len(Checker *c, const Call *call) {
    Value x = call->arguments[0];
    return data_value(x.kind == VALUE_SPAN ? to_size(c, x) : size_of(tensor_argument(c, call), 0));
}

static Value call_count(Checker *c, const Call *call) {
    if (call->arguments[1].kind != VALUE_ANY) return call_dim(c, call);
    Node *x = to_data(c, call->arguments[0]);
    return data_value(is_tensor(x) ? index_element_count(c->cx, x) : ir_index(c->cx, 1));
}

static Value call_full(Checker *c, const Call *call) {
    Value sizes = call->arguments[0];
    if (sizes.kind != VALUE_LIST || !sizes.items.count)
        reject(c, "a shape is a list of one size or more, such as [M, N]");
    Shape shape = {0};
    for (size_t i = 0; i < sizes.items.count; i++)
        shape_add(c, &shape, to_size(c, sizes.items.items[i]));
    Node *value = to_data(c, call->arguments[1]);
    return data_value(broadcast_shape(c, value, shape, "the value does not fill the shape"));
}

static Value call_iota(Checker *c, const Call *call) {
    Value n = call->arguments[0];
    Node *index = ir_index_variable(c->cx, "i", to_size(c, n));
    Node *element = n.kind == VALUE_SPAN ? index_add(c->cx, n.node, index) : index;
    return data_value(ir_map(c->cx, &index, 1, element));
}

static void swap_last_two(Node **nodes, size_t count) {
    Node *last = nodes[count - 1];
    nodes[count - 1] = nodes[count - 2];
    nodes[count - 2] = last;
}

static Value call_transpose(Checker *c, const Call *call) {
    Node *tensor = tensor_argument(c, call);
    Shape shape = shape_of(tensor);
    if (shape.rank < 2) reject(c, "'transpose' needs two axes or more; x[:, new] makes a column");
    swap_last_two(shape.sizes, shape.rank);
    Nodes indices = fresh_indices(c, shape);
    swap_last_two(indices.items, indices.count);
    Node *element = element_at(c, tensor, indices.items, "to_transpose");
    swap_last_two(indices.items, indices.count);
    return data_value(ir_map(c->cx, indices.items, indices.count, element));
}

static Value call_reduce(Checker *c, const Call *call) {
    Context *cx = c->cx;
    Value x = call->arguments[0];
    Node *tensor = to_data(c, x);
    bool takes_all = call->arguments[1].kind == VALUE_ANY;
    size_t chosen = takes_all ? 0 : to_axis(c, call->arguments[1], tensor);
    Node *keeps = ir_number(cx, TYPE_BOOL, 0);
    if (call->arguments[2].kind != VALUE_ANY) keeps = to_bool(c, call->arguments[2], "'keepdims'");
    if (keeps->op != OP_CONSTANT) reject(c, "'keepdims' must be known at compile time");
    Nodes indices = fresh_indices(c, shape_of(tensor));
    Nodes kept = {0};
    Nodes reduced = {0};
    for (size_t axis = 0; axis < indices.count; axis++) {
        bool is_reduced = takes_all || axis == chosen;
        nodes_push(cx, is_reduced ? &reduced : &kept, indices.items[axis]);
        if (is_reduced && keeps->value.i)
            nodes_push(cx, &kept, ir_index_variable(cx, "one", ir_index(cx, 1)));
    }
    Node *term =
        ir_cast(cx, common_element(c, x, x), element_at(c, tensor, indices.items, "terms"));
    if (!reduced.count) return data_value(term);
    Node *total = ir_reduce(cx, call->op, reduced.items, reduced.count, term);
    return data_value(kept.count ? ir_map(cx, kept.items, kept.count, total) : total);
}

static Value call_assert(Checker *c, const Call *call) {
    Node *condition = to_bool(c, call->arguments[0], "the condition of 'assert'");
    Value message = call->arguments[1];
    if (is_tensor(condition)) reject(c, "'assert' needs one bool; use all(...) on a tensor");
    if (message.kind != VALUE_STRING && message.kind != VALUE_ANY)
        reject(c, "the message of 'assert' must be a string, not %s", describe_value(c, message));
    Text text = {.arena = &c->cx->arena};
    text_add(&text, message.kind == VALUE_ANY ? "assertion failed" : "assertion failed: ");
    /* In a check, {} would stand for a value. */
    for (const char *s = message.kind == VALUE_ANY ? "" : message.node->text; *s; s++)
        text_format(&text, "%c%s", *s, s[0] == '{' && s[1] == '}' ? " " : "");
    require_true(c, condition, text_string(&text));
    return (Value){0};
}

static const Builtin builtins[] = {
    {"abs", call_abs, 1, {"x"}},
    {"where", call_where, 3, {"c", "a", "b"}},
    {"bitcast", call_bitcast, 2, {"x", "T"}},
    {"dim", call_dim, 2, {"x", "axis"}},
    {"len", call_len, 1, {"x"}},
    {"full", call_full, 2, {"shape", "value"}},
    {"iota", call_iota, 1, {"n"}},
    {"transpose", call_transpose, 1, {"x"}},
    {"sum", call_reduce, 1, {"x", "axis", "keepdims"}},
    {"prod", call_reduce, 1, {"x", "axis", "keepdims"}},
    {"max", call_reduce, 1, {"x", "axis", "keepdims"}},
    {"min", call_reduce, 1, {"x", "axis", "keepdims"}},
    {"assert", call_assert, 1, {"condition", "message"}},
    {"pow", call_float, 2, {"base", "exp"}},
    {"atan2", call_float, 2, {"y", "x"}},
    {"_float", call_to_float, 1, {"x"}},
    {"_count", call_count, 2, {"x", "axis"}},
};

static const char *const later_functions[] = {
    "permute", "reshape", "concat", "pad",   "argmax", "argmin",    "cumsum",
    "sort",    "argsort", "top_k",  "print", "str",    "layer_key",
};

/* Also finds the operator that the function applies, if there is one. */
static const Builtin *find_builtin(const Checker *c, const Node *call, Op *op) {
    static const Builtin of_two = {"", call_extreme, 2, {"a", "b"}};
    static const Builtin of_float = {"", call_float, 1, {"x"}};
    if (*call->text == '_' && !c->frame->declaration->module->is_library) return NULL;
    bool is_operator = op_from_spelling(call->text, LEVEL_CHECKED, op);
    if (is_operator && (*op == OP_MAX || *op == OP_MIN) && call->count == 2 &&
        call->args[1]->op != OP_NAMED)
        return &of_two;
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (strcmp(builtins[i].name, call->text) != 0) continue;
        if (builtins[i].evaluate == call_reduce) reduction_operator(call->text, op);
        return &builtins[i];
    }
    return is_operator && *op >= OP_FLOOR && *op <= OP_ERF ? &of_float : NULL;
}

bool evaluate_builtin(Checker *c, Node *syntax, Value *result) {
    Call call = {.name = syntax->text};
    const Builtin *builtin = find_builtin(c, syntax, &call.op);
    for (size_t i = 0; !builtin && i < COUNT_OF(later_functions); i++)
        if (!strcmp(later_functions[i], call.name)) unsupported(c, call.name);
    if (!builtin) return false;
    size_t count = 0;
    while (count < MAX_PARAMETERS && builtin->parameters[count]) count++;
    Node **matched = match_arguments(c, syntax, builtin->parameters, count);
    for (size_t i = 0; i < count; i++) {
        if (!matched[i] && i < builtin->required)
            reject(c, "'%s' needs an argument for '%s'", call.name, builtin->parameters[i]);
        call.arguments[i] = matched[i] ? value_of(c, matched[i]) : (Value){.kind = VALUE_ANY};
    }
    *result = builtin->evaluate(c, &call);
    return true;
}

void suggest_builtins(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (*builtins[i].name != '_') suggestion_consider(suggestion, builtins[i].name);
    for (Op op = OP_FLOOR; op <= OP_ERF; op++)
        suggestion_consider(suggestion, op_info(op)->spelling);
}
