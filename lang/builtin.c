/* builtin.c: the functions that cannot be written in .tl. The rest are in std/. Only the library
 * sees names that start with an underscore. */
#include "lang/builtin.h"
#include "lang/host.h"
#include "lang/report.h"

#include <string.h>

typedef struct {
    const char *name;
    Value (*evaluate)(Checker *c, const Call *call);
    size_t required;
    const char *parameters[MAX_BUILTIN_PARAMETERS];
    Op op; /* that it applies, if any */
} Builtin;

Node *tensor_argument(Checker *c, const Call *call, size_t position) {
    Value value = call->arguments[position];
    Node *tensor = to_data(c, value);
    if (is_tensor(tensor)) return tensor;
    if (*call->name == '_' || c->frame->declaration->module->is_library)
        reject(c, "expected a tensor, not %s", describe_value(c, value));
    reject(c, "'%s' needs a tensor, not %s", call->name, describe_value(c, value));
}

Values to_sizes(Checker *c, Value list) {
    if (list.kind != VALUE_LIST || !list.items.count)
        reject(c, "a shape is a list of one size or more, such as [M, N]");
    return list.items;
}

size_t to_axis(Checker *c, Value value, const Node *tensor) {
    int64_t axis = to_known_integer(c, value, "an axis");
    int64_t rank = (int64_t)rank_of(tensor);
    if (!rank) reject(c, "expected a tensor, not %s", ir_describe(c->cx, tensor->type));
    if (axis < -rank || axis >= rank)
        reject(c, "%s has no axis %lld", ir_describe(c->cx, tensor->type), (long long)axis);
    return (size_t)(axis < 0 ? axis + rank : axis);
}

AxisSet to_axes(Checker *c, Value value, const Node *tensor) {
    AxisSet set = {0};
    Values given = {.items = &value, .count = value.kind != VALUE_ANY};
    if (value.kind == VALUE_LIST || value.kind == VALUE_TUPLE) given = value.items;
    for (size_t axis = 0; axis < rank_of(tensor); axis++) set.has[axis] = value.kind == VALUE_ANY;
    for (size_t i = 0; i < given.count; i++) {
        size_t axis = to_axis(c, given.items[i], tensor);
        if (set.has[axis]) reject(c, "axis %zu is named twice", axis);
        set.has[axis] = true;
    }
    return set;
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
    if (element_is_block_float(from) || element_is_block_float(to))
        reject(c, "an element of a block float has no bits of its own to cast");
    if (from == TYPE_BOOL || to == TYPE_BOOL || from == TYPE_STRING || to == TYPE_STRING ||
        element_bytes(from) != element_bytes(to))
        reject(c, "cannot bitcast %s to %s; both must be numbers of one width", element_name(from),
               element_name(to));
    return data_value(from == to ? value : IR(c->cx, OP_BITCAST, type.node, value));
}

static Value call_dim(Checker *c, const Call *call) {
    Node *tensor = tensor_argument(c, call, 0);
    return data_value(size_of(tensor, to_axis(c, call->arguments[1], tensor)));
}

static Value call_len(Checker *c, const Call *call) {
    Value x = call->arguments[0];
    return data_value(x.kind == VALUE_SPAN ? to_size(c, x)
                                           : size_of(tensor_argument(c, call, 0), 0));
}

static Value call_count(Checker *c, const Call *call) {
    Node *x = to_data(c, call->arguments[0]);
    AxisSet axes = to_axes(c, call->arguments[1], x);
    Node *count = ir_index(c->cx, 1);
    for (size_t axis = 0; axis < rank_of(x); axis++)
        if (axes.has[axis]) count = index_mul(c->cx, count, size_of(x, axis));
    return data_value(count);
}

static Value call_full(Checker *c, const Call *call) {
    Values sizes = to_sizes(c, call->arguments[0]);
    Shape shape = {0};
    for (size_t i = 0; i < sizes.count; i++) shape_add(c, &shape, to_size(c, sizes.items[i]));
    Node *value = to_data(c, call->arguments[1]);
    return data_value(broadcast_shape(c, value, shape, "the value does not fill the shape"));
}

