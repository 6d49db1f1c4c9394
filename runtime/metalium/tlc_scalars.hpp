// tlc_scalars.hpp: the language's scalar types and arithmetic, for kernels. Written by tlc.
// The processors have no floating-point unit, so arithmetic on floats is done in software.
#pragma once

#include <stdint.h>

#if defined(__riscv) && !defined(__linux__)
// Math functions set errno. The C library's own would bring in stdio and malloc, whose data fills a
// processor's memory.
extern "C" [[gnu::used]] inline int *__errno() {
    static int ignored;
    return &ignored;
}
#endif

namespace tlc {

template <typename To, typename From> inline To reinterpret(From value) {
    static_assert(sizeof(To) == sizeof(From));
    To result;
    __builtin_memcpy(&result, &value, sizeof result);
    return result;
}
inline uint32_t bits(float value) { return reinterpret<uint32_t>(value); }

template <typename A, typename B> constexpr bool is_same = false;
template <typename A> constexpr bool is_same<A, A> = true;
template <typename T> constexpr bool is_real = is_same<T, float> || is_same<T, double>;

// By its bits, since Metalium compiles kernels with -ffast-math.
template <typename T> inline bool is_nan(T value) {
    if constexpr (is_same<T, float>) return bits(value) << 1 > 0xff000000;
    if constexpr (is_same<T, double>) return reinterpret<uint64_t>(value) << 1 > 0xffeULL << 52;
    return false;
}

// Integers wrap round.
template <typename T> constexpr T add(T a, T b) { return T(uint64_t(a) + uint64_t(b)); }
template <typename T> constexpr T sub(T a, T b) { return T(uint64_t(a) - uint64_t(b)); }
template <typename T> constexpr T mul(T a, T b) { return T(uint64_t(a) * uint64_t(b)); }
template <typename T> constexpr T neg(T a) { return sub<T>(0, a); }
template <typename T> constexpr T abs(T a) { return a < 0 ? neg(a) : a; }

// A NaN wins.
template <typename T> inline T min(T a, T b) { return is_nan(a) || (!is_nan(b) && a <= b) ? a : b; }
template <typename T> inline T max(T a, T b) { return is_nan(a) || (!is_nan(b) && a >= b) ? a : b; }

// These round down, and give 0 for a divisor of 0.
template <typename T> constexpr T div(T a, T b) {
    if (b == 0) return 0;
    if (b < 0 && b == T(-1)) return neg(a);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
template <typename T> inline T mod(T a, T b) {
    if constexpr (is_real<T>) {
        const T rest = is_same<T, float> ? __builtin_fmodf(a, b) : __builtin_fmod(a, b);
        if (rest == 0) return __builtin_copysign(0, b);
        return (rest < 0) != (b < 0) ? rest + b : rest;
    } else {
        return b == 0 ? 0 : sub(a, mul(div(a, b), b));
    }
}

// A count that is negative or too large shifts everything out.
template <typename T> constexpr T shl(T a, uint64_t count) {
    return count < 8 * sizeof(T) ? T(uint64_t(a) << count) : 0;
}
template <typename T> constexpr T shr(T a, uint64_t count) {
    return count < 8 * sizeof(T) ? a >> count : a < 0 ? T(-1) : 0;
}

// Each type has a Value to compute with, and the Bits that stand for one.
template <typename V, typename B> struct Plain {
    using Value = V;
    using Bits = B;
    static Value decode(Bits pattern) { return reinterpret<Value>(pattern); }
    static Bits encode(Value value) { return reinterpret<Bits>(value); }
};
using i8 = Plain<int8_t, uint8_t>;
using i16 = Plain<int16_t, uint16_t>;
using i32 = Plain<int32_t, uint32_t>;
using i64 = Plain<int64_t, uint64_t>;
using u8 = Plain<uint8_t, uint8_t>;
using u16 = Plain<uint16_t, uint16_t>;
using u32 = Plain<uint32_t, uint32_t>;
using u64 = Plain<uint64_t, uint64_t>;
using f32 = Plain<float, uint32_t>;
using f64 = Plain<double, uint64_t>;
using boolean = Plain<bool, uint8_t>;

// Drops `count` bits, rounding to nearest even.
constexpr uint32_t shift_rounding(uint32_t value, uint32_t count) {
    return count > 31 ? 0 : (value + (1U << (count - 1)) - 1 + (value >> count & 1)) >> count;
}

struct bf16 {
    using Value = float;
    using Bits = uint16_t;
    static Value decode(Bits pattern) { return f32::decode(uint32_t(pattern) << 16); }
    static Bits encode(Value value) {
        const uint32_t word = bits(value);
        return is_nan(value) ? word >> 16 | 0x40 : shift_rounding(word, 16);
    }
};

// `TOP` is the lowest pattern that is not finite. It is infinity, unless it is `NOT_A_NUMBER`.
template <typename B, uint32_t FRACTION, uint32_t BIAS, uint32_t TOP, uint32_t NOT_A_NUMBER>
struct SmallFloat {
    using Value = float;
    using Bits = B;
    static constexpr uint32_t SIGN_PLACE = 8 * sizeof(B) - 1, DROPPED = 23 - FRACTION;
    static constexpr uint32_t REBIAS = (127 - BIAS) << 23, LEAST_NORMAL = REBIAS + (1 << 23);

    static Value decode(Bits pattern) {
        const uint32_t magnitude = pattern & ((1U << SIGN_PLACE) - 1);
        uint32_t word = (magnitude << DROPPED) + REBIAS;
        if (magnitude >= TOP) {
            word = magnitude == TOP && TOP != NOT_A_NUMBER ? 0x7f800000 : 0x7fc00000;
        } else if (magnitude == 0) {
            word = 0;
        } else if (word < LEAST_NORMAL) {
            uint32_t exponent = REBIAS;
            for (word -= REBIAS; word < 1 << 23; word <<= 1) exponent -= 1 << 23;
            word += exponent;
        }
        return f32::decode(uint32_t(pattern >> SIGN_PLACE) << 31 | word);
    }

    static Bits encode(Value value) {
        const uint32_t word = bits(value) & 0x7fffffff;
        const uint32_t magnitude =
            word >= LEAST_NORMAL ? shift_rounding(word - REBIAS, DROPPED)
                                 : shift_rounding((word & 0x7fffff) | 1 << 23,
                                                  DROPPED + (LEAST_NORMAL >> 23) - (word >> 23));
        return bits(value) >> 31 << SIGN_PLACE |
               (word > 0x7f800000 ? NOT_A_NUMBER : min(magnitude, TOP));
    }
};
using f16 = SmallFloat<uint16_t, 10, 15, 0x7c00, 0x7e00>;
using f8e4m3 = SmallFloat<uint8_t, 3, 7, 0x7f, 0x7f>;
using f8e5m2 = SmallFloat<uint8_t, 2, 15, 0x7c, 0x7f>;

// A float that is on the same side as `value` of every tie between two narrower floats.
template <typename From> inline float round_to_odd(From value) {
    if constexpr (is_same<From, float> || sizeof(From) <= 2) {
        return value;
    } else if constexpr (is_real<From>) {
        const float nearest = value;
        if (nearest == value || is_nan(value)) return nearest;
        return f32::decode((bits(nearest) - (__builtin_fabs(nearest) > __builtin_fabs(value))) | 1);
    } else {
        uint64_t magnitude = value < 0 ? -uint64_t(value) : uint64_t(value);
        uint32_t dropped = 0;
        for (; magnitude >> 24; ++dropped) magnitude = magnitude >> 1 | (magnitude & 1);
        const uint32_t word = bits(float(int32_t(magnitude))) + (dropped << 23);
        return f32::decode(uint32_t(value < 0) << 31 | word);
    }
}

// The language's `as`. A float saturates on its way to an integer, and NaN gives 0.
template <typename To, typename From> inline typename To::Value cast(From value) {
    using Value = typename To::Value;
    if constexpr (is_same<Value, bool>) {
        return value != 0;
    } else if constexpr (is_real<Value> && sizeof(typename To::Bits) < 4) {
        return To::decode(To::encode(round_to_odd(value)));
    } else if constexpr (is_real<From> && !is_real<Value>) {
        constexpr bool is_signed = Value(-1) < 0;
        constexpr Value highest = Value(~uint64_t(0) >> (64 - 8 * sizeof(Value) + is_signed));
        constexpr Value lowest = Value(~highest);
        if (is_nan(value)) return 0;
        return value >= From(highest) ? highest : value <= From(lowest) ? lowest : Value(value);
    } else {
        return Value(value);
    }
}

template <typename To, typename From> inline auto bitcast(typename From::Value value) {
    return To::decode(From::encode(value));
}

} // namespace tlc
