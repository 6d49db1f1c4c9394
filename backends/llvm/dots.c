/* dots.c: dot products, exact on every machine, from the best instructions that it has. */
#include "backends/llvm/generator.h"
#include "runtime/cpu.h"

static unsigned lanes_in(Value vector) { return LLVMGetVectorSize(LLVMTypeOf(vector)); }

static bool is_vector(Value value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

static Value each(Value like, int64_t number) {
    if (!is_vector(like)) return LLVMConstInt(LLVMTypeOf(like), (uint64_t)number, true);
    Value lanes[64];
    Type element = LLVMGetElementType(LLVMTypeOf(like));
    for (unsigned i = 0; i < lanes_in(like); i++)
        lanes[i] = LLVMConstInt(element, (uint64_t)number, true);
    return LLVMConstVector(lanes, lanes_in(like));
}

/* The same bits, as lanes of this type. */
static Value as_lanes(Generator *g, Value vector, Type element) {
    unsigned bits = lanes_in(vector) * LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(vector)));
    Type type = LLVMVectorType(element, bits / LLVMGetIntTypeWidth(element));
    return LLVMBuildBitCast(g->builder, vector, type, "");
}

/* `count` lanes of a and b, joined, from `first` on. */
static Value run_of(Generator *g, Value a, Value b, unsigned first, unsigned count) {
    Value picks[64];
    for (unsigned i = 0; i < count; i++) picks[i] = const_i32(g, first + i);
    return LLVMBuildShuffleVector(g->builder, a, b, LLVMConstVector(picks, count), "");
}

/* One of three intrinsics, for 16, 32 or 64 bytes. */
static Value call_x86(Generator *g, const char *const names[3], Value *arguments, size_t count) {
    unsigned bits = LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(arguments[0])));
    return call_intrinsic(g, names[lanes_in(arguments[0]) * bits / 256], NULL, 0, arguments, count);
}

static Value x86_word_pairs(Generator *g, Value a, Value b) {
    static const char *const names[] = {"llvm.x86.sse2.pmadd.wd", "llvm.x86.avx2.pmadd.wd",
                                        "llvm.x86.avx512.pmaddw.d.512"};
    return call_x86(g, names, VALUES(as_lanes(g, a, g->i16), as_lanes(g, b, g->i16)));
}

/* Of the chosen bits of a's bytes. These sums saturate at 16 bits, which u8s up to 128 fit. */
static Value x86_byte_pairs(Generator *g, Value a, int bits, Value b) {
    static const char *const names[] = {"llvm.x86.ssse3.pmadd.ub.sw.128",
                                        "llvm.x86.avx2.pmadd.ub.sw",
                                        "llvm.x86.avx512.pmaddubs.w.512"};
    a = as_lanes(g, a, g->i8);
    a = LLVMBuildAnd(g->builder, a, each(a, bits), "");
    return call_x86(g, names, VALUES(a, as_lanes(g, b, g->i8)));
}

static Value x86_quads(Generator *g, Value a, Value b, Value c) {
    static const char *const names[] = {"llvm.x86.avx512.vpdpbusd.128",
                                        "llvm.x86.avx512.vpdpbusd.256",
                                        "llvm.x86.avx512.vpdpbusd.512"};
    return call_x86(g, names, VALUES(c, a, b));
}

/* The top bit of each byte of a counts -128 or 128, apart from the other seven. */
static Value x86_dot(Generator *g, Op op, Value a, Value b, Value c) {
    LLVMBuilderRef builder = g->builder;
    if (op == OP_DOT_I16) return LLVMBuildAdd(builder, c, x86_word_pairs(g, a, b), "");
    if (cpu_has_dot(&g->target->machine, OP_DOT_U8_I8, INT64_C(4) * lanes_in(a))) {
        if (op == OP_DOT_U8_I8) return x86_quads(g, a, b, c);
        /* b + 128 is a u8, and the excess depends on a alone. */
        Value tops = each(a, (int32_t)0x80808080);
        Value excess = x86_quads(g, tops, a, LLVMConstNull(LLVMTypeOf(a)));
        Value raised = LLVMBuildXor(builder, b, tops, "");
        return x86_quads(g, raised, a, LLVMBuildSub(builder, c, excess, ""));
    }
    Value low = x86_byte_pairs(g, a, 0x7f, b);
    Value top = x86_byte_pairs(g, a, -0x80, b);
    if (op == OP_DOT_I8) {
        /* Two products can sum to 32768, but not to less than -32512: the negative fits. */
        Value negative = LLVMBuildSub(builder, top, low, "");
        return LLVMBuildAdd(builder, c, x86_word_pairs(g, negative, each(low, -1)), "");
    }
    Value first = x86_word_pairs(g, low, each(low, 1));
    Value second = x86_word_pairs(g, top, each(low, 1));
    return LLVMBuildAdd(builder, c, LLVMBuildAdd(builder, first, second, ""), "");
}

