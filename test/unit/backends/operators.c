/* operators.c: each elementwise operator, on each element that it takes, as scalars and as vectors
 * with a partial one at the end. The widths take turns, unless TLC_TEST_LANES chooses one. */
#include "test/unit/backends/rig.h"

#include <float.h>

enum { EDGES = 12, LENGTH = EDGES * EDGES + 57, ROW = 256 };

/* Each case fills two rows of an output tensor. */
typedef struct {
    Text body;
    int rows[2][TYPE_STRING]; /* of the exact and the near outputs */
    int count;
} Cases;

/* In a formula a, b and c follow a %, and <...> holds a constant of the operands' element. */
static const char *expand(const char *formula, Element element, int lanes) {
    Text out = {.arena = &rig.cx->arena};
    for (const char *c = formula; *c; c++) {
        if (*c == '<' && lanes)
            text_format(&out, "(splat %d ", lanes);
        else if (*c == '>')
            text_format(&out, ":%s%s", element_name(element), lanes ? ")" : "");
        else if (*c != '<')
            text_append(&out, c, 1);
    }
    return text_string(&out);
}

static void add_loop(Cases *cases, const char *formula, Element from, const char *output, int row,
                     int lanes) {
    const char *name = element_name(from);
    const char *type = lanes ? FORMAT("(vector %d %s)", lanes, name) : name;
    const char *count = lanes ? FORMAT("(min %d (sub %%N %%i))", lanes) : "";
    text_format(&cases->body, "(for (over %%i 0 %%N %d) (block\n", lanes ? lanes : 1);
    for (const char *operand = "abc"; *operand; operand++)
        if (strstr(formula, FORMAT("%%%c", *operand)))
            text_format(&cases->body, "(let %%%c (load %s %%%c_%s %%i %s))\n", *operand, type,
                        *operand, name, count);
    text_format(&cases->body, "(store %%%s (add %%i %d) %s %s)))\n", output, row * ROW,
                expand(formula, from, lanes), count);
}

static void add_case(Cases *cases, const char *formula, Element from, Element to, bool near) {
    static const int widths[] = {8, 4, 16, 8, 2, 4, 8};
    const char *chosen = getenv("TLC_TEST_LANES");
    int lanes = chosen ? (int)strtol(chosen, NULL, 10) : widths[cases->count++ % COUNT_OF(widths)];
    const char *output = FORMAT("%s_%s", near ? "near" : "exact", element_name(to));
    text_add(&cases->body, "(tasks 1 (over %once 0 1) (block\n");
    add_loop(cases, formula, from, output, cases->rows[near][to]++, 0);
    add_loop(cases, formula, from, output, cases->rows[near][to]++, lanes);
    text_add(&cases->body, "))\n");
}

static uint64_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ *seed >> 29;
}

static Scalar edge_value(Element element, int which) {
    static const double floats[EDGES] = {0.0, -0.0,  0.5,     -1.5,     2.5,       1,
                                         -1,  1e-40, FLT_MAX, INFINITY, -INFINITY, NAN};
    uint64_t top = UINT64_C(1) << (8 * element_bytes(element) - 1);
    const uint64_t integers[EDGES] = {0, 1, 2, 7, 31, 63, -1, -2, top, top - 1, top + 1, top / 2};
    if (element_is_float(element))
        return scalar_cast(element, TYPE_F64, (Scalar){.f = floats[which]});
    return scalar_cast(element, TYPE_I64, (Scalar){.i = (int64_t)integers[which]});
}

static Scalar random_value(Element element, uint64_t *seed) {
    int64_t bits = (int64_t)next_random(seed);
    if (element == TYPE_BOOL) return (Scalar){.i = bits < 0};
    if (!element_is_float(element)) return scalar_cast(element, TYPE_I64, (Scalar){.i = bits});
    int scale = next_random(seed) % 2 ? -62 : (int)(next_random(seed) % 72) - 70;
    return scalar_cast(element, TYPE_F64, (Scalar){.f = ldexp((double)bits, scale)});
}

