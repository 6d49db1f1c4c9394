/* integers.c: integers on tiles. They are floats there, which is exact up to 2^24. Each
 * value that is made is held to that, so whatever is read from a buffer is exact too. */
#include "backends/tensix/compute/compute.h"

#include <math.h>

#define LARGEST_EXACT_INTEGER ((double)(1 << EXACT_BITS))
enum { LARGEST_LOFI_INTEGER = 32 };

static const Range *range_of_held(const void *compute, const Node *read) {
    const Held *held = held_by(compute, read);
    return held ? &held->integers : NULL;
}

Range range_in_tiles(Compute *c, Node *value) {
    if (element_is_float(element_of(value))) return (Range){-INFINITY, INFINITY};
    return range_given(c->cx, value, range_of_held, c, &c->ranges);
}

double magnitude_of(Compute *c, Node *value) {
    Range range = range_in_tiles(c, value);
    return fmax(-range.low, range.high);
}

static Node *refuse_integers(Context *cx, const Node *value) {
    cannot(cx, cx->here, "do this arithmetic in %s exactly: compute works on tiles of f32",
           element_name(element_of(value)));
    return float_tile(cx, 0);
}

/* Each end of a type, where a maximum or a minimum starts, comes back by saturating. */
void require_exact(Compute *c, Node *value) {
    Element element = element_of(value);
    if (!element_is_integer(element) || magnitude_of(c, value) <= LARGEST_EXACT_INTEGER) return;
    if (value->op != OP_CONSTANT || (value->value.i != scalar_identity(OP_MAX, element).i &&
                                     value->value.i != scalar_identity(OP_MIN, element).i))
        refuse_integers(c->cx, value);
}

void protect_integer(Compute *c, Node *value) {
    c->kernel->needs_full_fidelity |=
        element_is_integer(element_of(value)) && magnitude_of(c, value) > LARGEST_LOFI_INTEGER;
}

static Node *floored_quotient(Context *cx, Node *a, Node *b) {
    /* The chip's division is not exact, so the remainder corrects it. */
    Node *guess = IR(cx, OP_ROUND, IR(cx, OP_DIV, a, b));
    Node *rest = IR(cx, OP_SUB, a, IR(cx, OP_MUL, guess, b));
    Node *is_over = IR(cx, OP_LT, IR(cx, OP_MUL, rest, b), float_tile(cx, 0));
    return IR(cx, OP_SUB, guess, ir_cast(cx, TYPE_F32, is_over));
}

static Node *shifted_down(Context *cx, Node *tile, int bits) {
    return bits ? IR(cx, OP_FLOOR, IR(cx, OP_MUL, tile, float_tile(cx, ldexp(1, -bits)))) : tile;
}

/* A run of ones in the mask keeps what two shifts differ by. */
static Node *masked_bits(Context *cx, Node *tile, int64_t mask) {
    Node *sum = mask & 1 ? tile : float_tile(cx, 0);
    for (int bit = 1; bit <= EXACT_BITS + 1; bit++) {
        int64_t edge = (mask >> bit & 1) - (mask >> (bit - 1) & 1);
        if (!edge) continue;
        Node *upper = shifted_down(cx, tile, bit);
        sum = IR(cx, OP_ADD, sum, IR(cx, OP_MUL, upper, float_tile(cx, ldexp((double)edge, bit))));
    }
    return sum;
}

/* Null if floats cannot do it. */
static Node *bitwise_tile(Plan *plan, Node *value) {
    Context *cx = plan->c->cx;
    bool is_shift = value->op == OP_SHL || value->op == OP_SHR;
    bool is_swapped = !is_shift && value->args[0]->op == OP_CONSTANT;
    const Node *constant = value->args[!is_swapped];
    if (constant->op != OP_CONSTANT) return NULL;
    int64_t number = constant->value.i;
    Node *tile = tile_for(plan, value->args[is_swapped]);
    if (is_shift && (number < 0 || number > EXACT_BITS)) return NULL;
    if (value->op == OP_SHR) return shifted_down(cx, tile, (int)number);
    if (value->op == OP_SHL) return IR(cx, OP_MUL, tile, float_tile(cx, ldexp(1, (int)number)));
    Node *both = masked_bits(cx, tile, number);
    if (value->op == OP_AND) return both;
    Node *sum = IR(cx, OP_ADD, tile, float_tile(cx, (double)number));
    return IR(cx, OP_SUB, sum, value->op == OP_OR ? both : IR(cx, OP_ADD, both, both));
}

static Node *division_tile(Plan *plan, Node *value) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    /* The quotient is guessed first, and may be one too many. */
    if (magnitude_of(c, value->args[0]) + magnitude_of(c, value->args[1]) > LARGEST_EXACT_INTEGER)
        return refuse_integers(cx, value);
    Node *a = tile_for(plan, value->args[0]);
    Node *b = tile_for(plan, value->args[1]);
    Node *result = floored_quotient(cx, a, b);
    if (value->op == OP_MOD) result = IR(cx, OP_SUB, a, IR(cx, OP_MUL, result, b));
    Range divisor = range_in_tiles(c, value->args[1]);
    if (divisor.low > 0 || divisor.high < 0) return result;
    return IR(cx, OP_SELECT, IR(cx, OP_NE, b, float_tile(cx, 0)), result, float_tile(cx, 0));
}