static Value call_iota(Checker *c, const Call *call) {
    Value n = call->arguments[0];
    Node *index = ir_index_variable(c->cx, "i", to_size(c, n));
    Node *element = n.kind == VALUE_SPAN ? index_add(c->cx, n.node, index) : index;
    return data_value(ir_map(c->cx, &index, 1, element));
}

/* The element type, which the library needs to declare a variable like its argument. Block
 * floats give f32, since elements that move would come to share other exponents. */
static Value call_element(Checker *c, const Call *call) {
    Element element = element_of(to_data(c, call->arguments[0]));
    if (element_is_block_float(element)) element = TYPE_F32;
    return (Value){.kind = VALUE_TYPE, .node = type_scalar(c->cx, element)};
}

static Value call_is_tensor(Checker *c, const Call *call) {
    Value x = call->arguments[0];
    bool is_one = x.kind == VALUE_LIST || (x.kind == VALUE_DATA && is_tensor(x.node));
    return data_value(ir_number(c->cx, TYPE_BOOL, is_one));
}

static Value call_is_given(Checker *c, const Call *call) {
    return data_value(ir_number(c->cx, TYPE_BOOL, call->arguments[0].kind != VALUE_ANY));
}

static Value call_up_to_last_size(Checker *c, const Call *call) {
    Node *tensor = tensor_argument(c, call, 0);
    Node *size = size_of(tensor, rank_of(tensor) - 1);
    Node *count = read_once(c, to_index(c, call->arguments[1], "the number to take"));
    Complaint complaint = {"cannot take {} elements from an axis of {}", .values = {count, size}};
    require_le(c, ir_index(c->cx, 0), count, complaint);
    require_le(c, count, size, complaint);
    return data_value(count);
}

static const Builtin builtins[] = {
    {"abs", call_abs, 1, .parameters = {"x"}},
    {"where", call_where, 3, .parameters = {"c", "a", "b"}},
    {"bitcast", call_bitcast, 2, .parameters = {"x", "T"}},
    {"dim", call_dim, 2, .parameters = {"x", "axis"}},
    {"len", call_len, 1, .parameters = {"x"}},
    {"is_tensor", call_is_tensor, 1, .parameters = {"x"}},
    {"full", call_full, 2, .parameters = {"shape", "value"}},
    {"iota", call_iota, 1, .parameters = {"n"}},
    {"transpose", call_transpose, 1, .parameters = {"x"}},
    {"permute", call_permute, 2, .parameters = {"x", "axes"}},
    {"reshape", call_reshape, 2, .parameters = {"x", "shape"}},
    {"concat", call_concat, 2, .parameters = {"a", "b", "axis"}},
    {"pad", call_pad, 3, .parameters = {"x", "before", "after", "axis", "value"}},
    {"sum", call_reduce, 1, {"x", "axis", "keepdims"}, OP_ADD},
    {"prod", call_reduce, 1, {"x", "axis", "keepdims"}, OP_MUL},
    {"max", call_reduce, 1, {"x", "axis", "keepdims"}, OP_MAX},
    {"min", call_reduce, 1, {"x", "axis", "keepdims"}, OP_MIN},
    {"argmax", call_position, 1, {"x", "axis", "keepdims"}, OP_MAX},
    {"argmin", call_position, 1, {"x", "axis", "keepdims"}, OP_MIN},
    {"pow", call_float, 2, {"base", "exp"}, OP_POW},
    {"atan2", call_float, 2, {"y", "x"}, OP_ATAN2},
    {"_float", call_to_float, 1, .parameters = {"x"}},
    {"_count", call_count, 2, .parameters = {"x", "axis"}},
    {"_element", call_element, 1, .parameters = {"x"}},
    {"_is_given", call_is_given, 1, .parameters = {"x"}},
    {"_shape", call_shape, 1, .parameters = {"x", "last"}},
    {"_up_to_last_size", call_up_to_last_size, 2, .parameters = {"x", "count"}},
    {"_move_axis", call_move_axis, 3, .parameters = {"x", "from", "to"}},
};