/* The sums of neighbouring products, in i32s, of all the lanes of a and b or of half of them. */
static Value arm_products(Generator *g, Value a, Value b, Type wide, unsigned half) {
    unsigned count = lanes_in(a) / 2;
    Type type = LLVMVectorType(wide, count);
    Value left = run_of(g, a, a, half * count, count);
    Value right = run_of(g, b, b, half * count, count);
    Value products = call_intrinsic(g, "llvm.aarch64.neon.smull", &type, 1, VALUES(left, right));
    if (wide == g->i32) return products;
    return call_intrinsic(g, "llvm.aarch64.neon.saddlp", TYPES(LLVMVectorType(g->i32, 4), type),
                          &products, 1);
}

static Value arm_dot(Generator *g, Op op, Value a, Value b, Value c) {
    Type type = LLVMTypeOf(c);
    a = as_lanes(g, a, op == OP_DOT_I16 ? g->i16 : g->i8);
    b = as_lanes(g, b, op == OP_DOT_I16 ? g->i16 : g->i8);
    if (op != OP_DOT_I16 && cpu_has_dot(&g->target->machine, op, 16))
        return call_intrinsic(
            g, op == OP_DOT_I8 ? "llvm.aarch64.neon.sdot" : "llvm.aarch64.neon.usdot",
            TYPES(type, LLVMTypeOf(a)), VALUES(c, a, b));
    if (op == OP_DOT_U8_I8) {
        /* a is an i8 plus 128. */
        Value tops = each(a, -0x80);
        Value shortfall = arm_dot(g, OP_DOT_I8, tops, b, LLVMConstNull(type));
        Value lowered = LLVMBuildXor(g->builder, a, tops, "");
        return arm_dot(g, OP_DOT_I8, lowered, b, LLVMBuildSub(g->builder, c, shortfall, ""));
    }
    Value halves[2];
    for (unsigned i = 0; i < 2; i++)
        halves[i] = arm_products(g, a, b, op == OP_DOT_I16 ? g->i32 : g->i16, i);
    Value sums = call_intrinsic(g, "llvm.aarch64.neon.addp", &type, 1, halves, 2);
    return LLVMBuildAdd(g->builder, c, sums, "");
}

/* The integer of `bits` bits that starts at bit `first` of each word. */
static Value field(Generator *g, Value words, int first, int bits, bool is_signed) {
    Value down = each(words, 32 - bits);
    Value raised = LLVMBuildShl(g->builder, words, each(words, 32 - first - bits), "");
    return LLVMBuildBinOp(g->builder, is_signed ? LLVMAShr : LLVMLShr, raised, down, "");
}

static Value plain_dot(Generator *g, Op op, Value a, Value b, Value c) {
    int bits = op == OP_DOT_I16 ? 16 : 8;
    for (int first = 0; first < 32; first += bits) {
        Value left = field(g, a, first, bits, op != OP_DOT_U8_I8);
        Value right = field(g, b, first, bits, true);
        c = LLVMBuildAdd(g->builder, c, LLVMBuildMul(g->builder, left, right, ""), "");
    }
    return c;
}

static Value bf16_dot(Generator *g, Value a, Value b, Value c, unsigned lanes) {
    LLVMBuilderRef builder = g->builder;
    Type floats = LLVMFloatTypeInContext(g->llvm);
    if (lanes > 1) floats = LLVMVectorType(floats, lanes);
    Value total = LLVMBuildBitCast(builder, c, floats, "");
    if (cpu_has_dot(&g->target->machine, OP_DOT_BF16, INT64_C(4) * lanes)) {
        const char *name =
            arena_format(&g->cx->arena, "llvm.x86.avx512bf16.dpbf16ps.%u", 32 * lanes);
        total = call_intrinsic(g, name, NULL, 0, VALUES(total, a, b));
        return LLVMBuildBitCast(builder, total, LLVMTypeOf(c), "");
    }
    for (int first = 16; first >= 0; first -= 16) {
        Value x[] = {a, b, total};
        for (size_t i = 0; i < 2; i++) {
            Value bits = LLVMBuildShl(builder, field(g, x[i], first, 16, false), each(a, 16), "");
            x[i] = LLVMBuildBitCast(builder, bits, floats, "");
        }
        total = call_intrinsic(g, "llvm.fmuladd", &floats, 1, x, COUNT_OF(x));
    }
    return LLVMBuildBitCast(builder, total, LLVMTypeOf(c), "");
}

Value gen_dot(Generator *g, Op op, Value a, Value b, Value c) {
    const CpuMachine *machine = &g->target->machine;
    unsigned lanes = is_vector(a) ? lanes_in(a) : 1;
    if (op == OP_DOT_BF16) return bf16_dot(g, a, b, c, lanes);
    bool has_bytes = !g->target->is_x86 || machine->features & TL_CPU_SSSE3;
    if (lanes < 4 || (op != OP_DOT_I16 && !has_bytes)) return plain_dot(g, op, a, b, c);
    if (cpu_has_dot(machine, OP_DOT_I16, INT64_C(4) * lanes))
        return g->target->is_x86 ? x86_dot(g, op, a, b, c) : arm_dot(g, op, a, b, c);

    Value halves[2];
    for (unsigned i = 0; i < 2; i++) {
        Value x[] = {a, b, c};
        for (size_t j = 0; j < COUNT_OF(x); j++)
            x[j] = run_of(g, x[j], x[j], i * lanes / 2, lanes / 2);
        halves[i] = gen_dot(g, op, x[0], x[1], x[2]);
    }
    return run_of(g, halves[0], halves[1], 0, lanes);
}
