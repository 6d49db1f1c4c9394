# Float functions of one scalar, in arithmetic without branches, which a CPU back end inlines and
# vectorises. It uses NAME_TYPE for the operator NAME where there is one, and calls libm otherwise.
# Inside NAME_TYPE itself, NAME is libm's; under `where` it is called only if some lane needs it.
#
# a * b + c may round once or twice, and everything here is within its bound either way. The
# polynomials are minimax fits, which test/math/fit.py derives. tl-math(7) has the errors.

const SIGN = 0x80000000
const SMALLEST_NORMAL = 1.17549435e-38
const LOG2_E = 1.44269502
const LN2 = 0.693147182

# ln(2) in two parts, of which the first times any exponent is exact.
const LN2_HIGH = 0.693145752
const LN2_LOW = 1.42860677e-6

# Adding these rounds to an integer, which the low bits of the sum then hold.
const ROUNDER = 12582912.0
const WIDE_ROUNDER = 6755399441055744.0

fn xor_bits(x: f32, bits: u32) -> f32 { return bitcast(bitcast(x, u32) ^ bits, f32) }
fn times_sign_of(y: f32, x: f32) -> f32 { return xor_bits(y, bitcast(x, u32) & SIGN) }

# ---- Exponentials: x = n ln(2) + r, with |r| <= ln(2) / 2.

# (e^r - 1 - r) / r^2. The terms are paired to shorten the chain of dependent steps, which is what
# limits a loop's speed.
fn exp_polynomial(r: f32) -> f32 {
  const s = r * r
  return (0.0013821474 * s + (0.008368663 * r + 0.041668255)) * s + (0.16666521 * r + 0.49999994)
}

fn exp_remainder(x: f32, n: f32) -> f32 { return n * -LN2_LOW + (n * -LN2_HIGH + x) }

# Leaves n plus two exponent biases.
const BIASING_ROUNDER = ROUNDER + 254

# 2^n as two factors, so that a result overflows and underflows gradually.
fn halves_of_power(shifted: f32) -> (f32, f32) {
  const exponents = bitcast(shifted, u32)
  const half = exponents >> 1
  return (bitcast(half << 23, f32), bitcast((exponents - half) << 23, f32))
}

# e^r 2^n
fn scaled_exp(r: f32, shifted: f32) -> f32 {
  const (scale, rest) = halves_of_power(shifted)
  return ((exp_polynomial(r) * (r * r) + r) * scale + scale) * rest
}

# Where the result rounds to 0, n becomes -254. Both halves of the power are then 0 themselves, so
# masked scores cause no underflow, which some processors take a hundred cycles over.
fn exp_f32(x: f32) -> f32 {
  const bounded = where(x < -104, -254 * LN2, min(x, 89))
  const shifted = bounded * LOG2_E + BIASING_ROUNDER
  return scaled_exp(exp_remainder(bounded, shifted - BIASING_ROUNDER), shifted)
}

fn exp2_f32(x: f32) -> f32 {
  const bounded = where(x < -150, -254, min(x, 129))
  const shifted = bounded + BIASING_ROUNDER
  return scaled_exp((bounded - (shifted - BIASING_ROUNDER)) * LN2, shifted)
}

# For |x| < 87, where one power will do.
fn moderate_exp(x: f32) -> f32 {
  const shifted = x * LOG2_E + (ROUNDER + 127)
  const r = exp_remainder(x, shifted - (ROUNDER + 127))
  const scale = bitcast(bitcast(shifted, u32) << 23, f32)
  return (exp_polynomial(r) * (r * r) + r) * scale + scale
}

# Half of 2^n (e^r - 1) + (2^n - 1), doubled, since 2^n may be out of range.
fn expm1_f32(x: f32) -> f32 {
  const bounded = min(max(x, -20), 89)
  const shifted = bounded * LOG2_E + (ROUNDER + 126)
  const r = exp_remainder(bounded, shifted - (ROUNDER + 126))
  const p = (((0.0013870284 * r + 0.008366253) * r + 0.04166744) * r + 0.16666546) * r + 0.49999997
  const scale = bitcast(bitcast(shifted, u32) << 23, f32)
  const half = (p * (r * r) + r) * scale + (scale - 0.5)
  return where(abs(x) < 1e-30, x, half + half)
}

