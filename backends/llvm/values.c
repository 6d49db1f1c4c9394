/* values.c: expressions, one operator at a time. */
#include "backends/llvm/generator.h"

#include <string.h>

Type gen_element_type(Generator *g, Element element) {
    switch (element) {
    case TYPE_BOOL: return LLVMInt1TypeInContext(g->llvm);
    case TYPE_F32: return LLVMFloatTypeInContext(g->llvm);
    case TYPE_F64: return LLVMDoubleTypeInContext(g->llvm);
    case TYPE_STRING: return g->pointer;
    default: return LLVMIntTypeInContext(g->llvm, 8 * element_bytes(element));
    }
}

static Type shaped_like(const Node *node, Type scalar) {
    return lanes_of(node) ? LLVMVectorType(scalar, lanes_of(node)) : scalar;
}

Type gen_type(Generator *g, const Node *value) {
    if (is_tensor(value)) return g->pointer;
    return shaped_like(value, gen_element_type(g, element_of(value)));
}

void bind_variable(Generator *g, const Node *variable, Value value) {
    size_t length = 0;
    LLVMGetValueName2(value, &length);
    if (!length && !LLVMIsConstant(value))
        LLVMSetValueName2(value, variable->text, strlen(variable->text));
    map_put(g->cx, &g->routine.variables, variable, value);
}

/* By its bits, which keeps a NaN's sign and payload. */
static Value gen_constant(Generator *g, const Node *node) {
    Element element = element_of(node);
    Type type = gen_element_type(g, element);
    if (element == TYPE_STRING) return const_string(g, scalar_text(node->value));
    if (!element_is_float(element))
        return LLVMConstInt(type, (uint64_t)node->value.i, element_is_signed(element));
    Element plain = (Element)(TYPE_U8 + __builtin_ctz(element_bytes(element)));
    uint64_t bits = (uint64_t)scalar_bitcast(plain, element, node->value).i;
    return LLVMConstBitCast(LLVMConstInt(gen_element_type(g, plain), bits, false), type);
}

typedef enum { FLOATING, SIGNED, UNSIGNED, NUMBER_KINDS } NumberKind;

static NumberKind number_kind(const Node *value) {
    if (element_is_float(element_of(value))) return FLOATING;
    return element_is_signed(element_of(value)) ? SIGNED : UNSIGNED;
}

/* A dividend is never negative, so the cheaper unsigned division serves both. */
static const LLVMOpcode instructions[OP_COUNT][NUMBER_KINDS] = {
    [OP_ADD] = {LLVMFAdd, LLVMAdd, LLVMAdd},    [OP_SUB] = {LLVMFSub, LLVMSub, LLVMSub},
    [OP_MUL] = {LLVMFMul, LLVMMul, LLVMMul},    [OP_DIV] = {LLVMFDiv, LLVMUDiv, LLVMUDiv},
    [OP_MOD] = {[SIGNED] = LLVMURem, LLVMURem}, [OP_AND] = {[SIGNED] = LLVMAnd, LLVMAnd},
    [OP_OR] = {[SIGNED] = LLVMOr, LLVMOr},      [OP_XOR] = {[SIGNED] = LLVMXor, LLVMXor},
    [OP_SHL] = {[SIGNED] = LLVMShl, LLVMShl},   [OP_SHR] = {[SIGNED] = LLVMAShr, LLVMLShr},
};

static const char *const intrinsics[OP_COUNT][NUMBER_KINDS] = {
    [OP_MIN] = {[SIGNED] = "llvm.smin", "llvm.umin"},
    [OP_MAX] = {[SIGNED] = "llvm.smax", "llvm.umax"},
    [OP_ABS] = {"llvm.fabs"},
    [OP_FMA] = {"llvm.fmuladd"},
    [OP_FLOOR] = {"llvm.floor"},
    [OP_CEIL] = {"llvm.ceil"},
    [OP_ROUND] = {"llvm.rint"}, /* only glibc has a roundeven to fall back on */
    [OP_TRUNC] = {"llvm.trunc"},
    [OP_SQRT] = {"llvm.sqrt"},
};

