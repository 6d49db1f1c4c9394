#include "compiler/driver/test/cases.h"

#include "backends/c/interface.h"
#include "compiler/driver/call/results.h"
#include "compiler/driver/call/sizes.h"
#include "compiler/driver/call/values.h"
#include "compiler/driver/measure/work.h"
#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"
#include "runtime/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* What the interpreter does in a few hundredths of a second. */
#define MOST_STEPS 2e6
#define MOST_ELEMENTS 3e5

/* Sizes on either side of vectors, tiles and blocks. */
typedef enum { RAGGED, ROUND, SMALL, ONE_LONG, SOME_ONES, ONE_EMPTY, PATTERNS } Pattern;

static int64_t size_in(Pattern pattern, size_t round, size_t position, size_t count) {
    static const int64_t ragged[] = {33, 65, 17, 31, 129, 15, 63, 47, 97};
    static const int64_t even[] = {64, 32, 96, 128, 16, 48, 8};
    static const int64_t small[] = {5, 7, 3, 2, 9, 4, 11};
    static const int64_t large[] = {1031, 4099, 257, 16411};
    size_t turn = position + 2 * round;
    bool is_chosen = position == count - 1 - round % count;
    switch (pattern) {
    case RAGGED: return ragged[turn % COUNT_OF(ragged)];
    case ROUND: return even[round % 2 ? round : turn % COUNT_OF(even)]; /* equal, or not */
    case ONE_LONG: return is_chosen ? large[round % COUNT_OF(large)] : small[turn % 4];
    case SOME_ONES: return !round || turn % 2 == round % 2 ? 1 : ragged[turn % COUNT_OF(ragged)];
    case ONE_EMPTY: return is_chosen ? 0 : small[turn % COUNT_OF(small)];
    default: return small[turn % COUNT_OF(small)];
    }
}

static Node *with_sizes(Context *cx, Node *function, const Case *c, Node *node) {
    Nodes sizes = function_parts(cx, function).sizes, values = {0};
    for (size_t i = 0; i < sizes.count; i++)
        for (size_t j = 0; j < c->sizes.count; j++)
            if (!strcmp(sizes.items[i]->text, c->sizes.items[j].name))
                nodes_push(cx, &values, ir_index(cx, c->sizes.items[j].value));
    return ir_substitute(cx, node, sizes.items, values.items, values.count);
}

/* Of the tensor parameters. An axis that a scalar sizes counts as 1. */
static double count_elements(Context *cx, Node *function, const Case *c) {
    Nodes parameters = function_parts(cx, function).parameters;
    double total = 0;
    for (size_t i = 0; i < parameters.count; i++) {
        const Node *tensor = parameters.items[i]->args[0];
        double count = 1;
        for (size_t axis = 0; axis < rank_of(tensor); axis++) {
            const Node *size = with_sizes(cx, function, c, size_of(tensor, axis));
            count *= size->op == OP_CONSTANT ? (double)size->value.i : 1;
        }
        total += count;
    }
    return total;
}

static bool is_too_much(Driver *d, Node *function, const Case *c) {
    if (count_elements(d->cx, function, c) > MOST_ELEMENTS) return true;
    Call call = {0};
    Diagnostics before = d->cx->diagnostics;
    bool is_slow =
        case_prepare(d, function, c, &call) && work_of(d, function, &call).steps > MOST_STEPS;
    d->cx->diagnostics = before;
    call_release(&call);
    return is_slow;
}

/* Halves the largest size that was not given, and keeps it odd if it was. */
static bool shrink(Case *c, size_t given) {
    GivenSize *largest = &c->sizes.items[given];
    for (size_t i = given; i < c->sizes.count; i++)
        if (c->sizes.items[i].value > largest->value) largest = &c->sizes.items[i];
    if (largest->value <= 3) return false;
    largest->value = largest->value / 2 | largest->value % 2;
    return true;
}

/* An assertion whose message has values is an `if`, which otherwise ends by raising that. */
static bool is_assertion(const Node *statement) {
    const Node *otherwise = statement->op == OP_IF ? if_side(statement, false) : NULL;
    return otherwise && statement->count == 3 && otherwise->count &&
           ir_last(otherwise)->op == OP_CALL_HOST && !strcmp(ir_last(otherwise)->text, "tl_raise");
}

/* Of the assertions outside loops, those that the sizes alone refute. */
static size_t count_refuted(Context *cx, Node *function, const Case *c) {
    const Node *body = ir_last(function);
    Nodes scalars = {0};
    for (size_t i = 0; i < body->count; i++) {
        Node *statement = body->args[i];
        if (is_assertion(statement)) statement = ir_check(cx, if_condition(statement), "", NULL, 0);
        if (statement->op == OP_CHECK || (statement->op == OP_LET && is_index(statement->args[0])))
            nodes_push(cx, &scalars, statement);
    }
    const Node *fixed = with_sizes(cx, function, c, ir_block(cx, scalars));
    size_t count = 0;
    for (size_t i = 0; i < fixed->count; i++)
        count += fixed->args[i]->op == OP_CHECK && fixed->args[i]->args[0]->op == OP_CONSTANT &&
                 !fixed->args[i]->args[0]->value.i;
    return count;
}

