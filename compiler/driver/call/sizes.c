#include "compiler/driver/call/sizes.h"

#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/sx.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* Sizes and integer parameters, each with its constant. */
typedef struct {
    Nodes variables, values;
} Known;

static Node *parameter_at(Driver *d, Node *function, size_t index) {
    return ir_defined(function_parts(d->cx, function).parameters.items[index]);
}

/* The first value found for a variable stands. */
static void learn(Driver *d, Known *known, Node *variable, Node *value) {
    for (size_t i = 0; i < known->variables.count; i++)
        if (known->variables.items[i] == variable) return;
    nodes_push(d->cx, &known->variables, variable);
    nodes_push(d->cx, &known->values, value);
}

static const GivenSize *find_given(const Driver *d, const Node *size) {
    for (size_t i = 0; i < d->options.sizes.count; i++)
        if (!strcmp(d->options.sizes.items[i].name, size->text)) return &d->options.sizes.items[i];
    return NULL;
}

static Known known_from(Driver *d, Node *function, const Call *call) {
    Nodes parameters = function_parts(d->cx, function).parameters;
    Known known = {0};
    for (size_t i = 0; i < parameters.count; i++) {
        Node *parameter = ir_defined(parameters.items[i]);
        const tl_tensor *argument = &call->tensors[i];
        Element element = element_of(parameter);
        if (!argument->data) continue;
        if (!argument->ndim)
            learn(d, &known, parameter,
                  ir_constant(d->cx, element, scalar_load(element, argument->data, 0)));
        for (size_t axis = 0; axis < rank_of(parameter); axis++)
            if (is_size_variable(size_of(parameter, axis)))
                learn(d, &known, size_of(parameter, axis), ir_index(d->cx, argument->shape[axis]));
    }
    Nodes sizes = function_parts(d->cx, function).sizes;
    for (size_t i = 0; i < sizes.count; i++) {
        const GivenSize *given = find_given(d, sizes.items[i]);
        if (given) learn(d, &known, sizes.items[i], ir_index(d->cx, given->value));
    }
    return known;
}

static Node *evaluate(Driver *d, const Known *known, Node *size) {
    return ir_substitute(d->cx, size, known->variables.items, known->values.items,
                         known->variables.count);
}

/* The checker calls an axis that is written as _ PARAMETER_AXIS, which -D does not take. */
static bool is_anonymous(const char *size, const char *parameter) {
    size_t length = strlen(parameter);
    return !strncmp(size, parameter, length) && size[length] == '_' &&
           isdigit((unsigned char)size[length + 1]);
}

static bool fail_unknown(Driver *d, Loc loc, const Node *parameter, Nodes sizes) {
    Text unknown = {.arena = d->arena}, defines = {.arena = d->arena};
    Nodes free_sizes = ir_free_variables(d->cx, ir_list(d->cx, OP_ORIGIN, sizes));
    bool named = true;
    for (size_t i = 0; i < free_sizes.count; i++) {
        const char *name = free_sizes.items[i]->text;
        text_format(&unknown, "%s%s", i ? ", " : "", name);
        text_format(&defines, " -D %s=...", name);
        named &= !is_anonymous(name, parameter->text);
    }
    return FAIL(d, loc,
                "'%s' is not given, and random numbers need its size %s; give %s=FILE.npy%s%s",
                parameter->text, text_string(&unknown), parameter->text, named ? ", or" : "",
                named ? text_string(&defines) : "");
}

bool sizes_of_parameter(Driver *d, Node *function, const Call *call, size_t index, int64_t *shape) {
    Node *parameter = parameter_at(d, function, index);
    Known known = known_from(d, function, call);
    Nodes unknown = {0};
    for (size_t axis = 0; axis < rank_of(parameter); axis++) {
        Node *size = evaluate(d, &known, size_of(parameter, axis));
        shape[axis] = size->value.i;
        if (size->op != OP_CONSTANT)
            nodes_push(d->cx, &unknown, size);
        else if (shape[axis] < 0)
            return FAIL(d, call->places[index],
                        "axis %zu of '%s' has the size %s, which is %" PRId64, axis,
                        parameter->text, ir_describe(d->cx, size_of(parameter, axis)), shape[axis]);
    }
    return !unknown.count || fail_unknown(d, call->places[index], parameter, unknown);
}