static const struct {
    LLVMRealPredicate floating;
    LLVMIntPredicate with_sign, without_sign;
} predicates[OP_COUNT] = {
    [OP_EQ] = {LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ},
    [OP_NE] = {LLVMRealUNE, LLVMIntNE, LLVMIntNE},
    [OP_LT] = {LLVMRealOLT, LLVMIntSLT, LLVMIntULT},
    [OP_LE] = {LLVMRealOLE, LLVMIntSLE, LLVMIntULE},
    [OP_GT] = {LLVMRealOGT, LLVMIntSGT, LLVMIntUGT},
    [OP_GE] = {LLVMRealOGE, LLVMIntSGE, LLVMIntUGE},
};

static Value compare(Generator *g, Op op, NumberKind kind, Value a, Value b) {
    /* LLVM expects `uno` to be false, and lays the code out for that. */
    if (kind == FLOATING && op == OP_NE && a == b)
        return LLVMBuildFCmp(g->builder, LLVMRealUNO, a, b, "");
    if (kind == FLOATING) return LLVMBuildFCmp(g->builder, predicates[op].floating, a, b, "");
    LLVMIntPredicate predicate =
        kind == SIGNED ? predicates[op].with_sign : predicates[op].without_sign;
    return LLVMBuildICmp(g->builder, predicate, a, b, "");
}

static Value gen_cast(Generator *g, const Node *cast, Value value) {
    LLVMBuilderRef b = g->builder;
    const Node *source = ir_last(cast);
    NumberKind from = number_kind(source);
    NumberKind to = number_kind(cast);
    Type type = gen_type(g, cast);
    Type half = shaped_like(cast, LLVMHalfTypeInContext(g->llvm));

    if (element_of(source) == element_of(cast)) return value;
    if (element_of(cast) == TYPE_BOOL)
        return compare(g, OP_NE, from, value, LLVMConstNull(LLVMTypeOf(value)));
    if (element_of(source) == TYPE_F16)
        return LLVMBuildFPExt(b, LLVMBuildBitCast(b, value, half, ""), type, "");
    if (element_of(cast) == TYPE_F16)
        return LLVMBuildBitCast(b, LLVMBuildFPTrunc(b, value, half, ""), type, "");
    if (from == FLOATING && to == FLOATING) return LLVMBuildFPCast(b, value, type, "");
    if (from == FLOATING)
        return LLVMBuildCast(b, to == SIGNED ? LLVMFPToSI : LLVMFPToUI, value, type, "");
    if (to == FLOATING)
        return LLVMBuildCast(b, from == SIGNED ? LLVMSIToFP : LLVMUIToFP, value, type, "");
    return LLVMBuildIntCast2(b, value, type, from == SIGNED, "");
}

static Value call_libm(Generator *g, const Node *node, Value *operands) {
    const char *name = arena_format(&g->cx->arena, "%s%s", op_info(node->op)->spelling,
                                    element_of(node) == TYPE_F32 ? "f" : "");
    Type scalar = gen_element_type(g, element_of(node));
    if (!lanes_of(node)) return call_external(g, name, scalar, operands, node->count);

    Value vector = LLVMGetPoison(gen_type(g, node));
    for (int64_t lane = 0; lane < lanes_of(node); lane++) {
        Value arguments[2] = {0};
        for (size_t i = 0; i < node->count && i < COUNT_OF(arguments); i++)
            arguments[i] = LLVMBuildExtractElement(g->builder, operands[i], const_i32(g, lane), "");
        Value result = call_external(g, name, scalar, arguments, node->count);
        vector = LLVMBuildInsertElement(g->builder, vector, result, const_i32(g, lane), "");
    }
    return vector;
}

