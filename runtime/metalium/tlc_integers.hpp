// tlc_integers.hpp: index arithmetic for kernels. Written by tlc.
#pragma once

namespace tlc {

template <typename A, typename B> constexpr auto min(A a, B b) { return a < b ? a : b; }
template <typename A, typename B> constexpr auto max(A a, B b) { return a > b ? a : b; }
template <typename A> constexpr A abs(A a) { return a < 0 ? -a : a; }

// These round down, and give 0 for a divisor of 0.
template <typename A, typename B> constexpr auto floor_div(A a, B b) {
    return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
}
template <typename A, typename B> constexpr auto floor_mod(A a, B b) {
    return b == 0 ? 0 : a - floor_div(a, b) * b;
}

} // namespace tlc
