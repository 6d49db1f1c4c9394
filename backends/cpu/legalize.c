/* legalize.c: spell out whatever the language means that a machine's instruction does not.
 *   before: (max a b)    (cast f32 h)                                    (exp x)
 *   after:  two selects  (bitcast f32 (shl (cast u32 (bitcast u16 h)) 16))  std/vector_math.tl's
 * cpu.h lists what is left. Every rule serves scalars and vectors alike. */
#include "backends/cpu/passes.h"
#include "backends/cpu/widen.h"
#include "compiler/base/names.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"

#include <math.h>

typedef struct {
    const CpuMachine *machine;
    NameMap library; /* names, to a function or to the legalizer itself for none */
} Legalizer;

/* Operands that are scalars beside a vector are spread. */
static Node *spread(Context *cx, Node *value, const Node *like) {
    return lanes_of(like) ? as_vector(cx, value, lanes_of(like)) : value;
}

static Node *number(Context *cx, const Node *like, double value) {
    return spread(cx, ir_number(cx, element_of(like), value), like);
}

static Node *with_number(Context *cx, Op op, Node *a, double b) {
    return IR(cx, op, a, number(cx, a, b));
}

static Node *bitcast(Context *cx, Element element, Node *value) {
    return IR(cx, OP_BITCAST, type_scalar(cx, element), value);
}

static const Node *constant_in(const Node *node) {
    node = node->op == OP_SPLAT ? node->args[0] : node;
    return node->op == OP_CONSTANT ? node : NULL;
}

static Element unsigned_like(const Node *value) {
    return element_bytes(element_of(value)) == 8 ? TYPE_U64 : TYPE_U32;
}

/* select(a > b, a, b) is one instruction, and gives b if either is NaN. */
static Node *expand_extremum(Context *cx, Node *node) {
    bool swap = constant_in(node->args[1]) != NULL;
    Node *a = node->args[swap];
    Node *b = node->args[!swap];
    Node *chosen = IR(cx, OP_SELECT, IR(cx, node->op == OP_MAX ? OP_GT : OP_LT, a, b), a, b);
    if (constant_in(a) && !isnan(constant_in(a)->value.f)) return chosen;
    return IR(cx, OP_SELECT, IR(cx, OP_NE, a, a), a, chosen);
}

static bool is_at_least(Context *cx, Node *value, int64_t least) {
    const Node *constant = constant_in(value);
    if (constant) return constant->value.i >= least;
    if (!element_is_signed(element_of(value))) return least == 0;
    return is_index(value) && index_proves_le(cx, ir_index(cx, least), index_sealed(cx, value));
}

/* Through magnitudes: a negative quotient rounds down by rounding its magnitude up. */
static Node *expand_division(Context *cx, Node *node) {
    Node *a = node->args[0];
    Node *b = node->args[1];
    if (is_at_least(cx, a, 0) && is_at_least(cx, b, 1)) return node;
    bool is_signed = element_is_signed(element_of(a));
    Node *by_zero = with_number(cx, OP_EQ, b, 0);
    Node *dividend = is_signed ? ir_cast(cx, unsigned_like(a), IR(cx, OP_ABS, a)) : a;
    Node *divisor = is_signed ? ir_cast(cx, unsigned_like(b), IR(cx, OP_ABS, b)) : b;
    divisor = with_number(cx, OP_MAX, divisor, 1);
    Node *quotient = NULL;
    if (is_signed) {
        Node *is_negative = with_number(cx, OP_LT, IR(cx, OP_XOR, a, b), 0);
        Node *raised = IR(cx, OP_ADD, dividend, with_number(cx, OP_SUB, divisor, 1));
        quotient =
            ir_cast(cx, element_of(a),
                    IR(cx, OP_DIV, IR(cx, OP_SELECT, is_negative, raised, dividend), divisor));
        quotient = IR(cx, OP_SELECT, is_negative, IR(cx, OP_NEG, quotient), quotient);
    } else {
        quotient = IR(cx, OP_DIV, dividend, divisor);
    }
    Node *result = node->op == OP_DIV ? quotient : IR(cx, OP_SUB, a, IR(cx, OP_MUL, quotient, b));
    return IR(cx, OP_SELECT, by_zero, number(cx, a, 0), result);
}

/* fmod's remainder has the dividend's sign, and the language's has the divisor's. */
static Node *expand_float_modulo(Context *cx, Node *a, Node *b) {
    Node *remainder = IR(cx, OP_FMOD, a, b);
    Node *is_negative = with_number(cx, OP_LT, b, 0);
    Node *differs = IR(cx, OP_XOR, with_number(cx, OP_LT, remainder, 0), is_negative);
    Node *moved = IR(cx, OP_SELECT, differs, IR(cx, OP_ADD, remainder, b), remainder);
    Node *zero = number(cx, a, 0);
    zero = IR(cx, OP_SELECT, is_negative, number(cx, a, -0.0), zero);
    return IR(cx, OP_SELECT, with_number(cx, OP_EQ, remainder, 0), zero, moved);
}

static Node *expand_shift(Context *cx, Node *node) {
    Node *value = node->args[0];
    int last_bit = 8 * element_bytes(element_of(value)) - 1;
    const Node *constant = constant_in(node->args[1]);
    if (constant && constant->value.i >= 0 && constant->value.i <= last_bit) return node;
    Node *count = ir_cast(cx, unsigned_like(value), node->args[1]);
    Node *shifted = IR(cx, node->op, value,
                       ir_cast(cx, element_of(value), with_number(cx, OP_MIN, count, last_bit)));
    if (node->op == OP_SHR && element_is_signed(element_of(value))) return shifted;
    Node *is_out = with_number(cx, OP_GT, count, last_bit);
    return IR(cx, OP_SELECT, is_out, number(cx, value, 0), shifted);
}