static bool shape_fits(Driver *d, Node *function, const Call *call, size_t index) {
    Node *parameter = parameter_at(d, function, index);
    int64_t shape[TL_MAX_RANK] = {0};
    if (!sizes_of_parameter(d, function, call, index, shape)) return false;
    for (size_t axis = 0; axis < rank_of(parameter); axis++) {
        Node *size = size_of(parameter, axis);
        int64_t actual = call->tensors[index].shape[axis];
        if (actual == shape[axis]) continue;
        return FAIL(
            d, call->places[index], "axis %zu of '%s' has size %" PRId64 ", but %s %" PRId64, axis,
            parameter->text, actual,
            size->op == OP_CONSTANT ? "it must be"
                                    : arena_format(d->arena, "%s is", ir_describe(d->cx, size)),
            shape[axis]);
    }
    return true;
}

Node *sizes_fix(Driver *d, Node *function, const Call *call) {
    FunctionParts parts = function_parts(d->cx, function);
    for (size_t i = 0; i < parts.parameters.count; i++)
        if (call->tensors[i].data && !shape_fits(d, function, call, i)) return NULL;
    Known known = known_from(d, function, call);
    for (size_t i = 0; i < known.variables.count; i++)
        if (is_size_variable(known.variables.items[i]))
            function = function_fix_size(d->cx, function, known.variables.items[i],
                                         known.values.items[i]->value.i);
    return function;
}

bool sizes_given_are_open(Driver *d, Node *const *functions, size_t count) {
    for (size_t i = 0; i < d->options.sizes.count; i++) {
        Suggestion suggestion = {.word = d->options.sizes.items[i].name};
        bool is_open = false;
        for (size_t j = 0; j < count; j++) {
            Nodes sizes = function_parts(d->cx, functions[j]).sizes;
            for (size_t k = 0; k < sizes.count; k++) {
                is_open |= !strcmp(sizes.items[k]->text, suggestion.word);
                suggestion_consider(&suggestion, sizes.items[k]->text);
            }
        }
        if (!is_open)
            return FAIL(d, file_loc(d, d->options.files.items[0]),
                        "--sizes: no size that is still open is called '%s'%s", suggestion.word,
                        did_you_mean(d->cx, &suggestion, ""));
    }
    return true;
}

bool sizes_given_fit(Driver *d, Node *function, const Call *call) {
    if (!d->options.sizes.count) return true;
    Nodes sizes = function_parts(d->cx, function).sizes;
    Known known = known_from(d, function, call);
    for (size_t i = 0; i < sizes.count; i++) {
        const GivenSize *given = find_given(d, sizes.items[i]);
        int64_t value = evaluate(d, &known, sizes.items[i])->value.i;
        if (given && given->value != value)
            return FAIL(d, function->loc,
                        "--sizes has %s=%" PRId64 ", but the arguments make it %" PRId64,
                        given->name, given->value, value);
    }
    return true;
}

bool size_is_known(Driver *d, Node *function, const Call *call, Node *size, int64_t *value) {
    Known known = known_from(d, function, call);
    size = evaluate(d, &known, size);
    *value = size->value.i;
    return size->op == OP_CONSTANT;
}

void sizes_note_all(Driver *d, Node *function, const Call *call) {
    Nodes sizes = function_parts(d->cx, function).sizes;
    Known known = known_from(d, function, call);
    d->options.sizes = (GivenSizes){0};
    for (size_t i = 0; i < sizes.count; i++)
        LIST_PUSH(d->arena, &d->options.sizes,
                  (GivenSize){sizes.items[i]->text, evaluate(d, &known, sizes.items[i])->value.i});
}
