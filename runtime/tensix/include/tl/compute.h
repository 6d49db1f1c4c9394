// compute.h: the types of compute kernels, and the macros with which headers define their calls.
#pragma once

#ifdef TL_NOC_INDEX
#error "this header is for compute kernels, and this is a reader or a writer"
#endif

#if TL_METALIUM == 59
#define TL_ENUM enum
#else
#define TL_ENUM enum class
#endif

namespace ckernel {
TL_ENUM EltwiseBinaryType{ELWADD = TL_FPU_ADD, ELWSUB = TL_FPU_SUB, ELWMUL = TL_FPU_MUL};
TL_ENUM BroadcastType{NONE = TL_PART_ALL, ROW = TL_PART_ROW, COL = TL_PART_COLUMN,
                      SCALAR = TL_PART_SCALAR};
// AVG does not divide: its scaler does.
TL_ENUM PoolType{SUM = TL_FPU_SUM, AVG = TL_FPU_SUM, MAX = TL_FPU_MAX};
TL_ENUM ReduceDim{REDUCE_ROW = TL_PART_COLUMN, REDUCE_COL = TL_PART_ROW,
                  REDUCE_SCALAR = TL_PART_SCALAR};
TL_ENUM VectorMode{RC = 4};
enum class EltwiseBinaryReuseDestType {
    NONE = TL_REUSE_NONE,
    DEST_TO_SRCA = TL_REUSE_FIRST,
    DEST_TO_SRCB = TL_REUSE_SECOND
};
} // namespace ckernel
using namespace ckernel;

namespace tl {
inline tl_fpu unary(tl_fpu_op op, uint32_t cb, tl_part part = TL_PART_ALL) {
    return {op, {cb, cb}, part};
}
template <typename Op, typename Part = tl_part>
inline tl_fpu binary(Op op, uint32_t a, uint32_t b, Part part = TL_PART_ALL,
                     bool accumulate = false) {
    return {tl_fpu_op(op), {a, b}, tl_part(part), TL_REUSE_NONE, accumulate};
}
template <typename Op> inline tl_fpu reusing(Op op, EltwiseBinaryReuseDestType reuse, uint32_t cb) {
    return {tl_fpu_op(op), {cb, cb}, TL_PART_ALL, tl_reuse(reuse)};
}
template <BroadcastType part> inline tl_fpu broadcast(uint32_t cb) {
    return unary(part == BroadcastType::NONE ? TL_FPU_COPY : TL_FPU_BROADCAST, cb, tl_part(part));
}
inline tl_fpu matmul(uint32_t in0, uint32_t in1, uint32_t transpose, uint32_t columns = 1,
                     uint32_t rows = 1, uint32_t row_stride = 1) {
    return {TL_FPU_MATMUL, {in0, in1}, TL_PART_ALL, TL_REUSE_NONE, 0,
            transpose,     columns,    rows,        row_stride};
}

// Lends C the address of a temporary, which lasts until the end of the call.
template <typename T> inline const T *address(const T &value) { return &value; }
inline uint32_t bits(float value) { return __builtin_bit_cast(uint32_t, value); }

constexpr tl_sfpu_op typecast(uint32_t from, uint32_t to) {
    if (from == TL_FORMAT_INT32)
        return to == TL_FORMAT_BF16 ? TL_SFPU_int32_to_bf16 : TL_SFPU_from_int32;
    if (to == TL_FORMAT_INT32) return TL_SFPU_to_int32;
    return to == TL_FORMAT_BF16 ? TL_SFPU_to_bf16 : TL_SFPU_to_float32;
}
constexpr bool is_format(uint32_t format) {
    return format == TL_FORMAT_FLOAT32 || format == TL_FORMAT_BF16 || format == TL_FORMAT_INT32;
}
} // namespace tl

#define TL_FPU_INIT(operation) TL_CALL(fpu_init, tl::address(operation))
#define TL_FPU(operation, first, second, slot) \
    TL_CALL(fpu, tl::address(operation), first, second, slot)