static Node *expand_saturation(Context *cx, Element to, Node *value) {
    bool is_signed = element_is_signed(to);
    double limit = ldexp(1, 8 * element_bytes(to) - is_signed);
    Node *above = with_number(cx, OP_GE, value, limit);
    Node *below = with_number(cx, OP_LE, value, is_signed ? -limit : 0);
    Node *not_above = with_number(cx, OP_LT, value, limit);
    Node *fits = IR(cx, OP_AND, not_above, IR(cx, OP_NOT, below));
    Node *result = ir_cast(cx, to, IR(cx, OP_SELECT, fits, value, number(cx, value, 0)));
    result = IR(cx, OP_SELECT, below, number(cx, result, -INFINITY), result);
    return IR(cx, OP_SELECT, above, number(cx, result, INFINITY), result);
}

typedef struct {
    Rewriter *outer;
    const Node *like;
} Inlining;

static Node *legalize_node(Rewriter *r, Node *node);

/* Makes a library function's scalar body as wide as its arguments, and legal. */
static Node *inline_node(Rewriter *r, Node *node) {
    Inlining *inlining = r->state;
    if (node->op == OP_CONSTANT) return spread(r->cx, node, inlining->like);
    if (op_info(node->op)->kind != KIND_ELEMENTWISE) return NULL;
    for (size_t i = 0; node->op == OP_ADD && element_is_float(element_of(node)) && i < 2; i++) {
        const Node *product = node->args[i];
        if (product->op == OP_MUL)
            return rewrite(
                r, IR(r->cx, OP_FMA, product->args[0], product->args[1], node->args[1 - i]));
    }
    return legalize_node(inlining->outer, rewrite_operands(r, node));
}

/* The library's NAME_TYPE applied to these operands, or null if it has none. */
static Node *call_library(Rewriter *r, const char *name, Node *const *operands) {
    Context *cx = r->cx;
    Legalizer *legalizer = r->state;
    name = arena_format(&cx->arena, "%s_%s", name, element_name(element_of(operands[0])));
    void *known = names_get(&legalizer->library, name);
    if (!known) {
        known = legalizer->machine->library_function(cx, name);
        known = known ? known : legalizer;
        names_put(&cx->arena, &legalizer->library, name, known);
    }
    if (known == legalizer) return NULL;
    FunctionParts parts = function_parts(cx, known);
    Inlining inlining = {r, operands[0]};
    Rewriter inliner = {.cx = cx, .before = inline_node, .state = &inlining};
    for (size_t i = 0; i < parts.parameters.count; i++)
        map_put(cx, &inliner.done, parts.parameters.items[i]->args[0], operands[i]);
    for (size_t i = 0; i + 1 < parts.body->count; i++)
        map_put(cx, &inliner.done, parts.body->args[i]->args[0],
                rewrite(&inliner, parts.body->args[i]->args[1]));
    return rewrite(&inliner, ir_last(parts.body)->args[0]);
}

static bool is_native(const Rewriter *r, Element half) {
    return half == TYPE_F16 && ((const Legalizer *)r->state)->machine->converts_f16;
}

static Node *expand_cast(Rewriter *r, Element to, Node *value) {
    Context *cx = r->cx;
    Element from = element_of(value);
    if (to == from) return value;
    if (element_is_half(from) && to != TYPE_F32)
        return expand_cast(r, to, expand_cast(r, TYPE_F32, value));
    if (element_is_half(to) && from != TYPE_F32)
        return expand_cast(r, to, expand_cast(r, TYPE_F32, value));
    if (element_is_half(from) && !is_native(r, from)) {
        Node *bits = ir_cast(cx, TYPE_U32, bitcast(cx, TYPE_U16, value));
        return call_library(r, from == TYPE_F16 ? "widen_f16" : "widen_bf16", &bits);
    }
    if (element_is_half(to) && !is_native(r, to)) {
        Node *bits = call_library(r, to == TYPE_F16 ? "f16_bits" : "bf16_bits", &value);
        return bitcast(cx, to, ir_cast(cx, TYPE_U16, bits));
    }
    return element_is_float(from) && element_is_integer(to) ? expand_saturation(cx, to, value)
                                                            : ir_cast(cx, to, value);
}

static Node *legalize_node(Rewriter *r, Node *node) {
    if (op_info(node->op)->kind != KIND_ELEMENTWISE) return node;
    if (node->op == OP_CAST) return expand_cast(r, element_of(node), node->args[1]);
    if (!element_is_float(element_of(node))) {
        if (node->op == OP_DIV || node->op == OP_MOD) return expand_division(r->cx, node);
        return node->op == OP_SHL || node->op == OP_SHR ? expand_shift(r->cx, node) : node;
    }
    if (node->op == OP_MIN || node->op == OP_MAX) return expand_extremum(r->cx, node);
    if (node->op == OP_MOD) return expand_float_modulo(r->cx, node->args[0], node->args[1]);
    bool is_function = node->op == OP_POW || (node->op >= OP_EXP && node->op <= OP_ERF);
    Node *expanded = is_function ? call_library(r, op_info(node->op)->spelling, node->args) : NULL;
    return expanded ? expanded : node;
}

Node *legalize(Context *cx, Node *function, const void *machine) {
    Legalizer legalizer = {.machine = machine};
    return rewrite(&(Rewriter){.cx = cx, .after = legalize_node, .state = &legalizer}, function);
}