/* Changes one size so that fewer are refuted: to a multiple, to another size, or to 1. */
static bool mend(Context *cx, Node *function, Case *c, size_t given) {
    static const int64_t units[] = {2, 4, 8, 16, 32, 64, 128};
    size_t refuted = count_refuted(cx, function, c), count = c->sizes.count;
    for (size_t way = 0; refuted && way <= COUNT_OF(units) + count; way++) {
        for (size_t i = given; i < count; i++) {
            int64_t *size = &c->sizes.items[i].value, before = *size;
            size_t other = way - COUNT_OF(units);
            *size = way < COUNT_OF(units)
                        ? (before > units[way] ? before / units[way] : 1) * units[way]
                    : other < count ? c->sizes.items[other].value
                                    : 1;
            if (*size <= 2 * before + 128 && count_refuted(cx, function, c) < refuted) return true;
            *size = before;
        }
    }
    return false;
}

bool cases_for(Driver *d, Node *function, Cases *cases) {
    Call call = {0};
    Nodes sizes = function_parts(d->cx, function).sizes, open = {0};
    GivenSizes known = {0};
    bool fits = call_prepare_given(d, &call, function) && sizes_given_fit(d, function, &call);
    for (size_t i = 0; fits && i < sizes.count; i++) {
        GivenSize size = {.name = sizes.items[i]->text};
        if (size_is_known(d, function, &call, sizes.items[i], &size.value))
            LIST_PUSH(d->arena, &known, size);
        else
            nodes_push(d->cx, &open, sizes.items[i]);
    }
    call_release(&call);
    for (Values values = 0; fits && values < VALUE_KINDS; values++) {
        for (Pattern pattern = 0; pattern < (open.count ? PATTERNS : 1); pattern++) {
            Case c = {.number = (unsigned)cases->count,
                      .is_as_given = !open.count && values == VALUES_USUAL,
                      .values = values};
            for (size_t i = 0; i < known.count; i++) LIST_PUSH(d->arena, &c.sizes, known.items[i]);
            for (size_t i = 0; i < open.count; i++)
                LIST_PUSH(
                    d->arena, &c.sizes,
                    (GivenSize){open.items[i]->text, size_in(pattern, values, i, open.count)});
            while (open.count && is_too_much(d, function, &c))
                if (!shrink(&c, known.count)) break;
            /* The small ones are left to show that the code rejects what it should. */
            while (pattern != SMALL && mend(d->cx, function, &c, known.count)) continue;
            LIST_PUSH(d->arena, cases, c);
        }
    }
    return fits;
}

Case case_adapted(Driver *d, Node *function, Case c) {
    Nodes sizes = function_parts(d->cx, function).sizes;
    GivenSizes before = c.sizes;
    c.sizes = (GivenSizes){0};
    for (size_t i = 0; i < sizes.count; i++) {
        GivenSize size = {sizes.items[i]->text, 1};
        for (size_t j = 0; j < before.count; j++)
            if (!strcmp(before.items[j].name, size.name)) size = before.items[j];
        LIST_PUSH(d->arena, &c.sizes, size);
    }
    return c;
}

static double fraction_of(uint64_t bits) { return (double)(bits >> 11) * 0x1p-53; }

static double made_up_float(Values values, double usual, uint64_t bits) {
    static const double edges[] = {0, -0.0, 1, -1, 0.5, 2.5, -1.5, 0x1p-14, 20, -20, 100, -100};
    if (values == VALUES_WIDE) return ldexp(usual, (int)(bits % 14) - 8);
    return values == VALUES_EDGES && bits >> 62 == 0 ? edges[bits % COUNT_OF(edges)] : usual;
}

static Scalar made_up_integer(Values values, Element element, Scalar usual, uint64_t bits) {
    int64_t least = scalar_identity(OP_MAX, element).i, most = scalar_identity(OP_MIN, element).i;
    const int64_t edges[] = {0, 1, -1, least, most, least + 1, most - 1, 32};
    if (values == VALUES_WIDE) usual.i = (int64_t)bits >> (bits % 64);
    if (values == VALUES_EDGES && bits >> 63) usual.i = edges[bits % COUNT_OF(edges)];
    return scalar_cast(element, TYPE_I64, usual);
}

