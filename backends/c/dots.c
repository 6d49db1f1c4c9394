/* dots.c: dot products, exact under every compiler, from the instructions that its options
 * allow. backends/llvm/dots.c explains the same identities. */
#include "backends/c/emitter.h"
#include "runtime/cpu.h"

/* A product of two bf16s is exact, so it needs no fusing. */
static const char plain_bf16_dot[] =
    "    union { uint32_t bits; float value; } x, y, sum = {(uint32_t)c};\n"
    "    for (int up = 0; up < 32; up += 16) {\n"
    "        x.bits = (uint32_t)a << up & 0xffff0000u;\n"
    "        y.bits = (uint32_t)b << up & 0xffff0000u;\n"
    "        sum.value += x.value * y.value;\n"
    "    }\n"
    "    return (int32_t)sum.bits;\n";

const char *plain_dot(Emitter *e, Op op) {
    if (op == OP_DOT_BF16) return plain_bf16_dot;
    int bits = op == OP_DOT_I16 ? 16 : 8;
    return FORMAT(e,
                  "    uint32_t sum = (uint32_t)c;\n    for (int bit = 0; bit < 32; bit += %d)\n"
                  "        sum += (uint32_t)((%sint%d_t)(a >> bit) * (int%d_t)(b >> bit));\n"
                  "    return (int32_t)sum;\n",
                  bits, op == OP_DOT_U8_I8 ? "u" : "", bits, bits);
}

static const char *x86_step(Emitter *e, const char *instruction, const char *result, const char *a,
                            const char *b) {
    return FORMAT(e, "    __asm__(\"%s %%2, %%1, %%0\" : \"=v\"(%s) : \"v\"(%s), \"v\"(%s));\n",
                  instruction, result, a, b);
}

/* Without AVX-512, the assembler must be told to use the older encoding. */
static const char *x86_quads(Emitter *e, bool is_vex, const char *total, const char *a,
                             const char *b) {
    return FORMAT(
        e, "    __asm__(\"%svpdpbusd %%2, %%1, %%0\" : \"+v\"(%s) : \"v\"(%s), \"v\"(%s));\n",
        is_vex ? "%{vex%} " : "", total, a, b);
}

static const char *with_vnni(Emitter *e, Op op, const char *words, bool is_vex) {
    if (op == OP_DOT_U8_I8)
        return FORMAT(e, "%s    return c;\n", x86_quads(e, is_vex, "c", "a", "b"));
    return FORMAT(e,
                  "    %s excess = {0}, tops = excess + 0x80808080u;\n%s"
                  "    c = (__typeof__(c))((%s)c - excess);\n%s    return c;\n",
                  words, x86_quads(e, is_vex, "excess", "tops", "a"), words,
                  x86_quads(e, is_vex, "c", FORMAT(e, "(%s)b ^ tops", words), "a"));
}

static const char *with_pairs(Emitter *e, Op op, const char *words, int lanes) {
    const char *finish = FORMAT(e, "    return (__typeof__(c))((%s)c + sums);\n", words);
    if (op == OP_DOT_I16)
        return FORMAT(e, "    %s sums;\n%s%s", words, x86_step(e, "vpmaddwd", "sums", "a", "b"),
                      finish);
    const char *pairs = FORMAT(e, "    %s low, top, zero = {0};\n    %s sums;\n%s%s",
                               vector_type(e, TYPE_U16, 2 * lanes), words,
                               x86_step(e, "vpmaddubsw", "low", "a & 0x7f7f7f7f", "b"),
                               x86_step(e, "vpmaddubsw", "top", "a & ~0x7f7f7f7f", "b"));
    if (op == OP_DOT_I8)
        return FORMAT(e, "%s%s%s", pairs, x86_step(e, "vpmaddwd", "sums", "top - low", "~zero"),
                      finish);
    return FORMAT(e, "%s%s%s    sums += (%s)top;\n%s", pairs,
                  x86_step(e, "vpmaddwd", "sums", "low", "zero + 1"),
                  x86_step(e, "vpmaddwd", "top", "top", "zero + 1"), words, finish);
}

static const char *with_shifts(Emitter *e, Op op, const char *words) {
    int bits = op == OP_DOT_I16 ? 16 : 8;
    const char *fields = op == OP_DOT_U8_I8 ? "" : "(__typeof__(a))";
    return FORMAT(e,
                  "    %s sums = (%s)c;\n    for (int up = 0; up < 32; up += %d)\n"
                  "        sums += (%s)(%s((%s)a << up) >> %d) *\n"
                  "                (%s)((__typeof__(b))((%s)b << up) >> %d);\n"
                  "    return (__typeof__(c))sums;\n",
                  words, words, bits, words, fields, words, 32 - bits, words, words, 32 - bits);
}

static const char *native_bf16_dot(Emitter *e, const char *words, int lanes) {
    const char *floats = vector_type(e, TYPE_F32, lanes);
    const char *plain = FORMAT(e,
                               "    %s sums = (%s)c + (%s)(a & -0x10000) * (%s)(b & -0x10000);\n"
                               "    sums += (%s)((%s)a << 16) * (%s)((%s)b << 16);\n"
                               "    return (__typeof__(c))sums;\n",
                               floats, floats, floats, floats, floats, words, floats, words);
    if (lanes != 16) return plain;
    const char *instruction =
        FORMAT(e,
               "    %s sums = (%s)c;\n"
               "    __asm__(\"vdpbf16ps %%2, %%1, %%0\" : \"+v\"(sums) : \"v\"(a), \"v\"(b));\n"
               "    return (__typeof__(c))sums;\n",
               floats, floats);
    return either_way(e, when_cpu_has(e, TL_CPU_AVX512BF16), instruction, plain);
}

const char *native_dot(Emitter *e, Op op, int lanes) {
    const char *words = vector_type(e, TYPE_U32, lanes);
    if (op == OP_DOT_BF16) return native_bf16_dot(e, words, lanes);
    if (lanes < 4 || lanes > 16) return with_shifts(e, op, words);
    Text body = {.arena = &e->cx->arena};
    if (op != OP_DOT_I16)
        text_format(&body, "#if %s\n%s#el", when_cpu_has(e, TL_CPU_AVX512VNNI | TL_CPU_AVX512VL),
                    with_vnni(e, op, words, false));
    if (op != OP_DOT_I16 && lanes < 16)
        text_format(&body, "if %s\n%s#el", when_cpu_has(e, TL_CPU_AVXVNNI),
                    with_vnni(e, op, words, true));
    text_format(&body, "%sif %s\n%s", body.length ? "" : "#",
                when_cpu_has(e, lanes < 16 ? TL_CPU_AVX2 : TL_CPU_AVX512BW),
                with_pairs(e, op, words, lanes));
    if (op != OP_DOT_I16 && lanes == 4)
        text_format(&body,
                    "#elif %s\n"
                    "    __asm__(\"%s %%0.4s, %%1.16b, %%2.16b\" : \"+w\"(c) : \"w\"(a), "
                    "\"w\"(b));\n    return c;\n",
                    when_cpu_has(e, op == OP_DOT_I8 ? TL_CPU_DOTPROD : TL_CPU_I8MM),
                    op == OP_DOT_I8 ? "sdot" : "usdot");
    text_format(&body, "#else\n%s#endif\n", with_shifts(e, op, words));
    return text_string(&body);
}
