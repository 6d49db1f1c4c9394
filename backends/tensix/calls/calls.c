#include "backends/tensix/calls/calls.h"

#include <string.h>

enum { OLD = RELEASE_0_59, NEW = RELEASE_0_81, BOTH = OLD | NEW };

/* clang-format off */
#define UNARY(file) .arguments = "a", .header = "eltwise_unary/" file ".h"
#define WITH_SCALAR(file) .arguments = "as", .header = "eltwise_unary/" file ".h"
#define SCALAR_ARITHMETIC WITH_SCALAR("binop_with_scalar"), .init = "binop_with_scalar_tile_init"
#define ROUNDING .header = "eltwise_unary/rounding.h", .init = "rounding_op_tile_init"
#define TWO_BUFFERS(letters, file, first) \
    .arguments = (letters), .header = (file), .init = (first), .unit = UNIT_BINARY, .init_arguments = "01"
#define ONE_BUFFER(kind, file, first) \
    .arguments = "pid", .header = (file), .init = (first), .unit = (kind), .init_arguments = "0"
#define BROADCAST(part) \
    .name = "unary_bcast<BroadcastType::" part ">", \
    ONE_BUFFER(UNIT_BROADCAST, "bcast.h", "unary_bcast_init<BroadcastType::" part ">"), \
    .uninit = "unary_bcast_uninit<BroadcastType::" part ">", .uninit_arguments = "0"
#define ROWS_ONTO_ZEROS(first) .name = "add_tiles_bcast_rows", TWO_BUFFERS("zp0id", "bcast.h", first)

/* Rows for both releases, which differ in a name, a header, or in overwriting an operand. */
#define FPU(shape, call, file, old_init, new_init, need) \
    {OLD, shape, .name = (call), TWO_BUFFERS("pqijd", file, old_init), .needs = (need)}, \
    {NEW, shape, .name = (call), TWO_BUFFERS("pqijd", file, new_init), .needs = (need)}
#define BINARY(shape, call, file, order) \
    {OLD, shape, .name = (call), .arguments = "ab", .header = (file), .needs = (order)}, \
    {NEW, shape, .name = (call), .arguments = "abd", .header = (file)}
/* 0.59 has these from tlc_compute.hpp. */
#define SUPPLIED(shape, call, letters, file) \
    {OLD, shape, .name = "tlc::" call, .arguments = (letters)}, \
    {NEW, shape, .name = (call), .arguments = (letters), .header = (file)}

/* Parts of formulas. */
#define ROW(p) "(spread_row " p " 0)"
#define COLUMN(p) "(spread_column " p " 0)"
#define LOGISTIC "(add 1 (exp (neg a)))"
#define SMALL_EXP "(exp (neg (abs a)))"
#define SIGMOID "(div (select (lt a 0) " SMALL_EXP " 1) (add 1 " SMALL_EXP "))"
#define IS_INFINITE(a) "(eq (abs " a ") inf)"
#define SIGN(a) "(sub 1 (mul (lt (add " a " (div 1 " a ")) 0) 2))" /* of a zero too */
#define EXPONENT "(min (abs b) 16777216)" /* any larger is even */
#define SIGN_OF_POWER "(select (eq (round b) b) (sub 1 (mul (abs (sub " EXPONENT " (mul (round (mul " EXPONENT " 0.5)) 2))) 2)) (select (eq a -inf) 1 nan))"
#define LOG1P_SERIES "(mul (add (mul (add (mul (add (mul a -0.25) 0.333333333) a) -0.5) a) 1) a)"
#define EXPM1_SERIES "(mul (add (mul (add (mul (add (mul a 0.0416666667) 0.166666667) a) 0.5) a) 1) a)"
#define EXPM1_2A "(expm1 (mul (min a 10) 2))"
#define REST "(mod (abs a) (abs b))"
#define SMALL "(min (abs a) 1e9)"
#define ANGLE "(select (eq (abs a) (abs b)) (mul (ne a 0) 0.785398163) (atan (div (abs a) (abs b))))"
/* As in vector_math.tl, but for the rounding of the square. */
#define ERFC_STEP(p, c) "(add (mul " p " (sub 1 (div 4 (add (abs a) 2)))) " c ")"
#define ERFC_STEPS(p, c, d, e) ERFC_STEP(ERFC_STEP(ERFC_STEP(p, c), d), e)
#define ERFC_HIGH ERFC_STEPS("-0.0004022928", "-0.0012365604", "0.001308935", "0.008636909")
#define ERFC_MIDDLE ERFC_STEPS(ERFC_HIGH, "-0.00805456", "-0.054205384", "0.16405372")
#define ERFC_FACTOR ERFC_STEPS(ERFC_MIDDLE, "-0.16603142", "-0.09276384", "1.2769784")
#define ERFC_OF_SIZE "(div (mul " ERFC_FACTOR " (exp (neg (mul a a)))) (add (mul (abs a) 2) 1))"
/* Veltkamp's splitting keeps 11 bits; the scaling overflows just where f16 does. */
#define BOUNDED "(max (min a 65536) -65536)"
#define SPLIT "(sub (mul " BOUNDED " 8193) (sub (mul " BOUNDED " 8193) " BOUNDED "))"
#define NORMAL_F16 "(mul (mul " SPLIT " 0x1p112) 0x1p-112)"
#define SUBNORMAL_F16 "(sub (add a 0.75) 0.75)"