/* A product, a quotient or a negation, without the -0 that floats would give. */
static Node *scaled_tile(Plan *plan, Node *value) {
    Context *cx = plan->c->cx;
    Nodes tiles = {0};
    bool has_sign = value->op == OP_NEG;
    for (size_t i = 0; i < value->count; i++) {
        nodes_push(cx, &tiles, tile_for(plan, value->args[i]));
        has_sign |= range_in_tiles(plan->c, value->args[i]).low < 0;
    }
    if (value->op == OP_MUL) protect_integer(plan->c, value);
    Node *tile = value->op == OP_DIV ? division_tile(plan, value) : ir_list(cx, value->op, tiles);
    return has_sign ? IR(cx, OP_ADD, tile, float_tile(cx, 0)) : tile;
}

static bool may_wrap(Compute *c, Node *cast) {
    Range from = range_in_tiles(c, cast->args[1]);
    Range to = range_of_type(element_of(cast));
    return from.low < to.low || from.high > to.high;
}

static Node *arithmetic_tile(Plan *plan, Node *value) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    Op op = value->op;
    if (op == OP_SELECT || op == OP_BRANCH || op == OP_MIN || op == OP_MAX) return NULL;
    if (op == OP_CAST) {
        /* The highest i32 or u32 is one too high as an f32, which a wider type would show. */
        double highest = range_in_tiles(c, value->args[1]).high;
        bool shows = element_bytes(element_of(value->args[1])) == 4 &&
                     highest == range_of_type(element_of(value->args[1])).high;
        return may_wrap(c, value) || shows ? refuse_integers(cx, value) : NULL;
    }
    for (size_t i = 0; i < value->count; i++)
        if (magnitude_of(c, value->args[i]) > LARGEST_EXACT_INTEGER)
            return refuse_integers(cx, value);
    if (magnitude_of(c, value) > LARGEST_EXACT_INTEGER || op == OP_NOT)
        return refuse_integers(cx, value);
    if (op == OP_MUL || op == OP_DIV || op == OP_NEG) return scaled_tile(plan, value);
    if (op == OP_MOD) return division_tile(plan, value);
    if (op != OP_AND && op != OP_OR && op != OP_XOR && op != OP_SHL && op != OP_SHR) return NULL;
    Node *tile = bitwise_tile(plan, value);
    return tile ? tile : refuse_integers(cx, value);
}

/* An integer on its way to f32, which may round it. That commutes with any choice. */
static Node *converted_tile(Plan *plan, Node *integer) {
    Compute *c = plan->c;
    Context *cx = c->cx;
    Op op = integer->op;
    Node *tile = held_by(c, integer) ? read_tile_for(plan, integer) : index_tile(plan, integer);
    if (tile) return tile;
    if (op == OP_CAST && !may_wrap(c, integer))
        return tile_for(plan, ir_cast(cx, TYPE_F32, integer->args[1]));
    bool is_choice = op == OP_SELECT || op == OP_BRANCH;
    if (!is_choice && op != OP_MIN && op != OP_MAX) return tile_for(plan, integer);
    Nodes operands = operands_of(cx, integer);
    for (size_t i = is_choice; i < operands.count; i++)
        operands.items[i] = ir_cast(cx, TYPE_F32, operands.items[i]);
    return tile_for(plan, ir_list(cx, op, operands));
}

static Node *conversion_tile(Plan *plan, Node *cast) {
    Context *cx = plan->c->cx;
    Node *integer = cast->args[1];
    if (magnitude_of(plan->c, integer) <= LARGEST_EXACT_INTEGER) return NULL;
    if (element_of(cast) == TYPE_F32) return converted_tile(plan, integer);
    return tile_for(plan, ir_cast(cx, element_of(cast), ir_cast(cx, TYPE_F32, integer)));
}

/* Rounding one side changes no comparison with something small. Null unless it is such a one. */
static Node *comparison_tile(Plan *plan, Node *value) {
    Context *cx = plan->c->cx;
    double first = magnitude_of(plan->c, value->args[0]);
    double second = magnitude_of(plan->c, value->args[1]);
    if (fmin(first, second) >= LARGEST_EXACT_INTEGER ||
        fmax(first, second) <= LARGEST_EXACT_INTEGER)
        return NULL;
    Node *left = ir_cast(cx, TYPE_F32, value->args[0]);
    return tile_for(plan, IR(cx, value->op, left, ir_cast(cx, TYPE_F32, value->args[1])));
}

Node *integer_tile(Plan *plan, Node *value) {
    Node *tile = index_tile(plan, value);
    if (tile) {
        require_exact(plan->c, value);
        return tile;
    }
    if (op_info(value->op)->kind != KIND_ELEMENTWISE) return NULL;
    if (element_is_integer(element_of(value))) return arithmetic_tile(plan, value);
    if (!element_is_integer(element_of(ir_last(value)))) return NULL;
    return value->op == OP_CAST ? conversion_tile(plan, value) : comparison_tile(plan, value);
}