/* Also finds the operator that the function applies, if there is one. */
static const Builtin *find_builtin(const Checker *c, const Node *call, Op *op) {
    static const Builtin of_two = {"", call_extreme, 2, .parameters = {"a", "b"}};
    static const Builtin of_float = {"", call_float, 1, .parameters = {"x"}};
    if (*call->text == '_' && !c->frame->declaration->module->is_library) return NULL;
    bool is_operator = op_from_spelling(call->text, LEVEL_CHECKED, op);
    if (is_operator && (*op == OP_MAX || *op == OP_MIN) && call->count == 2 &&
        call->args[1]->op != OP_NAMED)
        return &of_two;
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (strcmp(builtins[i].name, call->text) != 0) continue;
        *op = builtins[i].op;
        return &builtins[i];
    }
    return is_operator && *op >= OP_FLOOR && *op <= OP_ERF ? &of_float : NULL;
}

bool evaluate_builtin(Checker *c, Node *syntax, Value *result) {
    if (evaluate_host_builtin(c, syntax, result)) return true;
    Call call = {.name = syntax->text};
    const Builtin *builtin = find_builtin(c, syntax, &call.op);
    if (!builtin) return false;
    size_t count = 0;
    while (count < MAX_BUILTIN_PARAMETERS && builtin->parameters[count]) count++;
    Node **matched = match_arguments(c, syntax, builtin->parameters, count);
    for (size_t i = 0; i < count; i++) {
        if (!matched[i] && i < builtin->required)
            reject(c, "'%s' needs an argument for '%s'%s", call.name, builtin->parameters[i],
                   signature_advice(c, call.name, builtin->parameters, count));
        call.arguments[i] = matched[i] ? value_of(c, matched[i]) : (Value){.kind = VALUE_ANY};
    }
    *result = builtin->evaluate(c, &call);
    return true;
}

bool is_builtin(const char *name) {
    Suggestion nearest = {.word = name};
    suggest_builtins(&nearest);
    return nearest.best && !strcmp(nearest.best, name);
}

void list_builtins(Context *cx, LibraryEntries *entries) {
    static const char *const others[] = {"print(values...)",
                                         "str(x)",
                                         "assert(condition, message, values...)",
                                         "reserve(buffer)",
                                         "wait(buffer_or_semaphore, n = 1)",
                                         "send(block, to)",
                                         "receive(block, from)",
                                         "signal(semaphore, to)"};
    Strings heads = {0};
    for (size_t i = 0; i < COUNT_OF(others); i++) LIST_PUSH(&cx->arena, &heads, others[i]);
    for (Op op = OP_FLOOR; op <= OP_ERF; op++)
        LIST_PUSH(&cx->arena, &heads, arena_format(&cx->arena, "%s(x)", op_info(op)->spelling));
    for (const Builtin *builtin = builtins; builtin < builtins + COUNT_OF(builtins); builtin++) {
        Text head = {.arena = &cx->arena};
        text_format(&head, "%s(", builtin->name);
        for (size_t i = 0; i < MAX_BUILTIN_PARAMETERS && builtin->parameters[i]; i++)
            text_format(&head, "%s%s%s", i ? ", " : "", builtin->parameters[i],
                        i < builtin->required ? "" : " = _");
        text_add(&head, ")");
        if (*builtin->name != '_') LIST_PUSH(&cx->arena, &heads, text_string(&head));
    }
    for (size_t i = 0; i < heads.count; i++) {
        const char *head = heads.items[i];
        LIST_PUSH(&cx->arena, entries,
                  (LibraryEntry){arena_copy(&cx->arena, head, strcspn(head, "(")),
                                 {arena_format(&cx->arena, "fn %s", head), ""}});
    }
}

void suggest_builtins(Suggestion *suggestion) {
    suggest_host_builtins(suggestion);
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (*builtins[i].name != '_') suggestion_consider(suggestion, builtins[i].name);
    for (Op op = OP_FLOOR; op <= OP_ERF; op++)
        suggestion_consider(suggestion, op_info(op)->spelling);
}
