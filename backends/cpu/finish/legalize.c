/* legalize.c: spell out whatever the language means that a machine's instruction does not.
 *   before: (max a b)    (cast f32 h)                                    (exp x)
 *   after:  two selects  (bitcast f32 (shl (cast u32 (bitcast u16 h)) 16))  std/vector_math.tl's
 * cpu.h lists what is left. Every rule serves scalars and vectors alike. */
#include "backends/cpu/finish/expand.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/vectors.h"
#include "compiler/base/names.h"
#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"

typedef struct {
    Context *cx;
    const CpuMachine *machine;
    NameMap library; /* names, to a function or to the legalizer itself for none */
} Legalizer;

typedef struct {
    Legalizer *legalizer;
    const Node *like;
    Op defined; /* the operator that the function stands for, which inside it is libm's */
} Inlining;

static Node *legal_form(Legalizer *l, Node *node);

/* A C compiler would fuse a vector of two registers lane by lane. */
static bool is_worth_fusing(const Inlining *inlining, const Node *sum) {
    const CpuMachine *machine = inlining->legalizer->machine;
    int64_t bytes = lanes_of(inlining->like) * element_bytes(element_of(sum));
    return element_is_float(element_of(sum)) &&
           (machine->splits_wide_vectors || bytes <= machine->vector_bytes);
}

/* Makes a library function's scalar body as wide as its arguments, and legal. */
static Node *inline_node(Rewriter *r, Node *node) {
    const Inlining *inlining = r->state;
    if (node->op == OP_CONSTANT) return spread_like(r->cx, node, inlining->like);
    if (op_info(node->op)->kind != KIND_ELEMENTWISE) return NULL;
    for (size_t i = 0; node->op == OP_ADD && is_worth_fusing(inlining, node) && i < 2; i++) {
        const Node *product = node->args[i];
        if (product->op == OP_MUL)
            return rewrite(
                r, IR(r->cx, OP_FMA, product->args[0], product->args[1], node->args[1 - i]));
    }
    node = rewrite_operands(r, node);
    if (node->op == OP_MOD && inlining->defined == OP_FMOD)
        return IR(r->cx, OP_FMOD, node->args[0], node->args[1]);
    return node->op == inlining->defined ? node : legal_form(inlining->legalizer, node);
}

/* The library's NAME_TYPE, or null if it has none. */
static Node *library_function(Legalizer *l, const char *name, Element element) {
    Context *cx = l->cx;
    name = arena_format(&cx->arena, "%s_%s", name, element_name(element));
    void *known = names_get(&l->library, name);
    if (!known) {
        known = l->machine->library_function(cx, name);
        known = known ? known : l;
        names_put(&cx->arena, &l->library, name, known);
    }
    return known == l ? NULL : known;
}

static Node *inline_function(Legalizer *l, Node *function, Op defined, Node *const *operands) {
    Context *cx = l->cx;
    FunctionParts parts = function_parts(cx, function);
    Inlining inlining = {l, operands[0], defined};
    Rewriter inliner = {.cx = cx, .before = inline_node, .state = &inlining};
    for (size_t i = 0; i < parts.parameters.count; i++)
        map_put(cx, &inliner.done, parts.parameters.items[i]->args[0], operands[i]);
    for (size_t i = 0; i + 1 < parts.body->count; i++)
        map_put(cx, &inliner.done, parts.body->args[i]->args[0],
                rewrite(&inliner, parts.body->args[i]->args[1]));
    return rewrite(&inliner, ir_last(parts.body)->args[0]);
}

/* A scalar has no other lanes to keep busy, so what may need libm goes straight to it. */
static Node *expand_function(Legalizer *l, Node *call) {
    Node *function = library_function(l, op_info(call->op)->spelling, element_of(call));
    Op own = call->op == OP_FMOD ? OP_MOD : call->op;
    if (!function || (!lanes_of(call) && ir_contains(l->cx, function, own))) return call;
    return inline_function(l, function, call->op, call->args);
}

/* `pattern` names a step of a conversion, with %s for the narrow float. */
static Node *convert(Legalizer *l, const char *pattern, Element narrow, Node *value) {
    const char *name = arena_format(&l->cx->arena, pattern, element_name(narrow));
    return inline_function(l, library_function(l, name, element_of(value)), OP_COUNT, &value);
}

