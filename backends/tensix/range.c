#include "backends/tensix/range.h"

enum { LARGEST_ADDRESS = 1 << 21 };

typedef struct {
    Context *cx;
    NodeMap known;
    bool trusts_arguments;
    RangeOfRead *of_read;
    const void *state;
} Analysis;

static Range analyse(Analysis *analysis, Node *value);

static double least(double a, double b) { return a < b ? a : b; }
static double most(double a, double b) { return a > b ? a : b; }
static double magnitude(Range a) { return most(-a.low, a.high); }
static Range joined(Range a, Range b) { return (Range){least(a.low, b.low), most(a.high, b.high)}; }

Range range_of_type(Element element) {
    if (element == TYPE_BOOL) return (Range){0, 1};
    double half = (double)(UINT64_C(1) << (8 * element_bytes(element) - 1));
    return element_is_signed(element) ? (Range){-half, half - 1} : (Range){0, 2 * half - 1};
}

static Range scaled(Range a, double factor) {
    return factor < 0 ? (Range){a.high * factor, a.low * factor}
                      : (Range){a.low * factor, a.high * factor};
}

static Range quotient(Range a, Range b) {
    if (a.low < 0 || b.low < 1 || a.high > 0x1p52) return (Range){-magnitude(a), magnitude(a)};
    return (Range){(double)(int64_t)(a.low / b.high), (double)(int64_t)(a.high / b.low)};
}

static Range of_variable(Analysis *analysis, Node *variable) {
    if (is_loop_variable(variable)) {
        double first = analyse(analysis, range_first(variable)).low;
        return (Range){first, most(first, analyse(analysis, range_end(variable)).high - 1)};
    }
    if (variable->count == 1 && !is_size_variable(variable))
        return analyse(analysis, variable->args[0]);
    return range_of_type(element_of(variable));
}

/* No operation on bits needs more of them than its operands have. */
static Range as_wide_as(Range a, Range b) {
    double reach = 2 * magnitude(joined(a, b));
    return (Range){-reach, reach};
}

static Range of_pair(Op op, Range a, Range b, Range unknown) {
    switch (op) {
    case OP_ADD: return (Range){a.low + b.low, a.high + b.high};
    case OP_SUB: return (Range){a.low - b.high, a.high - b.low};
    case OP_MUL: return joined(scaled(a, b.low), scaled(a, b.high));
    case OP_DIV: return quotient(a, b);
    case OP_MOD: return (Range){least(0, b.low + 1), most(0, b.high - 1)};
    case OP_MIN: return (Range){least(a.low, b.low), least(a.high, b.high)};
    case OP_MAX: return (Range){most(a.low, b.low), most(a.high, b.high)};
    case OP_AND:
        if (a.low < 0 && b.low < 0) return as_wide_as(a, b);
        return (Range){0, a.low < 0 ? b.high : b.low < 0 ? a.high : least(a.high, b.high)};
    case OP_SHR: return joined(a, (Range){0, 0});
    case OP_OR:
    case OP_XOR: return a.low >= 0 && b.low >= 0 ? (Range){0, a.high + b.high} : as_wide_as(a, b);
    default: return unknown;
    }
}

/* A maximum or a minimum is taken to have terms. */
static Range of_reduction(Analysis *analysis, Node *reduction, Range unknown) {
    Range range = analyse(analysis, ir_last(reduction));
    if (reduction->value.i == OP_MAX || reduction->value.i == OP_MIN) return range;
    if (reduction->value.i == OP_MUL)
        return magnitude(range) > 1 ? unknown : (Range){least(range.low, 0), 1};
    for (size_t i = 0; i + 1 < reduction->count; i++)
        range = scaled(range, analyse(analysis, range_end(reduction->args[i]->args[0])).high);
    return joined(range, (Range){0, 0});
}

static Range of_choice(Analysis *analysis, const Node *choice) {
    const Node *test = choice->args[0];
    Range other = analyse(analysis, choice->args[2]);
    if (test->op == OP_LT && test->args[0] == choice->args[2])
        other.low = most(other.low, analyse(analysis, test->args[1]).low);
    return joined(analyse(analysis, choice->args[1]), other);
}

/* As if the type had no limits. */
static Range of_operation(Analysis *analysis, Node *value, Range unknown) {
    const Range *read = analysis->of_read ? analysis->of_read(analysis->state, value) : NULL;
    if (read) return *read;
    switch (value->op) {
    case OP_CONSTANT: return (Range){(double)value->value.i, (double)value->value.i};
    case OP_REDUCE: return of_reduction(analysis, value, unknown);
    case OP_VAR: return of_variable(analysis, value);
    case OP_SHARE_START:
    case OP_SHARE_END: return (Range){0, (double)value->value.i};
    case OP_CORE_X:
    case OP_CORE_Y: return (Range){0, (double)value->value.i - 1};
    case OP_INVOKE: return is_address(value) ? (Range){0, LARGEST_ADDRESS} : unknown;
    case OP_ARGUMENT: return analysis->trusts_arguments ? range_of_type(TYPE_I32) : unknown;
    case OP_NEG: return scaled(analyse(analysis, value->args[0]), -1);
    case OP_ABS: return (Range){0, magnitude(analyse(analysis, value->args[0]))};
    case OP_CAST:
        if (element_is_float(element_of(value->args[1]))) return unknown;
        return analyse(analysis, value->args[1]);
    case OP_SELECT:
    case OP_BRANCH: return of_choice(analysis, value);
    default:
        if (op_info(value->op)->kind != KIND_ELEMENTWISE || value->count != 2 ||
            value->op == OP_BITCAST)
            return unknown;
        return of_pair(value->op, analyse(analysis, value->args[0]),
                       analyse(analysis, value->args[1]), unknown);
    }
}

static Range analyse(Analysis *analysis, Node *value) {
    Range *range = map_get(&analysis->known, value);
    if (range) return *range;
    Range limits = range_of_type(element_of(value));
    if (element_of(value) == TYPE_BOOL) return limits;
    range = arena_alloc(&analysis->cx->arena, sizeof *range);
    *range = of_operation(analysis, value, limits);
    bool is_inexact = magnitude(*range) > 0x1p52;
    if (range->low < limits.low || range->high > limits.high || is_inexact) *range = limits;
    map_put(analysis->cx, &analysis->known, value, range);
    return *range;
}

Range range_of(Context *cx, Node *value) { return analyse(&(Analysis){.cx = cx}, value); }

Range range_given(Context *cx, Node *value, RangeOfRead *of_read, const void *state,
                  NodeMap *known) {
    Analysis analysis = {.cx = cx, .known = *known, .of_read = of_read, .state = state};
    Range range = analyse(&analysis, value);
    *known = analysis.known;
    return range;
}

bool range_is_within(Context *cx, Node *value, double low, double high) {
    Range range = range_of(cx, value);
    return range.low >= low && range.high <= high;
}

bool may_overflow(Context *cx, Node *value) {
    Range range = analyse(&(Analysis){.cx = cx, .trusts_arguments = true}, value);
    Range limits = range_of_type(element_of(value));
    return range.low == limits.low && range.high == limits.high;
}

bool is_address(const Node *value) {
    if (value->op == OP_INVOKE) return value->count == 0 || value->args[0]->op != OP_SCALAR;
    return value->op == OP_COORDINATES || (value->op == OP_ADD && is_address(value->args[0]));
}