# ---- Logarithms: x = 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).

fn nearest_exponent(x: f32) -> i32 { return (bitcast(x, i32) - 0x3f3504f3) >> 23 }
fn without_exponent(x: f32, n: i32) -> f32 { return bitcast(bitcast(x, i32) - (n << 23), f32) }

# Gives n and f. Where the logarithm is not finite, n is the logarithm.
fn log_parts(x: f32) -> (f32, f32) {
  const is_tiny = x < SMALLEST_NORMAL
  const normal = where(is_tiny, x * 8388608, x)
  const exponent = nearest_exponent(normal)
  const n = exponent as f32 - where(is_tiny, 23.0, 0.0)
  const special = where(x > 0, where(x < inf, n, x), where(x == 0, -inf, nan))
  return (special, without_exponent(normal, exponent) - 1)
}

# log(1 + f)
fn log_near_one(f: f32) -> f32 {
  const high = (((-0.0762317 * f + 0.12914729) * f + -0.132475) * f + 0.14180596) * f + -0.1660843
  const p = (((high * f + 0.20002013) * f + -0.2500161) * f + 0.33333325) * f + -0.49999988
  return p * (f * f) + f
}

fn log_of_parts(n: f32, f: f32) -> f32 { return n * LN2_HIGH + (n * LN2_LOW + log_near_one(f)) }

fn log_f32(x: f32) -> f32 {
  const (n, f) = log_parts(x)
  return log_of_parts(n, f)
}

fn log2_f32(x: f32) -> f32 {
  const (n, f) = log_parts(x)
  return log_near_one(f) * LOG2_E + n
}

# log(1 + x) + doublings ln(2), for a finite x above -1. f comes from x, and not from the rounded
# 1 + x, as x / 2^n - (1 - 1 / 2^n).
fn scaled_log1p(x: f32, doublings: f32) -> f32 {
  const n = nearest_exponent(1 + x)
  const f = without_exponent(x, n) - (1 - without_exponent(1.0, min(n, 64)))
  return log_of_parts(n as f32 + doublings, f)
}

fn log1p_f32(x: f32) -> f32 {
  const finite = where((x == 0) | (x == inf), x, scaled_log1p(x, 0))
  return where(x > -1, finite, where(x == -1, -inf, nan))
}

# 2^(y log2(a)). An exponent of 128 needs 8 more bits than the result, so it is found in f64.
fn positive_pow(a: f32, y: f32) -> f32 {
  const (n, f) = log_parts(a)
  const s = f as f64 / (f as f64 + 2)
  const z = s * s
  const high = (0.34073401198935444 * z + 0.41167252673829263) * z + 0.5770835877451509
  const p = (high * z + 0.9617966733310259) * z + 2.8853900817900837
  const exponent = (p * s + n as f64) * y as f64
  const rough = exponent as f32
  const shifted = where(rough < -151, -254, min(rough, 130)) + BIASING_ROUNDER
  const fraction = (exponent - (shifted - BIASING_ROUNDER) as f64) as f32
  return scaled_exp(where(abs(rough) > 151, 0, min(fraction, 1) * LN2), shifted)
}

fn pow_f32(x: f32, y: f32) -> f32 {
  const magnitude = where((abs(x) == 1) | (y == 0), 1, positive_pow(abs(x), y))
  const count = min(abs(y), 16777216)  # from there on every f32 is even
  const whole = count as i32
  const signed = xor_bits(magnitude, bitcast(x, u32) & (whole as u32 << 31))
  return where(whole as f32 == count, signed, where((x < 0) & (x > -inf), nan, magnitude))
}

# ---- Trigonometry: x = n pi / 2 + r, with |r| <= pi / 4.

# Up to here n times the first part of pi / 2 is exact.
const LARGEST_ANGLE = 67108864.0