static bool is_native(const Legalizer *l, Element narrow) {
    return narrow == TYPE_F16 && l->machine->converts_f16;
}

static Element bits_of(Element narrow) { return element_bytes(narrow) == 1 ? TYPE_U8 : TYPE_U16; }

static Node *widen_float(Legalizer *l, Node *value) {
    Element from = element_of(value);
    if (is_native(l, from)) return ir_cast(l->cx, TYPE_F32, value);
    Node *bits = ir_cast(l->cx, TYPE_U32, ir_bitcast(l->cx, bits_of(from), value));
    return convert(l, "widen_%s", from, bits);
}

/* The step to f32 must not round to a tie. Only bf16 reaches the integers that f32 rounds. */
static Node *narrow_float(Legalizer *l, Element to, Node *value) {
    Element from = element_of(value);
    bool is_long_integer = element_is_integer(from) && !element_is_narrow(from);
    value = from == TYPE_F64 || (is_long_integer && to == TYPE_BF16)
                ? convert(l, "round_to_odd", to, value)
                : ir_cast(l->cx, TYPE_F32, value);
    if (is_native(l, to)) return ir_cast(l->cx, to, value);
    return ir_bitcast(l->cx, to, ir_cast(l->cx, bits_of(to), convert(l, "%s_bits", to, value)));
}

static Node *cast_each_lane(Context *cx, Element to, Node *vector) {
    Nodes lanes = {0};
    for (int64_t i = 0; i < lanes_of(vector); i++)
        nodes_push(cx, &lanes, ir_cast(cx, to, lane_of(cx, vector, i)));
    return ir_list(cx, OP_LANES, lanes);
}

static Node *expand_cast(Legalizer *l, Element to, Node *value) {
    /* For Arm, LLVM would take a vector through f64, and round twice. */
    bool is_long = element_of(value) == TYPE_I64 || element_of(value) == TYPE_U64;
    if (is_long && to == TYPE_F32 && lanes_of(value) && l->machine->family == CPU_AARCH64)
        return cast_each_lane(l->cx, to, value);
    if (element_is_narrow_float(element_of(value))) value = widen_float(l, value);
    if (element_is_narrow_float(to)) return narrow_float(l, to, value);
    /* A C compiler would shuffle a vector's lanes together, and then apart again. */
    if (to == TYPE_U32 && element_of(value) == TYPE_U16 && value->op == OP_CAST &&
        element_of(value->args[1]) == to)
        return IR(l->cx, OP_AND, value->args[1],
                  spread_like(l->cx, ir_number(l->cx, to, UINT16_MAX), value));
    return element_is_float(element_of(value)) && element_is_integer(to)
               ? expand_saturation(l->cx, to, value)
               : ir_cast(l->cx, to, value);
}

static Node *legal_form(Legalizer *l, Node *node) {
    Context *cx = l->cx;
    if (op_info(node->op)->kind != KIND_ELEMENTWISE) return node;
    if (node->op == OP_CAST) return expand_cast(l, element_of(node), node->args[1]);
    if (!element_is_float(element_of(node))) {
        if (node->op == OP_DIV || node->op == OP_MOD) return expand_division(cx, node);
        return node->op == OP_SHL || node->op == OP_SHR ? expand_shift(cx, node) : node;
    }
    if (node->op == OP_MIN || node->op == OP_MAX) return expand_extremum(cx, l->machine, node);
    if (node->op == OP_MOD) {
        Node *remainder = legal_form(l, IR(cx, OP_FMOD, node->args[0], node->args[1]));
        return expand_float_modulo(cx, remainder, node->args[1]);
    }
    return is_libm_call(node) ? expand_function(l, node) : node;
}

static Node *legalize_node(Rewriter *r, Node *node) { return legal_form(r->state, node); }

Node *legalize(Context *cx, Node *function, const void *machine) {
    Legalizer legalizer = {.cx = cx, .machine = machine};
    function =
        rewrite(&(Rewriter){.cx = cx, .after = legalize_node, .state = &legalizer}, function);
    return guard_rare_calls(cx, function);
}