const Choice call_choices[] = {
    /* The matrix unit. */
    FPU("(add p q)", "add_tiles", "eltwise_binary.h", "add_tiles_init", "add_init", 0),
    FPU("(sub p q)", "sub_tiles", "eltwise_binary.h", "sub_tiles_init", "sub_init", 0),
    FPU("(mul p q)", "mul_tiles", "eltwise_binary.h", "mul_tiles_init", "mul_init", NEEDS_CLEAR_SLOT),
    FPU("(add p " ROW("q") ")", "add_tiles_bcast_rows", "bcast.h", "add_bcast_rows_init_short", "add_bcast_rows_init", 0),
    FPU("(add p " COLUMN("q") ")", "add_tiles_bcast_cols", "bcast.h", "add_bcast_cols_init_short", "add_bcast_cols_init", 0),
    FPU("(sub p " COLUMN("q") ")", "sub_tiles_bcast_cols", "bcast.h", "sub_bcast_cols_init_short", "sub_bcast_cols_init", 0),
    FPU("(mul p " ROW("q") ")", "mul_tiles_bcast_rows", "bcast.h", "mul_bcast_rows_init_short", "mul_bcast_rows_init", NEEDS_CLEAR_SLOT),
    FPU("(mul p " COLUMN("q") ")", "mul_tiles_bcast_cols", "bcast.h", "mul_bcast_cols_init_short", "mul_bcast_cols_init", NEEDS_CLEAR_SLOT),

    /* From a buffer to DST. In 0.59, unary_bcast's init cannot stand in a section. In 0.81, it
     * writes a row of 16 bits as if DST had 16 too. */
    {OLD, "P", .name = "copy_tile", ONE_BUFFER(UNIT_COPY, "tile_move_copy.h", "copy_tile_init")},
    {NEW, "P", .name = "copy_tile", ONE_BUFFER(UNIT_COPY, "tile_move_copy.h", "copy_init")},
    {OLD, "(transpose P)", .name = "transpose_wh_tile", ONE_BUFFER(UNIT_TRANSPOSE, "transpose_wh.h", "transpose_wh_init_short")},
    {NEW, "(transpose P)", .name = "transpose_tile", ONE_BUFFER(UNIT_TRANSPOSE, "transpose.h", "transpose_init")},
    {OLD, ROW(COLUMN("P")), .name = "add_tiles_bcast_scalar", TWO_BUFFERS("zp0id", "bcast.h", "add_bcast_scalar_init_short")},
    {OLD, ROW("P"), ROWS_ONTO_ZEROS("add_bcast_rows_init_short")},
    {OLD, COLUMN("P"), .name = "add_tiles_bcast_cols", TWO_BUFFERS("zp0id", "bcast.h", "add_bcast_cols_init_short")},
    {NEW, ROW(COLUMN("P")), BROADCAST("SCALAR")},
    {NEW, ROW("p"), ROWS_ONTO_ZEROS("add_bcast_rows_init")},
    {NEW, ROW("P"), BROADCAST("ROW")},
    {NEW, COLUMN("P"), BROADCAST("COL")},
    {BOTH, "s", .name = "fill_tile_bitcast", .arguments = "ds", .header = "eltwise_unary/fill.h", .init = "fill_tile_init"},

    /* Several operators in one call. */
    {NEW, "(mul (max a -1000) (mul 0.5 (erfc (mul a -0.707106781))))", .name = "gelu_tile<false>", UNARY("gelu"), .init = "gelu_tile_init<false>"},
    {NEW, "(mul (max a -1000) " SIGMOID ")", .name = "silu_tile", .arguments = "a"},
    {NEW, "(mul a " SIGMOID ")", .name = "silu_tile", .arguments = "a"},
    {NEW, SIGMOID, .name = "sigmoid_tile", .arguments = "a"},
    {OLD, SIGMOID, .formula = "(div 1 " LOGISTIC ")"},
    {NEW, "(div a " LOGISTIC ")", .name = "silu_tile", .arguments = "a"},
    {NEW, "(mul a (div 1 " LOGISTIC "))", .name = "silu_tile", .arguments = "a"},
    {NEW, "(div 1 " LOGISTIC ")", .name = "sigmoid_tile", .arguments = "a"},
    {NEW, "(div 1 (sqrt a))", .name = "rsqrt_tile", UNARY("rsqrt")},
    {NEW, IS_INFINITE("a"), .name = "isinf_tile", UNARY("isinf_isnan")},
    SUPPLIED("(ne a a)", "isnan_tile", "a", "eltwise_unary/isinf_isnan.h"),

    /* Arithmetic. */
    {BOTH, "(add a s)", .name = "add_unary_tile", SCALAR_ARITHMETIC},
    {BOTH, "(sub a s)", .name = "sub_unary_tile", SCALAR_ARITHMETIC},
    {BOTH, "(sub s a)", .name = "rsub_unary_tile", SCALAR_ARITHMETIC},
    {BOTH, "(mul a s)", .name = "mul_unary_tile", SCALAR_ARITHMETIC},
    {BOTH, "(mul a a)", .name = "square_tile", .arguments = "a"},
    {NEW, "(div 1 a)", .name = "recip_tile", UNARY("recip")},
    {BOTH, "(max a 0)", .name = "relu_tile", UNARY("relu")},
    {BOTH, "(max a s)", .name = "unary_max_tile", .arguments = "as"},
    {BOTH, "(min a s)", .name = "unary_min_tile", .arguments = "as"},
    {BOTH, "(pow a 2)", .formula = "(mul a a)"},
    {BOTH, "(pow a 3)", .formula = "(mul (mul a a) a)"},
    BINARY("(add a b)", "add_binary_tile", "eltwise_binary_sfpu.h", NEEDS_ANY_ORDER),
    BINARY("(sub a b)", "sub_binary_tile", "eltwise_binary_sfpu.h", NEEDS_ORDER),
    BINARY("(mul a b)", "mul_binary_tile", "eltwise_binary_sfpu.h", NEEDS_ANY_ORDER),
    BINARY("(div a b)", "div_binary_tile", "eltwise_binary_sfpu.h", NEEDS_ORDER),
    BINARY("(max a b)", "binary_max_tile", "binary_max_min.h", NEEDS_ANY_ORDER),
    BINARY("(min a b)", "binary_min_tile", "binary_max_min.h", NEEDS_ANY_ORDER),
    {NEW, "(pow a b)", .name = "power_binary_tile", .arguments = "abd", .header = "eltwise_binary_sfpu.h"},
    {OLD, "(pow a b)", .formula = "(mul (select (and (ne b 0) (ne (abs a) 1)) (exp (mul (log (abs a)) b)) 1) (select (lt a 0) " SIGN_OF_POWER " 1))"},
    /* The call can miss a negative multiple, so it is given only magnitudes. */
    {NEW, "(mod A B)", .name = "remainder_binary_tile", .arguments = "abd", .header = "binary_remainder.h"},
    {NEW, "(mod a b)", .formula = "(mul (select (and (ne (lt a 0) (lt b 0)) (ne " REST " 0)) (sub (abs b) " REST ") " REST ") (sub 1 (mul (lt b 0) 2)))"},
    {OLD, "(mod a b)", .formula = "(sub a (mul (floor (div a b)) b))"},
    {BOTH, "(neg a)", .name = "negative_tile", UNARY("negative")},
    {BOTH, "(abs a)", .name = "abs_tile", .arguments = "a"},

    /* Comparisons give 0 or 1. Metalium's with a scalar, and all of 0.59's, test the sign of a
     * difference, which is wrong for NaN and for equal infinities. */
    {NEW, "(eq a 0)", .name = "eqz_tile", UNARY("comp")},
    {NEW, "(ne a 0)", .name = "nez_tile", UNARY("comp")},
    {NEW, "(lt a 0)", .name = "ltz_tile", UNARY("comp")},
    {NEW, "(le a 0)", .name = "lez_tile", UNARY("comp")},
    {NEW, "(lt 0 a)", .name = "gtz_tile", UNARY("comp")},
    {NEW, "(le 0 a)", .name = "gez_tile", UNARY("comp")},
    {BOTH, "(gt a b)", .formula = "(lt b a)"},
    {BOTH, "(ge a b)", .formula = "(le b a)"},
    SUPPLIED("(eq a b)", "eq_binary_tile", "abd", "eltwise_binary_sfpu.h"),
    SUPPLIED("(ne a b)", "ne_binary_tile", "abd", "eltwise_binary_sfpu.h"),
    SUPPLIED("(lt a b)", "lt_binary_tile", "abd", "eltwise_binary_sfpu.h"),
    SUPPLIED("(le a b)", "le_binary_tile", "abd", "eltwise_binary_sfpu.h"),
    {BOTH, "(and a b)", .formula = "(mul a b)"},
    {BOTH, "(or a b)", .formula = "(max a b)"},
    {BOTH, "(xor a b)", .formula = "(abs (sub a b))"},
    {BOTH, "(not a)", .formula = "(sub 1 a)"},

    /* Choices never multiply, because the side that loses may be NaN. */
    {NEW, "(select a b c)", .name = "where_tile<DataFormat::Float32>", .arguments = "abcd", .header = "eltwise_unary/where.h", .init = "where_tile_init"},
    {OLD, "(select a b c)", .name = "tlc::where_tile", .arguments = "abcd"},

    /* Roundings. The numbers are DataFormat's Float32, Float16_b and Int32. In 0.59, floor and ceil pass
     * through integers, which overflow. */
    {OLD, "(bf16 a)", .name = "typecast_tile<0, 5>", UNARY("typecast"), .init = "typecast_tile_init"},
    {NEW, "(bf16 a)", .name = "typecast_tile<0, 5>", UNARY("typecast"), .init = "typecast_tile_init<0, 5>"},
    {OLD, "(i32 a)", .name = "typecast_tile<0, 8>", UNARY("typecast"), .init = "typecast_tile_init"},
    {NEW, "(i32 a)", .name = "typecast_tile<0, 8>", UNARY("typecast"), .init = "typecast_tile_init<0, 8>"},
    {OLD, "(f32 a)", .name = "typecast_tile<8, 0>", UNARY("typecast"), .init = "typecast_tile_init"},
    {NEW, "(f32 a)", .name = "typecast_tile<8, 0>", UNARY("typecast"), .init = "typecast_tile_init<8, 0>"},
    {BOTH, "(f16 a)", .formula = "(select (lt (abs a) 0x1p-14) " SUBNORMAL_F16 " " NORMAL_F16 ")"},
    {OLD, "(floor a)", .formula = "(sub (round a) (lt a (round a)))"},
    {OLD, "(ceil a)", .formula = "(add (round a) (lt (round a) a))"},
    {OLD, "(trunc a)", .formula = "(add (floor (max a 0)) (ceil (min a 0)))"},
    {NEW, "(floor a)", .name = "floor_tile", .arguments = "a", ROUNDING},
    {NEW, "(ceil a)", .name = "ceil_tile", .arguments = "a", ROUNDING},
    {NEW, "(trunc a)", .name = "trunc_tile", .arguments = "a", ROUNDING},
    {BOTH, "(round a)", .name = "round_tile", .arguments = "a0", ROUNDING},

    /* Functions. Those that are left out, 0.81's erfc among them, are off by 0.1% or far more. */
    {BOTH, "(sqrt a)", .name = "sqrt_tile", UNARY("sqrt")},
    SUPPLIED("(exp a)", "exp_tile", "a", "eltwise_unary/exp.h"),
    {NEW, "(exp2 a)", .name = "exp2_tile", .arguments = "a"},
    {NEW, "(expm1 a)", .name = "expm1_tile", .arguments = "a"},
    {OLD, "(exp2 a)", .formula = "(exp (mul a 0.693147181))"},
    {OLD, "(expm1 a)", .formula = "(select (lt (abs a) 0.125) " EXPM1_SERIES " (sub (exp a) 1))"},
    SUPPLIED("(log a)", "log_tile", "a", NULL),
    {BOTH, "(log2 a)", .formula = "(mul (log a) 1.44269504)"},
    {NEW, "(log1p a)", .name = "log1p_tile", UNARY("log1p")},
    {OLD, "(log1p a)", .formula = "(select (lt (abs a) 0.03125) " LOG1P_SERIES " (log (add a 1)))"},
    {BOTH, "(sin a)", .name = "sin_tile", UNARY("trigonometry")},
    {BOTH, "(cos a)", .name = "cos_tile", UNARY("trigonometry")},
    {BOTH, "(tan a)", .name = "tan_tile", UNARY("trigonometry")},
    {NEW, "(asin a)", .name = "asin_tile", UNARY("trigonometry")},
    {NEW, "(acos a)", .name = "acos_tile", UNARY("trigonometry")},
    {NEW, "(atan a)", .name = "atan_tile", UNARY("trigonometry")},
    {OLD, "(asin a)", .formula = "(mul (atan (div a (add (sqrt (mul (sub 1 a) (add a 1))) 1))) 2)"},
    {OLD, "(acos a)", .formula = "(mul (atan (div (sqrt (sub 1 a)) (sqrt (add a 1)))) 2)"},
    {OLD, "(atan a)", .name = "atan_tile", .arguments = "a"},
    {OLD, "(erfc a)", .name = "erfc_tile<false>", UNARY("erf_erfc"), .init = "erfc_tile_init<false>"},
    {NEW, "(erfc a)", .formula = "(select (lt a 0) (sub 2 " ERFC_OF_SIZE ") " ERFC_OF_SIZE ")"},
    {BOTH, "(erf a)", .name = "erf_tile<false>", UNARY("erf_erfc"), .init = "erf_tile_init<false>"},
    {NEW, "(atan2 a b)", .name = "atan2_binary_tile", .arguments = "abd", .header = "atan2.h"},
    {NEW, "(tanh a)", .name = "tanh_tile", .arguments = "a"},
    {NEW, "(asinh a)", .name = "asinh_tile", UNARY("trigonometry")},
    {NEW, "(acosh a)", .name = "acosh_tile", UNARY("trigonometry")},
    {NEW, "(atanh a)", .name = "atanh_tile", UNARY("trigonometry")},
    {OLD, "(atan2 a b)", .formula = "(mul (add (mul " ANGLE " " SIGN("b") ") (mul (sub 1 " SIGN("b") ") 1.57079633)) " SIGN("a") ")"},
    {OLD, "(tanh a)", .formula = "(div " EXPM1_2A " (add " EXPM1_2A " 2))"},
    {OLD, "(asinh a)", .formula = "(mul (add (log1p (add " SMALL " (div (mul " SMALL " " SMALL ") (add (sqrt (add (mul " SMALL " " SMALL ") 1)) 1)))) (log (max (mul (abs a) 1e-9) 1))) " SIGN("a") ")"},
    {OLD, "(acosh a)", .formula = "(log (add a (mul (sqrt (sub a 1)) (sqrt (add a 1)))))"},
    {OLD, "(atanh a)", .formula = "(mul (sub (log1p a) (log1p (neg a))) 0.5)"},
    {0},
};

