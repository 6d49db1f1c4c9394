/* instructions.c: single instructions that compilers do not find reliably in plain C, each under
 * the condition that the CPU has it. The intrinsics' headers would take longer to read than most
 * kernels do to compile, and they take many names. So an instruction is spelt as itself. */
#include "backends/c/emitter.h"
#include "runtime/cpu.h"

#include <ctype.h>

const char *when_cpu_has(Emitter *e, uint64_t features) {
    bool is_arm = features & (TL_CPU_DOTPROD | TL_CPU_I8MM);
    if (e->machine && !(features & ~e->machine->features))
        return is_arm ? "defined(__aarch64__)" : "defined(__x86_64__)";
    if (is_arm)
        return features & TL_CPU_I8MM ? "defined(__aarch64__) && defined(__ARM_FEATURE_MATMUL_INT8)"
                                      : "defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)";
    char names[TL_CPU_NAMES_BYTES];
    tl_cpu_feature_names(features, ",", names);
    Text condition = {.arena = &e->cx->arena};
    text_add(&condition, "defined(__");
    for (const char *c = names; *c; c++) {
        if (*c == ',')
            text_add(&condition, "__) && defined(__");
        else
            text_format(&condition, "%c", *c == '.' ? '_' : toupper((unsigned char)*c));
    }
    return FORMAT(e, "%s__)", text_string(&condition));
}

const char *either_way(Emitter *e, const char *condition, const char *taken,
                       const char *otherwise) {
    return FORMAT(e, "#if %s\n%s#else\n%s#endif\n", condition, taken, otherwise);
}

static const char *unary(Emitter *e, const char *type, const char *instruction, char registers) {
    return FORMAT(e, "    %s r;\n    __asm__(\"%s\" : \"=%c\"(r) : \"%c\"(a));\n    return r;\n",
                  type, instruction, registers, registers);
}

const char *with_half_instruction(Emitter *e, Operation o, int lanes, const char *otherwise) {
    bool widens = o.from == TYPE_F16;
    const char *x86 = widens ? "vcvtph2ps %1, %0" : "vcvtps2ph $0, %1, %0";
    if (!lanes) {
        const char *on_x86 =
            widens ? "    float r;\n"
                     "    __asm__(\"vcvtph2ps %1, %0\" : \"=x\"(r) : \"x\"((uint32_t)a));\n"
                     "    return r;\n"
                   : unary(e, "uint32_t", x86, 'x');
        const char *on_arm = widens
                                 ? "    __fp16 r;\n    memcpy(&r, &a, sizeof r);\n    return r;\n"
                                 : "    __fp16 half = a;\n    uint16_t r;\n"
                                   "    memcpy(&r, &half, sizeof r);\n    return r;\n";
        return FORMAT(e,
                      "#if defined(__GNUC__) && %s\n%s"
                      "#elif defined(__GNUC__) && defined(__aarch64__)\n%s#else\n%s"
                      "#endif\n",
                      when_cpu_has(e, TL_CPU_F16C), on_x86, on_arm, otherwise);
    }
    const char *type = vector_type(e, o.to, lanes);
    if (lanes == 4)
        return either_way(e, "defined(__aarch64__)",
                          unary(e, type, widens ? "fcvtl %0.4s, %1.4h" : "fcvtn %0.4h, %1.4s", 'w'),
                          otherwise);
    if (lanes != 8 && lanes != 16) return otherwise;
    return either_way(e, when_cpu_has(e, lanes == 8 ? TL_CPU_F16C : TL_CPU_AVX512F),
                      unary(e, type, x86, lanes == 8 ? 'x' : 'v'), otherwise);
}

static char size_letter(Element element) { return "bwdq"[__builtin_ctz(element_bytes(element))]; }

/* GCC would widen or narrow each half of a register by itself. */
const char *with_resizing_instruction(Emitter *e, Operation o, int lanes, const char *otherwise) {
    int from = lanes * element_bytes(o.from);
    int to = lanes * element_bytes(o.to);
    bool widens = from < to;
    int wide = widens ? to : from;
    if (from == to || from < 16 || to < 16 || wide > 64 || (!widens && wide < 64)) return otherwise;
    const char *extension = !widens ? "" : element_is_signed(o.from) ? "sx" : "zx";
    const char *instruction =
        FORMAT(e, "vpmov%s%c%c %%1, %%0", extension, size_letter(o.from), size_letter(o.to));
    const char *condition = FORMAT(e, "%s && !defined(__clang__)",
                                   when_cpu_has(e, wide == 64 ? TL_CPU_AVX512BW : TL_CPU_AVX2));
    return either_way(e, condition,
                      unary(e, vector_type(e, o.to, lanes), instruction, wide == 64 ? 'v' : 'x'),
                      otherwise);
}

/* Without `volatile`, GCC lifts a load out of a loop that stores there, whatever it clobbers. */
const char *with_masked_instruction(Emitter *e, Element element, int lanes, bool stores,
                                    const char *otherwise) {
    int bytes = lanes * element_bytes(element);
    if (bytes < 16 || bytes > 64) return otherwise;
    const char *result = stores ? "" : FORMAT(e, "    %s r;\n", vector_type(e, element, lanes));
    const char *finish = stores ? "" : "    return r;\n";
    Text body = {.arena = &e->cx->arena};
    text_format(&body,
                "#if %s\n%s    uint64_t mask = UINT64_MAX >> (64 - count);\n"
                "    __asm__ volatile(\"vmovdqu%d %s \"Yk\"(mask) : \"memory\");\n%s",
                when_cpu_has(e, TL_CPU_AVX512BW | TL_CPU_AVX512VL), result,
                8 * element_bytes(element),
                stores ? "%1, (%0)%{%2%}\" : : \"r\"(p), \"v\"(a),"
                       : "(%1), %0%{%2%}%{z%}\" : \"=v\"(r) : \"r\"(p),",
                finish);
    if (bytes < 64 && element_bytes(element) >= 4) {
        const char *words = vector_type(e, TYPE_I32, bytes / 4);
        text_format(&body, "#elif %s\n%s    %s mask = (%s){0, 1, 2, 3%s} < (int32_t)count * %d;\n",
                    when_cpu_has(e, TL_CPU_AVX), result, words, words,
                    bytes == 32 ? ", 4, 5, 6, 7" : "", element_bytes(element) / 4);
        text_format(&body, "    __asm__ volatile(\"vmaskmovps %s \"x\"(mask) : \"memory\");\n%s",
                    stores ? "%1, %2, (%0)\" : : \"r\"(p), \"x\"(a),"
                           : "(%1), %2, %0\" : \"=x\"(r) : \"r\"(p),",
                    finish);
    }
    return FORMAT(e, "%s#else\n%s#endif\n", text_string(&body), otherwise);
}