static Value gen_elementwise(Generator *g, Node *node) {
    LLVMBuilderRef b = g->builder;
    Value x[3] = {0};
    for (size_t i = 0; i < node->count && i < COUNT_OF(x); i++)
        if (node->args[i]->type) x[i] = gen_value(g, node->args[i]);
    NumberKind kind = number_kind(ir_last(node));
    Type type = gen_type(g, node);
    Op op = node->op;

    if (instructions[op][kind]) return LLVMBuildBinOp(b, instructions[op][kind], x[0], x[1], "");
    if (intrinsics[op][kind])
        return call_intrinsic(g, intrinsics[op][kind], &type, 1, x, node->count);
    if (predicates[op].floating) return compare(g, op, kind, x[0], x[1]);
    switch (op) {
    case OP_NEG: return kind == FLOATING ? LLVMBuildFNeg(b, x[0], "") : LLVMBuildNeg(b, x[0], "");
    case OP_NOT: return LLVMBuildNot(b, x[0], "");
    case OP_ABS: {
        Value lowest_is_poison = LLVMConstNull(gen_element_type(g, TYPE_BOOL));
        if (kind == UNSIGNED) return x[0];
        return call_intrinsic(g, "llvm.abs", &type, 1, VALUES(x[0], lowest_is_poison));
    }
    case OP_SELECT:
        /* On Arm, LLVM would make fminnm or fmaxnm, which differ for -0 and a signalling NaN. */
        if (kind == FLOATING && !g->target->is_x86) x[0] = LLVMBuildFreeze(b, x[0], "");
        return LLVMBuildSelect(b, x[0], x[1], x[2], "");
    case OP_DOT_I16:
    case OP_DOT_I8:
    case OP_DOT_BF16:
    case OP_DOT_U8_I8: return gen_dot(g, op, x[0], x[1], x[2]);
    case OP_CAST: return gen_cast(g, node, x[1]);
    case OP_BITCAST: return LLVMBuildBitCast(b, x[1], type, "");
    default: return call_libm(g, node, x);
    }
}

static Value gen_lanes(Generator *g, Node *node) {
    Value vector = LLVMGetPoison(gen_type(g, node));
    for (size_t i = 0; i < node->count; i++) {
        Value lane = gen_value(g, node->args[i]);
        vector = LLVMBuildInsertElement(g->builder, vector, lane, const_i32(g, (int64_t)i), "");
    }
    return vector;
}

static Value gen_shuffle(Generator *g, Node *node) {
    Value first = gen_value(g, node->args[0]);
    Value second = gen_value(g, node->args[1]);
    size_t lanes = node->count - 2;
    Value *picks = (Value *)arena_array(&g->cx->arena, lanes, sizeof(Value));
    for (size_t i = 0; i < lanes; i++) picks[i] = const_i32(g, node->args[i + 2]->value.i);
    return LLVMBuildShuffleVector(g->builder, first, second, LLVMConstVector(picks, lanes), "");
}

static Value compute(Generator *g, Node *node) {
    if (op_info(node->op)->kind == KIND_ELEMENTWISE) return gen_elementwise(g, node);
    switch (node->op) {
    case OP_CONSTANT: return gen_constant(g, node);
    case OP_WORKERS: return call_external(g, "tl_frame_workers", g->i64, VALUES(g->routine.frame));
    case OP_EXTENT: {
        Value parameter = const_i64(g, map_count(&g->piece->positions, node->args[0]));
        return call_external(g, "tl_frame_extent", g->i64,
                             VALUES(g->routine.frame, parameter, const_i64(g, node->value.i)));
    }
    case OP_PHASE: return gen_phase(g, node->args[0]);
    case OP_LOAD: return gen_load(g, node);
    case OP_SPLAT: return build_splat(g, gen_value(g, node->args[0]), lanes_of(node));
    case OP_LANES: return gen_lanes(g, node);
    case OP_LANE:
        return LLVMBuildExtractElement(g->builder, gen_value(g, node->args[0]),
                                       const_i32(g, node->value.i), "");
    case OP_SHUFFLE: return gen_shuffle(g, node);
    case OP_HALVES:
    case OP_WORDS:
        return LLVMBuildBitCast(g->builder, gen_value(g, node->args[0]), gen_type(g, node), "");
    default: internal_error("the LLVM emitter cannot spell '%s'", op_info(node->op)->spelling);
    }
}

Value gen_value(Generator *g, Node *node) {
    if (node->op == OP_VAR) {
        Value value = map_get(&g->routine.variables, node);
        if (!value) internal_error("'%s' reached the LLVM emitter undefined", node->text);
        return value;
    }
    Value value = map_get(&g->routine.computed, node);
    if (!value) {
        /* Subscripts, loads and constants are shared widely, so their places say little. */
        bool is_placed =
            op_info(node->op)->kind == KIND_ELEMENTWISE && !is_index(node) && node->variables;
        Loc outer = lines_move(g, is_placed ? node->loc : (Loc){0});
        value = compute(g, node);
        lines_move(g, outer);
        map_put(g->cx, &g->routine.computed, node, value);
    }
    return value;
}