/* Operands 0 and 1 start with every pair of edge values. */
static tl_tensor operand(Element element, int position) {
    tl_tensor tensor = tensor_of(element, LENGTH);
    uint64_t seed = 1 + position;
    for (int i = 0; i < LENGTH; i++) {
        bool at_edge = i < EDGES * EDGES && position < 2;
        Scalar value = at_edge ? edge_value(element, position ? i / EDGES : i % EDGES)
                               : random_value(element, &seed);
        scalar_store(element, tensor.data, i, value);
    }
    return tensor;
}

static void run_cases(const Cases *cases, bool needs_host) {
    Text parameters = {.arena = &rig.cx->arena};
    LIST(tl_tensor) arguments = {0};
    for (Element element = 0; element < TYPE_STRING; element++) {
        const char *name = element_name(element);
        for (int i = 0; i < 3; i++) {
            text_format(&parameters, "(param %%%c_%s (tensor %s %%N))\n", 'a' + i, name, name);
            LIST_PUSH(&rig.cx->arena, &arguments, operand(element, i));
        }
        for (int near = 0; near < 2; near++) {
            int length = cases->rows[near][element] * ROW;
            if (!length) continue;
            text_format(&parameters, "(ref %%%s_%s (tensor %s %d))\n", near ? "near" : "exact",
                        name, name, length);
            LIST_PUSH(&rig.cx->arena, &arguments, counting(element, length));
        }
    }
    const char *function = FORMAT("(function \"cases\" (size %%N) %s (block %s))",
                                  text_string(&parameters), text_string(&cases->body));
    if (needs_host)
        build_for_host(read_module(function));
    else
        build(read_module(function));
    compare_builds(arguments.items);
}

static void add_comparisons(Cases *cases, Element element, Op last) {
    for (Op op = OP_EQ; op <= last; op++)
        add_case(cases, FORMAT("(%s %%a %%b)", op_info(op)->spelling), element, TYPE_BOOL, false);
}

TEST(integers_and_bools) {
    static const char *const formulas[] = {
        "(add %a %b)", "(sub %a %b)", "(mul %a %b)", "(min %a %b)", "(max %a %b)", "(neg %a)",
        "(abs %a)",    "(and %a %b)", "(or %a %b)",  "(xor %a %b)", "(not %a)",
    };
    static const Element elements[] = {TYPE_I32, TYPE_I64, TYPE_U32, TYPE_U64};
    Cases cases = {.body = {.arena = &rig.cx->arena}};
    for (const Element *element = elements; element < elements + COUNT_OF(elements); element++) {
        for (size_t i = 0; i < COUNT_OF(formulas); i++)
            add_case(&cases, formulas[i], *element, *element, false);
        for (Op op = OP_DIV; op <= OP_MOD; op++)
            add_case(&cases, FORMAT("(%s (max %%a <0>) (max %%b <3>))", op_info(op)->spelling),
                     *element, *element, false);
        for (Op op = OP_SHL; op <= OP_SHR; op++)
            add_case(&cases,
                     FORMAT("(%s %%a (and %%b <%d>))", op_info(op)->spelling,
                            8 * element_bytes(*element) - 1),
                     *element, *element, false);
        add_comparisons(&cases, *element, OP_GE);
    }
    add_comparisons(&cases, TYPE_BOOL, OP_NE);
    for (Op op = OP_AND; op <= OP_XOR; op++)
        add_case(&cases, FORMAT("(%s %%a (not %%b))", op_info(op)->spelling), TYPE_BOOL, TYPE_BOOL,
                 false);
    run_cases(&cases, false);
}