/* Here `a` is the source. */
static const Choice dst_copies[] = {
    {OLD, .name = "copy_dest_values", .arguments = "da", .header = "copy_dest_values.h"},
    {NEW, .name = "copy_dest_values<DataFormat::Float32>", .arguments = "ad", .header = "copy_dest_values.h", .init = "copy_dest_values_init"},
};

/* These work on a panel, so no pattern chooses them. */
#define POOL(part) "<PoolType::MAX, ReduceDim::REDUCE_" part ">"
#define POOLING(part) .name = "reduce_tile" POOL(part), .arguments = "pqijd|o", .header = "reduce.h", \
    .unit = UNIT_BINARY, .init_arguments = "015", .needs = NEEDS_PACKER
#define POOLS(part) \
    {OLD, POOLING(part), .init = "reduce_init_delta<false, PoolType::MAX, ReduceDim::REDUCE_" part ">", \
     .uninit = "reduce_revert_delta<ReduceDim::REDUCE_" part ">", .uninit_arguments = "5"}, \
    {NEW, POOLING(part), .init = "reduce_init" POOL(part), .uninit = "reduce_uninit"}
#define MATMUL_BLOCK .name = "matmul_block", .arguments = "pqijd0111", .header = "matmul.h", \
    .unit = UNIT_MATMUL, .init_arguments = "015678"
