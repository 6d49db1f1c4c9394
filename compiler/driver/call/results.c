#include "compiler/driver/call/results.h"

#include "backends/c/interface.h"
#include "compiler/ir/rewrite.h"
#include "runtime/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The matrix unit cuts its operands to 10 bits, and blocks between stages may be bf16. */
#define TENSIX_TOLERANCE 0x1p-5

Result result_of(const char *name, Element element, const tl_tensor *tensor) {
    Result result = {name, element, tensor->ndim, .count = tl_element_count(tensor),
                     .data = tl_tensor_start(tensor)};
    for (int32_t axis = 0; axis < tensor->ndim; axis++) result.shape[axis] = tensor->shape[axis];
    if (element == TYPE_STRING) result.data = *(const tl_string *)tensor->data;
    return result;
}

Results results_of(Driver *d, const Call *call) {
    Results results = {0};
    for (int32_t i = 0; i < call->signature.count; i++) {
        const tl_parameter *parameter = &call->signature.parameters[i];
        if (parameter->role != TL_INPUT)
            LIST_PUSH(d->arena, &results,
                      result_of(parameter->name, c_element(parameter), &call->tensors[i]));
    }
    return results;
}

static size_t bytes_of(const Result *result) {
    return (size_t)(result->count * element_bytes(result->element));
}

void results_send(Results results) {
    trial_send(&results.count, sizeof results.count);
    for (size_t i = 0; i < results.count; i++) {
        const Result *result = &results.items[i];
        trial_send(result, sizeof *result);
        trial_send_string(result->name);
        if (result->element == TYPE_STRING)
            trial_send_string(result->data);
        else
            trial_send(result->data, bytes_of(result));
    }
}

bool results_take(Trial *trial, Results *results) {
    Arena *arena = trial->reply.arena;
    size_t count;
    *results = (Results){0};
    if (!trial_take(trial, &count, sizeof count)) return false;
    while (results->count < count) {
        Result result;
        if (!trial_take(trial, &result, sizeof result) || !(result.name = trial_take_string(trial)))
            return false;
        if (result.element == TYPE_STRING) {
            result.data = trial_take_string(trial);
        } else {
            void *data = arena_alloc(arena, bytes_of(&result));
            result.data = trial_take(trial, data, bytes_of(&result)) ? data : NULL;
        }
        if (!result.data) return false;
        LIST_PUSH(arena, results, result);
    }
    return true;
}

double element_tolerance(Element element) {
    switch (element) {
    case TYPE_F64: return 1e-12;
    case TYPE_F32: return 3e-5;
    case TYPE_F16: return 0x1p-10;
    case TYPE_BF16: return 0x1p-7;
    case TYPE_BFP8: return 0x1p-5;
    case TYPE_F8E4M3: return 0x1p-3;
    case TYPE_F8E5M2:
    case TYPE_BFP4: return 0x1p-2;
    default: return 0;
    }
}

/* Any rounding may fall the other way once the order of a sum has changed. */
static bool note_rounding(void *state, Node *node) {
    double *tolerance = state;
    bool rounds = node->op == OP_CAST ? element_is_float(element_of(node->args[1]))
                                      : node->op == OP_REDUCE || node->op == OP_MATMUL ||
                                            op_info(node->op)->kind == KIND_ELEMENTWISE;
    if (rounds && node->op != OP_SELECT && node->op != OP_BRANCH)
        *tolerance = fmax(*tolerance, element_tolerance(element_of(node)));
    return true;
}

Leeway leeway_for(Driver *d, Node *function, Target target) {
    if (option_value(&d->options, "--tolerance"))
        return (Leeway){.tolerance = d->options.tolerance, .is_exactly_that = true};
    Leeway leeway = {.tolerance = target == TARGET_TENSIX ? TENSIX_TOLERANCE : 0};
    ir_walk(d->cx, function, note_rounding, &leeway.tolerance);
    return leeway;
}

static Scalar element_at(const Result *result, int64_t index) {
    return scalar_load(result->element, result->data, index);
}

static double number_at(const Result *result, int64_t index) {
    return scalar_cast(TYPE_F64, result->element, element_at(result, index)).f;
}

static double root_mean_square(const Result *result) {
    double length = 0, root = sqrt((double)result->count); /* so that it cannot overflow */
    int64_t count = 0;
    for (int64_t i = 0; i < result->count; i++) {
        double x = number_at(result, i);
        if (!isfinite(x)) continue;
        length = hypot(length, x / root);
        count++;
    }
    return count ? length * (root / sqrt((double)count)) : 0;
}

static bool have_one_shape(const Result *a, const Result *b) {
    return a->rank == b->rank && !memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape);
}

