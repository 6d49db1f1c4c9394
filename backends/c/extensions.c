/* extensions.c: operators on the vectors a, b and c, in the extensions of GCC and Clang. */
#include "backends/c/emitter.h"
#include "runtime/cpu.h"

static const char *integer_vector(Emitter *e, Element like, bool is_signed, int lanes) {
    return vector_type(e, integer_element(element_bytes(like), is_signed), lanes);
}

/* A mask with lanes as wide as `element`, from bools and to them. */
static const char *mask_from_bools(Emitter *e, const char *bools, Element element, int lanes) {
    const char *mask = FORMAT(e, "(%s)%s", vector_type(e, TYPE_I32, lanes), bools);
    if (element_bytes(element) == 4 || element == TYPE_BOOL) return mask;
    return FORMAT(e, "__builtin_convertvector(%s, %s)", mask,
                  integer_vector(e, element, true, lanes));
}

static const char *bools_from_mask(Emitter *e, const char *mask, Element element, int lanes) {
    const char *bools = vector_type(e, TYPE_BOOL, lanes);
    if (element_bytes(element) == 4 || element == TYPE_BOOL)
        return FORMAT(e, "(%s)(%s)", bools, mask);
    return FORMAT(e, "__builtin_convertvector(%s, %s)", mask, bools);
}

static const char *returning(Emitter *e, const char *value) {
    return FORMAT(e, "    return %s;\n", value);
}

static const char *blend(Emitter *e, Element element, int lanes, const char *mask, char yes,
                         char no) {
    const char *bits = integer_vector(e, element == TYPE_BOOL ? TYPE_I32 : element, true, lanes);
    return FORMAT(e, "    %s mask = %s;\n    return (%s)((mask & (%s)%c) | (~mask & (%s)%c));\n",
                  bits, mask, vector_type(e, element, lanes), bits, yes, bits, no);
}

static const char *native_cast(Emitter *e, Operation o, int lanes) {
    if (o.from == TYPE_F16 || o.to == TYPE_F16)
        return with_half_instruction(e, o, lanes, lane_loop(e, o, lanes, ""));
    if (o.to == TYPE_BOOL) return returning(e, bools_from_mask(e, "a != 0", o.from, lanes));

    if (element_is_integer(o.from) && element_is_narrow(o.from) && element_is_float(o.to)) {
        Operation first = {.op = OP_CAST, .from = o.from, .to = TYPE_I32, .arity = 1};
        return returning(e, FORMAT(e, "__builtin_convertvector(%s(a), %s)",
                                   vector_operation(e, first, lanes), vector_type(e, o.to, lanes)));
    }

    /* GCC converts lane by lane unless each step at most doubles or halves an integer. */
    const char *value = o.from == TYPE_BOOL ? "a & 1" : "a";
    int goal = element_bytes(o.to) / 2;
    for (int bytes = 2 * element_bytes(o.from); element_is_integer(o.from) && bytes <= goal;
         bytes *= 2)
        value = FORMAT(e, "__builtin_convertvector(%s, %s)", value,
                       vector_type(e, integer_element(bytes, true), lanes));
    const char *plain = returning(
        e, FORMAT(e, "__builtin_convertvector(%s, %s)", value, vector_type(e, o.to, lanes)));
    bool resizes = element_is_integer(o.from) && element_is_integer(o.to);
    return resizes ? with_resizing_instruction(e, o, lanes, plain) : plain;
}

static const char *native_abs(Emitter *e, Element element, int lanes) {
    if (!element_is_float(element) && !element_is_signed(element)) return returning(e, "a");
    const char *type = vector_type(e, element, lanes);
    const char *bits = integer_vector(e, element, false, lanes);
    int width = 8 * element_bytes(element);
    if (element_is_float(element))
        return returning(e, FORMAT(e, "(%s)((%s)a & (UINT%d_MAX >> 1))", type, bits, width));
    return FORMAT(e, "    %s sign = (%s)(a >> %d);\n    return (%s)(((%s)a ^ sign) - sign);\n",
                  bits, bits, width - 1, type, bits);
}

/* The call of GCC's built-in function for one x86 instruction, or null; and the extension that
 * has it. */