# Gives r and the low bits of n.
fn quadrant(x: f32) -> (f32, u32) {
  const shifted = x as f64 * 0.6366197723675814 + WIDE_ROUNDER
  const n = shifted - WIDE_ROUNDER
  const r = n * -9.920935796805404e-10 + (n * -1.570796325802803 + x as f64)
  return (r as f32, bitcast(shifted, u64) as u32)
}

# sin(r + n pi / 2). The sine and the cosine of one angle share both polynomials.
fn turned_sin(r: f32, n: u32) -> f32 {
  const s = r * r
  const cube = s * r + 0  # not -0, or sin(-0) would lose its sign
  const sine = ((-0.00019518292 * s + 0.008332189) * s + -0.16666655) * cube + r
  const cosine = (((2.4432327e-5 * s + -0.001388731) * s + 0.041666646) * s + -0.5) * s + 1
  return xor_bits(where((n & 1) == 0, sine, cosine), (n << 30) & SIGN)
}

fn sin_f32(x: f32) -> f32 {
  const (r, n) = quadrant(x)
  return where(abs(x) > LARGEST_ANGLE, sin(x), turned_sin(r, n))
}

fn cos_f32(x: f32) -> f32 {
  const (r, n) = quadrant(x)
  return where(abs(x) > LARGEST_ANGLE, cos(x), turned_sin(r, n + 1))
}

fn tan_f32(x: f32) -> f32 {
  const (r, n) = quadrant(x)
  const s = r * r
  const high = ((0.0043723118 * s + 9.886736e-05) * s + 0.010827084) * s + 0.021286296
  const t = (((high * s + 0.054058906) * s + 0.13332675) * s + 0.3333335) * s * r + r
  return where(abs(x) > LARGEST_ANGLE, tan(x), where((n & 1) == 0, t, -1 / t))
}

# asin(a) up to 0.5, and from there acos(a) / 2, which is asin(sqrt((1 - a) / 2)).
fn folded_asin(a: f32) -> f32 {
  const s = where(a > 0.5, a * -0.5 + 0.5, a * a)
  const z = where(a > 0.5, sqrt(s), a)
  const p = (((0.042158306 * s + 0.024184778) * s + 0.04546915) * s + 0.074953094) * s + 0.16666752
  return p * s * z + z
}

fn asin_f32(x: f32) -> f32 {
  const angle = folded_asin(abs(x))
  return times_sign_of(where(abs(x) > 0.5, angle * -2 + pi / 2, angle), x)
}

fn acos_f32(x: f32) -> f32 {
  const angle = times_sign_of(folded_asin(abs(x)), x)
  return where(abs(x) > 0.5, angle * 2 + where(x < 0, pi, 0.0), pi / 2 - angle)
}

# The angle in the first quadrant, from the smaller coordinate over the larger.
fn angle_of(t: f32, is_steep: bool) -> f32 {
  const s = t * t
  const high = ((0.0029203598 * s + -0.01636652) * s + 0.043209426) * s + -0.075519934
  const p = (((high * s + 0.10665893) * s + -0.14211024) * s + 0.19993769) * s + -0.33333153
  const angle = p * s * t + t
  return where(is_steep, pi / 2 - angle, angle)
}

fn atan_f32(x: f32) -> f32 {
  const a = abs(x)
  return times_sign_of(angle_of(min(a, 1) / max(a, 1), a > 1), x)
}

fn atan2_f32(y: f32, x: f32) -> f32 {
  const is_steep = abs(y) > abs(x)
  const ratio = where(is_steep, abs(x), abs(y)) / where(is_steep, abs(y), abs(x))
  const t = where(abs(y) == abs(x), where(x == 0, 0.0, 1.0), ratio)  # not 0 / 0 or inf / inf
  const angle = angle_of(t, is_steep)
  return times_sign_of(where(bitcast(x, i32) < 0, pi - angle, angle), y)
}

# ---- Hyperbolic functions, erf and erfc.