static void fill_tensor(const Driver *d, const Case *c, const tl_parameter *parameter,
                        int64_t integer_limit, tl_tensor *tensor) {
    static const double not_finite[] = {-INFINITY, NAN, INFINITY};
    tensor_fill_random(tensor, d->options.seed, parameter->name);
    Element element = c_element(parameter);
    uint64_t state = d->options.seed ^ name_hash(parameter->name);
    int64_t count = tl_element_count(tensor);
    for (int64_t i = 0; i < count && element != TYPE_BOOL; i++) {
        uint64_t bits = random_next(&state);
        Scalar x = scalar_load(element, tensor->data, i);
        if (element_is_float(element))
            tl_element_set(tensor->dtype, tensor->data, i, made_up_float(c->values, x.f, bits));
        else
            scalar_store(element, tensor->data, i,
                         c->has_small_integers ? (Scalar){.i = x.i % integer_limit}
                                               : made_up_integer(c->values, element, x, bits));
    }
    /* More of them would leave nothing finite in a product. */
    for (size_t i = 0; c->values == VALUES_NOT_FINITE && element_is_float(element) && count &&
                       i < COUNT_OF(not_finite);
         i++)
        tl_element_set(tensor->dtype, tensor->data,
                       (int64_t)(fraction_of(random_next(&state)) * (double)count), not_finite[i]);
}

/* An integer may be a size, a count or a subscript, so all are small. */
static bool make_up_scalar(Driver *d, const Case *c, Call *call, int32_t index) {
    static const double floats[VALUE_KINDS] = {0.75, -12.5, 0, 0.125};
    static const double integers[VALUE_KINDS] = {2, 7, 0, 3};
    const tl_parameter *parameter = &call->signature.parameters[index];
    Element element = c_element(parameter);
    if (element == TYPE_STRING)
        return FAIL(d, call->places[index], "the string '%s' has no value; give it as %s=TEXT",
                    parameter->name, parameter->name);
    if (!runtime_ok(d, tl_alloc(&call->tensors[index], parameter->dtype, 0, NULL))) return false;
    double value = element == TYPE_BOOL        ? (double)((c->values + index) % 2)
                   : element_is_float(element) ? floats[c->values] * (1 + index % 4)
                   : c->has_small_integers     ? c->values != VALUES_EDGES
                                               : integers[c->values];
    tl_element_set(parameter->dtype, call->tensors[index].data, 0, value);
    return true;
}

static bool is_left_out(const Call *call, int32_t index) {
    return call->signature.parameters[index].role != TL_RESULT && !call->tensors[index].data;
}

static bool make_up_tensors(Driver *d, Node *function, const Case *c, Call *call) {
    bool *is_made_up = arena_array(d->arena, (size_t)call->signature.count, sizeof(bool));
    int64_t shortest = INT64_MAX;
    for (int32_t i = 0; i < call->signature.count; i++) {
        is_made_up[i] = is_left_out(call, i);
        if (is_made_up[i] && !call_allocate(d, call, function, i)) return false;
        for (int32_t axis = 0; axis < call->tensors[i].ndim; axis++)
            if (call->tensors[i].shape[axis] && call->tensors[i].shape[axis] < shortest)
                shortest = call->tensors[i].shape[axis];
    }
    for (int32_t i = 0; i < call->signature.count; i++)
        if (is_made_up[i])
            fill_tensor(d, c, &call->signature.parameters[i], shortest, &call->tensors[i]);
    return true;
}

bool case_prepare(Driver *d, Node *function, const Case *c, Call *call) {
    GivenSizes given = d->options.sizes;
    d->options.sizes = c->sizes;
    bool works = call_prepare_given(d, call, function) && sizes_given_fit(d, function, call);
    for (int32_t i = 0; works && i < call->signature.count; i++)
        if (is_left_out(call, i) && !call->signature.parameters[i].rank)
            works = make_up_scalar(d, c, call, i);
    works = works && make_up_tensors(d, function, c, call);
    d->options.sizes = given;
    return works;
}

void call_nudge(Call *call, uint64_t turn) {
    uint64_t state = turn / 2;
    for (int32_t i = 0; i < call->signature.count; i++) {
        tl_tensor *tensor = &call->tensors[i];
        Element element = c_element(&call->signature.parameters[i]);
        if (!tensor->data || !element_is_float(element)) continue;
        double most = element == TYPE_F64   ? 0x1p-47
                      : element == TYPE_F32 ? 0x1p-18
                                            : element_tolerance(element);
        for (int64_t j = 0, count = tl_element_count(tensor); j < count; j++) {
            double share = (2 * fraction_of(random_next(&state)) - 1) * (turn % 2 ? -most : most);
            tl_element_set(tensor->dtype, tensor->data, j,
                           tl_element_get(tensor->dtype, tensor->data, j) * (1 + share));
        }
    }
}

const char *case_in_words(Arena *arena, const Case *c) {
    static const char *const kinds[] = {
        [VALUES_USUAL] = "usual values",
        [VALUES_WIDE] = "values of many magnitudes",
        [VALUES_EDGES] = "zeros, ones and other special values",
        [VALUES_NOT_FINITE] = "infinities and NaNs",
    };
    Text text = {.arena = arena};
    for (size_t i = 0; i < c->sizes.count; i++)
        text_format(&text, "%s=%" PRId64 "%s, ", c->sizes.items[i].name, c->sizes.items[i].value,
                    i + 1 == c->sizes.count && c->is_fixed ? ", fixed when compiling" : "");
    text_format(&text, "with %s", kinds[c->values]);
    return text_string(&text);
}