static const char *x86_builtin(Emitter *e, Operation o, int lanes, uint64_t *feature) {
    static const char *const rounding_modes[OP_COUNT] = {
        [OP_ROUND] = "8", [OP_FLOOR] = "9", [OP_CEIL] = "10", [OP_TRUNC] = "11"};
    int bytes = lanes * element_bytes(o.from);
    const char *mode = rounding_modes[o.op];
    const char *type = o.from == TYPE_F32 ? "ps" : "pd";
    if (bytes == 64) {
        *feature = TL_CPU_AVX512F;
        if (o.op == OP_FMA) return FORMAT(e, "vfmadd%s512_mask(a, b, c, -1, 4)", type);
        if (o.op == OP_SQRT) return FORMAT(e, "sqrt%s512_mask(a, a, -1, 4)", type);
        return FORMAT(e, "rndscale%s_mask(a, %s, a, -1, 4)", type, mode);
    }
    if (bytes != 16 && bytes != 32) return NULL;
    const char *width = bytes == 32 ? "256" : "";
    *feature = bytes == 32 ? TL_CPU_AVX : TL_CPU_SSE41;
    if (o.op == OP_SQRT) return FORMAT(e, "sqrt%s%s(a)", type, width);
    if (o.op != OP_FMA) return FORMAT(e, "round%s%s(a, %s)", type, width, mode);
    *feature = TL_CPU_FMA;
    return FORMAT(e, "vfmadd%s%s(a, b, c)", type, width);
}

/* For the float functions that are one instruction, which no compiler finds reliably in a loop. */
static const char *native_instruction(Emitter *e, Operation o, int lanes) {
    Text body = {.arena = &e->cx->arena};
    if (o.op == OP_FMA) {
        text_add(&body,
                 "#if defined(__clang__)\n#pragma STDC FP_CONTRACT ON\n    return a * b + c;\n");
    } else {
        const char *name = o.op == OP_ROUND ? "roundeven" : op_info(o.op)->spelling;
        text_format(&body, "#if __clang_major__ >= 18\n    return __builtin_elementwise_%s(a);\n",
                    name);
    }
    uint64_t feature = 0;
    const char *builtin = x86_builtin(e, o, lanes, &feature);
    if (builtin)
        text_format(&body, "#elif %s && !defined(__clang__)\n    return __builtin_ia32_%s;\n",
                    when_cpu_has(e, feature), builtin);
    if (o.op == OP_FMA) text_add(&body, "#elif !defined(FP_FAST_FMA)\n    return a * b + c;\n");
    text_format(&body, "#else\n%s#endif\n", lane_loop(e, o, lanes, ""));
    return text_string(&body);
}

static const char *native_infix(Emitter *e, Operation o, int lanes) {
    const char *symbol = operator_symbol(o.op);
    const char *plain = FORMAT(e, "a %s b", symbol);
    if (o.op >= OP_EQ && o.op <= OP_GE)
        return returning(e, bools_from_mask(e, plain, o.from, lanes));
    bool may_overflow = o.op == OP_ADD || o.op == OP_SUB || o.op == OP_MUL || o.op == OP_SHL;
    if (!may_overflow || !element_is_signed(o.from)) return returning(e, plain);
    const char *bits = integer_vector(e, o.from, false, lanes);
    return returning(
        e, FORMAT(e, "(%s)((%s)a %s (%s)b)", vector_type(e, o.to, lanes), bits, symbol, bits));
}

const char *native_operation(Emitter *e, Operation o, int lanes) {
    if (operator_symbol(o.op)) return native_infix(e, o, lanes);
    const char *type = vector_type(e, o.to, lanes);
    switch (o.op) {
    case OP_NEG:
        if (!element_is_signed(o.from)) return returning(e, "-a");
        return returning(e, FORMAT(e, "(%s)-(%s)a", type, integer_vector(e, o.from, false, lanes)));
    case OP_NOT: return returning(e, "~a");
    case OP_ABS: return native_abs(e, o.from, lanes);
    case OP_MIN:
    case OP_MAX: {
        const char *mask = FORMAT(e, "(%s)(a %c b)", integer_vector(e, o.from, true, lanes),
                                  o.op == OP_MIN ? '<' : '>');
        return blend(e, o.from, lanes, mask, 'a', 'b');
    }
    case OP_SELECT:
        return blend(e, o.from, lanes, mask_from_bools(e, "a", o.from, lanes), 'b', 'c');
    case OP_CAST: return native_cast(e, o, lanes);
    case OP_BITCAST: return returning(e, FORMAT(e, "(%s)a", type));
    case OP_DOT_I16:
    case OP_DOT_I8:
    case OP_DOT_BF16:
    case OP_DOT_U8_I8: return native_dot(e, o.op, lanes);
    case OP_FMA:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
    case OP_TRUNC:
    case OP_SQRT: return native_instruction(e, o, lanes);
    default: return lane_loop(e, o, lanes, "");
    }
}