# A polynomial up to 0.625, below which the formula would cancel.
fn tanh_f32(x: f32) -> f32 {
  const a = min(abs(x), 10)
  const s = a * a
  const high = (-0.005692296 * s + 0.020628167) * s + -0.053736515
  const p = (high * s + 0.13331406) * s + -0.3333328
  return times_sign_of(where(a < 0.625, p * s * a + a, 1 - 2 / (moderate_exp(a + a) + 1)), x)
}

# Past this, asinh(a) and acosh(a) are log(2 a), and a^2 may overflow.
const FAR = 1e9

fn asinh_f32(x: f32) -> f32 {
  const a = abs(x)
  const grown = a * a / (sqrt(a * a + 1) + 1) + a
  const finite = scaled_log1p(where(a > FAR, a, grown), where(a > FAR, 1.0, 0.0))
  return where(a < inf, times_sign_of(finite, x), x)
}

fn acosh_f32(x: f32) -> f32 {
  const t = x - 1
  const grown = sqrt(t * t + (t + t)) + t
  const finite = scaled_log1p(where(x > FAR, x, grown), where(x > FAR, 1.0, 0.0))
  return where(x >= 1, where(x < inf, finite, x), nan)
}

# (1 + a) / (1 - a) is 1 + 2 a + 2 a^2 / (1 - a), in which a small a is not rounded.
fn atanh_f32(x: f32) -> f32 {
  const a = abs(x)
  const twice = a + a
  const finite = 0.5 * scaled_log1p(twice * a / (1 - a) + twice, 0)
  return times_sign_of(where(a < 1, finite, where(a == 1, inf, nan)), x)
}

# A polynomial up to 0.93; from there to 4, where erf rounds to 1, one for log(1 - erf(x)) / x.
fn erf_f32(x: f32) -> f32 {
  const a = min(abs(x), 4)
  const s = a * a
  const small = ((-0.0005959555 * s + 0.004987348) * s + -0.026762964) * s + 0.11281731
  const p = (small * s + -0.3761249) * s + 0.12837915
  const large = ((-1.1612488e-5 * a + 0.00032662647) * a + -0.0036580346) * a + 0.023795081
  const q = ((large * a + -0.106275305) * a + -0.635128) * a + -1.1286542
  return times_sign_of(where(a < 0.93, p * a + a, 1 - moderate_exp(q * a)), x)
}

# e^(-a^2) (1 + p) / (1 + 2 a), with a^2 in two parts, of which the first is exact.
fn erfc_f32(x: f32) -> f32 {
  const a = min(abs(x), 10.1)
  const q = a / (a + 2) * 2 + -1
  const high = (((-0.0004022928 * q + -0.0012365604) * q + 0.001308935) * q + 0.008636909) * q
  const middle = (((high + -0.00805456) * q + -0.054205384) * q + 0.16405372) * q + -0.16603142
  const p = (middle * q + -0.09276384) * q + 0.2769784
  const head = bitcast(bitcast(a, u32) & 0xfffff000, f32)
  const shifted = a * a * -LOG2_E + BIASING_ROUNDER
  const r = (head - a) * (head + a) + exp_remainder(head * -head, shifted - BIASING_ROUNDER)
  const grown = exp_polynomial(r) * (r * r) + r
  const apart = where(a < 0.25, 1.0, 0.0)  # a ratio near 1 is found as its distance from 1
  const divisor = a * 2 + 1
  const ratio = (grown * p + grown + p + where(a < 0.25, a * -2, 1)) / divisor + apart
  const (scale, rest) = halves_of_power(where(a > 10.06, ROUNDER, shifted))
  const tail = ratio * scale * rest
  return where(x < 0, 2 - tail, tail)
}

# ---- The remainder with the dividend's sign, of which `%` is made. Here `%` is libm's fmod.

# A quotient of up to 28 bits, times b, is exact in f64.
fn fmod_f32(x: f32, y: f32) -> f32 {
  const a = abs(x)
  const b = abs(y)
  const quotient = (a as f64 / b as f64 + WIDE_ROUNDER) - WIDE_ROUNDER
  const nearest = (a as f64 - quotient * b as f64) as f32
  const usual = times_sign_of(where(a < b, a, where(nearest < 0, nearest + b, nearest)), x)
  return where(a > b * 268435456, x % y, usual)
}