static const Choice panel_calls[] = {
    POOLS("ROW"),
    POOLS("COL"),
    {OLD, MATMUL_BLOCK, .init = "mm_block_init_short"},
    {NEW, MATMUL_BLOCK, .init = "matmul_block_init"},
};
/* clang-format on */

const char *pool_call_name(bool of_rows) {
    return of_rows ? "reduce_tile" POOL("ROW") : "reduce_tile" POOL("COL");
}

const Choice *dst_copy_call(const Release *release) {
    return &dst_copies[dst_copies[0].releases & release->id ? 0 : 1];
}

const Choice *find_call(const Release *release, const char *name) {
    for (const Choice *call = call_choices; call->pattern; call++)
        if ((call->releases & release->id) && call->name && !strcmp(call->name, name)) return call;
    for (const Choice *call = panel_calls; call < panel_calls + COUNT_OF(panel_calls); call++)
        if ((call->releases & release->id) && !strcmp(call->name, name)) return call;
    return strcmp(dst_copy_call(release)->name, name) ? NULL : dst_copy_call(release);
}

char argument_letter(const Choice *call, size_t position, bool with_result) {
    for (const char *letter = call->arguments; *letter; letter++)
        if (*letter != '|' && (with_result || *letter != 'd') && position-- == 0) return *letter;
    return '\0';
}

size_t argument_count(const Choice *call, bool with_result) {
    size_t count = 0;
    while (argument_letter(call, count, with_result)) count++;
    return count;
}