/* Flipping top bits turns the edges of words into those of bytes and of halves. */
TEST(dot_products) {
    Cases cases = {.body = {.arena = &rig.cx->arena}};
    static const char *const operands[] = {
        "%a %b", "(xor %a <-2139062144>) (xor %b <-2139062144>)", /* 0x80808080 */
        "(xor %a <-2147450880>) (xor %b <-2147450880>)",          /* 0x80008000 */
        "%a (xor %b <-2139062144>)", "(xor %a <-2139062144>) %b"};
    for (Op op = OP_DOT_I16; op <= OP_DOT_U8_I8; op++)
        for (size_t i = 0; i < COUNT_OF(operands); i++)
            add_case(&cases, FORMAT("(%s %s %%c)", op_info(op)->spelling, operands[i]), TYPE_I32,
                     TYPE_I32, false);
    /* Each half keeps its sign and fraction, and is near 1. */
    add_case(&cases,
             "(dot_bf16 (or (and %a <-1082146945>) <1056980736>) " /* 0xbf7fbf7f, 0x3f003f00 */
             "(or (and %b <-1082146945>) <1056980736>) (or (and %c <-1082130433>) <1056964608>))",
             TYPE_I32, TYPE_I32, false);
    run_cases(&cases, false);
}

TEST(floats) {
    static const char *const formulas[] = {
        "(add %a %b)", "(sub %a %b)", "(mul %a %b)", "(div %a %b)",
        "(neg %a)",    "(abs %a)",    "(floor %a)",  "(ceil %a)",
        "(round %a)",  "(trunc %a)",  "(sqrt %a)",   "(add (mul %a %b) %c)", /* rounded twice */
    };
    Cases cases = {.body = {.arena = &rig.cx->arena}};
    for (Element element = TYPE_F32; element <= TYPE_F64; element++) {
        for (size_t i = 0; i < COUNT_OF(formulas); i++)
            add_case(&cases, formulas[i], element, element, false);
        add_comparisons(&cases, element, OP_GE);
        add_case(&cases, "(fma (abs %a) (abs %b) (abs %c))", element, element, true);
        add_case(&cases, "(pow %a %b)", element, element, true);
        for (Op op = OP_EXP; op <= OP_ERF; op++)
            add_case(&cases,
                     FORMAT("(%s %%a %s)", op_info(op)->spelling, op == OP_ATAN2 ? "%b" : ""),
                     element, element, true);
    }
    run_cases(&cases, false);
}

/* The operand, or 0 where it does not fit the integer. */
static const char *fitting(Element to) {
    bool is_signed = element_is_signed(to);
    return FORMAT("(select (lt (abs %%a) <%.1f>) %s <0>)",
                  ldexp(1, 8 * element_bytes(to) - is_signed), is_signed ? "%a" : "(abs %a)");
}

TEST(conversions) {
    Cases cases = {.body = {.arena = &rig.cx->arena}};
    for (Element from = 0; from < TYPE_STRING; from++) {
        for (Element to = 0; to < TYPE_STRING; to++) {
            if (from == to) continue;
            const char *value =
                element_is_float(from) && element_is_integer(to) ? fitting(to) : "%a";
            if (!element_is_narrow_float(from) && !element_is_narrow_float(to))
                add_case(&cases, FORMAT("(cast %s %s)", element_name(to), value), from, to, false);
            if (element_bytes(from) == element_bytes(to) && from != TYPE_BOOL && to != TYPE_BOOL)
                add_case(&cases, FORMAT("(bitcast %s %%a)", element_name(to)), from, to, false);
        }
        const char *truth = element_is_narrow_float(from)
                                ? FORMAT("(cast bool (bitcast u%d %%b))", 8 * element_bytes(from))
                                : "(cast bool %b)";
        add_case(&cases, FORMAT("(select %s %%a %%c)", truth), from, from, false);
    }
    run_cases(&cases, false);
}

TEST(half_conversions) {
    CpuMachine machine = {0};
    if (TLC_HAS_LLVM && llvm_describe_machine(rig.cx, &(LlvmTarget){0}, &machine) &&
        !machine.converts_f16)
        skip();
    Cases cases = {.body = {.arena = &rig.cx->arena}};
    add_case(&cases, "(cast f32 %a)", TYPE_F16, TYPE_F32, false);
    add_case(&cases, "(cast f16 %a)", TYPE_F32, TYPE_F16, false);
    run_cases(&cases, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(integers_and_bools), RIG_TEST(dot_products),     RIG_TEST(floats),
        RIG_TEST(conversions),        RIG_TEST(half_conversions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