typedef struct {
    const Result *actual, *expected;
    size_t position; /* among the results */
    const Leeway *leeway;
    double tolerance, scale;
} Comparison;

static bool is_same_number(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static bool agrees_at(const Comparison *c, int64_t index) {
    bool is_float = element_is_float(c->actual->element);
    double actual = number_at(c->actual, index), expected = number_at(c->expected, index);
    if (is_float ? is_same_number(actual, expected)
                 : element_at(c->actual, index).i == element_at(c->expected, index).i)
        return true;
    if (isnan(expected) && c->leeway->may_drop_nan) return true;
    double allowed = is_float ? c->tolerance * fabs(expected) + c->tolerance * c->scale : 0;
    if (is_float && !c->leeway->is_exactly_that) /* below the normal numbers, steps are even */
        allowed += scalar_bitcast(c->actual->element, TYPE_U64, (Scalar){.i = 2}).f;
    double moved = 0;
    for (size_t i = 0; i < c->leeway->nudged_count; i++) {
        const Result *nudged = &c->leeway->nudged[i].items[c->position];
        if (!have_one_shape(nudged, c->expected)) continue;
        double other = number_at(nudged, index);
        if (!is_same_number(other, expected) && is_same_number(other, actual)) return true;
        if (isfinite(other - expected)) moved = fmax(moved, fabs(other - expected));
    }
    return isfinite(expected) && (is_float || moved > 0) &&
           fabs(actual - expected) <= allowed + (is_float ? 2 : 1) * moved;
}

static const char *spelled_at(Arena *arena, const Result *result, int64_t index) {
    Scalar value = element_at(result, index);
    if (result->element == TYPE_BOOL) return value.i ? "true" : "false";
    if (result->element == TYPE_U64) return arena_format(arena, "%" PRIu64, (uint64_t)value.i);
    if (!element_is_float(result->element)) return arena_format(arena, "%" PRId64, value.i);
    if (isnan(value.f)) return "nan";
    return arena_format(arena, "%.*g", result->element == TYPE_F64 ? 17 : 9, value.f);
}

static const char *name_at(Arena *arena, const Result *result, int64_t index) {
    int64_t indices[TL_MAX_RANK] = {0};
    for (int32_t axis = result->rank; axis-- > 0; index /= result->shape[axis])
        indices[axis] = index % result->shape[axis];
    return arena_format(arena, "%s%s", result->name,
                        result->rank ? tl_shape_format(result->rank, indices).text : "");
}

/* The first line of a text that the other does not have. */
static const char *line_apart(Arena *arena, const char *text, const char *other) {
    const char *line = text;
    for (; *text && *text == *other; text++, other++)
        if (*text == '\n') line = text + 1;
    return arena_copy(arena, line, strcspn(line, "\n"));
}

static const char *difference(Arena *arena, Comparison c, const char *judge) {
    const Result *actual = c.actual, *expected = c.expected;
    if (!have_one_shape(actual, expected))
        return arena_format(arena, "%s has the shape %s, but %s %s", actual->name,
                            tl_shape_format(actual->rank, actual->shape).text, judge,
                            tl_shape_format(expected->rank, expected->shape).text);
    if (actual->element == TYPE_STRING)
        return strcmp(actual->data, expected->data) == 0
                   ? NULL
                   : arena_format(arena, "%s is \"%s\", but %s \"%s\"", actual->name,
                                  line_apart(arena, actual->data, expected->data), judge,
                                  line_apart(arena, expected->data, actual->data));
    if (!actual->count || !memcmp(actual->data, expected->data, bytes_of(actual))) return NULL;
    c.tolerance = c.leeway->tolerance;
    if (!c.leeway->is_exactly_that)
        c.tolerance = fmax(c.tolerance, element_tolerance(actual->element));
    c.scale = root_mean_square(expected);
    int64_t first = 0, wrong = 0;
    for (int64_t i = 0; i < actual->count; i++)
        if (!agrees_at(&c, i) && !wrong++) first = i;
    if (!wrong) return NULL;
    const char *extent =
        actual->count > 1
            ? arena_format(arena, " (%" PRId64 " of %" PRId64 " differ)", wrong, actual->count)
            : "";
    return arena_format(arena, "%s is %s, but %s %s%s", name_at(arena, actual, first),
                        spelled_at(arena, actual, first), judge, spelled_at(arena, expected, first),
                        extent);
}

const char *results_difference(Arena *arena, Results actual, Results expected, const char *judge,
                               const Leeway *leeway) {
    const char *found = NULL;
    for (size_t i = 0; i < expected.count && !found; i++)
        if (expected.items[i].name)
            found = difference(
                arena, (Comparison){&actual.items[i], &expected.items[i], i, .leeway = leeway},
                judge);
    return found;
}