# ---- The narrow floats, to and from their bits. Rounding is to nearest even, and NaN stays NaN.

fn widen_bf16_u32(bits: u32) -> f32 { return bitcast(bits << 16, f32) }

# A subnormal is its bits times 2^-24; anything else moves to the wider exponent's bias.
fn widen_f16_u32(bits: u32) -> f32 {
  const magnitude = (bits & 0x7fff) as i32
  const rebias = where(magnitude >= 0x7c00, 224 << 23, 112 << 23) as i32
  const normal = bitcast((magnitude << 13) + rebias, f32)
  const value = where(magnitude < 0x400, magnitude as f32 * 2.0 ** -24, normal)
  return xor_bits(value, (bits & 0x8000) << 16)
}

# The 8-bit floats go through f16, which most machines widen in one instruction.
fn widen_f8e5m2_u32(bits: u32) -> f32 { return bitcast((bits << 8) as u16, f16) as f32 }

fn widen_f8e4m3_u32(bits: u32) -> f32 {
  const half = bitcast(((bits + (bits & 0x80)) << 7) as u16, f16)
  return where((bits & 0x7f) == 0x7f, nan, half as f32 * 256)
}

fn bf16_bits_f32(x: f32) -> u32 {
  const bits = bitcast(x, u32)
  return where(x != x, bits | 0x400000, bits + 0x7fff + ((bits >> 16) & 1)) >> 16
}

# For a format with fewer exponents than f32. `overflow` is the first magnitude that is not finite.
# Adding a number whose last place is the format's leaves a subnormal's bits at the bottom.
fn narrow_bits(x: f32, width: u32, fraction: u32, bias: u32, overflow: u32, quiet: u32) -> u32 {
  const a = abs(x)
  const bits = bitcast(a, u32)
  const dropped = 23 - fraction
  const offset = (1 << (dropped - 1)) - 1 - ((127 - bias) << 23)
  const normal = min((bits + offset + ((bits >> dropped) & 1)) >> dropped, overflow)
  const rounder = (128 - bias + dropped) << 23
  const subnormal = bitcast(a + bitcast(rounder, f32), u32) - rounder
  const magnitude = where(a < bitcast((128 - bias) << 23, f32), subnormal, normal)
  return where(x != x, quiet, magnitude) | ((bitcast(x, u32) & SIGN) >> (32 - width))
}

fn f16_bits_f32(x: f32) -> u32 { return narrow_bits(x, 16, 10, 15, 0x7c00, 0x7e00) }
fn f8e5m2_bits_f32(x: f32) -> u32 { return narrow_bits(x, 8, 2, 15, 0x7c, 0x7f) }
fn f8e4m3_bits_f32(x: f32) -> u32 { return narrow_bits(x, 8, 3, 7, 0x7f, 0x7f) }

# ---- Rounding to odd: towards zero, with the last bit set if anything was lost. The f32 stays on
# its side of every tie between narrow floats, so going through it does not round twice.

fn round_to_odd_f64(x: f64) -> f32 {
  const nearest = x as f32
  const back = nearest as f64
  return bitcast((bitcast(nearest, u32) - (abs(back) > abs(x)) as u32) | (back != x) as u32, f32)
}

fn round_to_odd_i32(x: i32) -> f32 { return round_to_odd_f64(x as f64) }
fn round_to_odd_u32(x: u32) -> f32 { return round_to_odd_f64(x as f64) }

# First to the 53 bits that an f64 holds.
fn without_low_bits(x) { return (x | ((x & 0x7ff) + 0x7ff)) >> 11 << 11 }

fn round_to_odd_i64(x: i64) -> f32 {
  return round_to_odd_f64(where(abs(x) < 1 << 53, x, without_low_bits(x)) as f64)
}

fn round_to_odd_u64(x: u64) -> f32 {
  return round_to_odd_f64(where(x < 1 << 53, x, without_low_bits(x)) as f64)
}