// An elementwise operation of the matrix unit, on tile ia of buffer a and tile ib of buffer b.
#define TL_ELTWISE_INIT(name, op, part) \
    inline void name(uint32_t a, uint32_t b, TL_AT) { TL_FPU_INIT(tl::binary(op, a, b, part)); }
#define TL_ACCUMULATING_INIT(name, op)                                          \
    inline void name(uint32_t a, uint32_t b, bool acc_to_dest = false, TL_AT) { \
        TL_FPU_INIT(tl::binary(op, a, b, TL_PART_ALL, acc_to_dest));            \
    }
#define TL_ELTWISE(name, op, part)                                                             \
    inline void name(uint32_t a, uint32_t b, uint32_t ia, uint32_t ib, uint32_t idst, TL_AT) { \
        TL_FPU(tl::binary(op, a, b, part), ia, ib, idst);                                      \
    }

// The arguments are the fields of a tl_sfpu.
#define TL_SFPU(...) TL_CALL(sfpu, tl::address(tl_sfpu{__VA_ARGS__}))
#define TL_SFPU_INIT(name) \
    inline void name##_init(TL_AT) { TL_CALL(sfpu_init, TL_ACCURATE); }

// f_tile(idst), without and with f_tile_init().
#define TL_UNARY_CALL(f) \
    inline void f##_tile(uint32_t idst, TL_AT) { TL_SFPU(TL_SFPU_##f, TL_ACCURATE, idst, {idst}); }
#define TL_UNARY(f)        \
    TL_SFPU_INIT(f##_tile) \
    TL_UNARY_CALL(f)

// f_tile<approximate>(idst) and f_tile_init<approximate>(), with the flag's default.
#define TL_FLAGGED_INIT(f, by_default)                                          \
    template <bool approximate = by_default> inline void f##_tile_init(TL_AT) { \
        TL_CALL(sfpu_init, approximate);                                        \
    }
#define TL_FLAGGED(f, by_default)                                                         \
    TL_FLAGGED_INIT(f, by_default)                                                        \
    template <bool approximate = by_default> inline void f##_tile(uint32_t idst, TL_AT) { \
        TL_SFPU(TL_SFPU_##f, approximate, idst, {idst});                                  \
    }

// f_tile(idst, bits), whose scalar is the bits of an f32, without and with f_tile_init().
#define TL_WITH_SCALAR_CALL(f)                                   \
    inline void f##_tile(uint32_t idst, uint32_t bits, TL_AT) {  \
        TL_SFPU(TL_SFPU_##f, TL_ACCURATE, idst, {idst}, {bits}); \
    }
#define TL_WITH_SCALAR(f)  \
    TL_SFPU_INIT(f##_tile) \
    TL_WITH_SCALAR_CALL(f)

// f_tile(idst, n), whose scalar is an integer.
#define TL_WITH_INTEGER_CALL(f, Integer)                                \
    inline void f##_tile(uint32_t idst, Integer n, TL_AT) {             \
        TL_SFPU(TL_SFPU_##f, TL_ACCURATE, idst, {idst}, {tl::bits(n)}); \
    }

// f_tile(first, second, odst) and f_tile_init().
#define TL_BINARY_TO_SLOT(f)                                                      \
    TL_SFPU_INIT(f##_tile)                                                        \
    inline void f##_tile(uint32_t first, uint32_t second, uint32_t odst, TL_AT) { \
        TL_SFPU(TL_SFPU_##f, TL_ACCURATE, odst, {first, second});                 \
    }

// With 0.59 there is no odst: first is overwritten.
#if TL_METALIUM == 59
#define TL_BINARY(f)                                                         \
    TL_SFPU_INIT(f##_tile)                                                   \
    inline void f##_tile(uint32_t first, uint32_t second, TL_AT) {           \
        TL_SFPU(TL_SFPU_##f, TL_ACCURATE, first, {first, second}, {}, true); \
    }
#else
#define TL_BINARY TL_BINARY_TO_SLOT
#endif
