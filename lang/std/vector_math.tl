# Float functions of one scalar, in arithmetic that a CPU back end can inline and vectorise. It
# uses NAME_TYPE for the operator NAME where there is one, and calls libm otherwise. The polynomials
# are minimax fits of the relative error, over the range that each comment gives.

# e^r for |r| <= ln(2) / 2, times 2^n. The low bits of `shifted` hold n and two exponent biases, for
# the power is applied in two halves, so that the result overflows and underflows gradually. The
# terms are paired to shorten the chain of dependent steps, which is what limits a loop's speed.
fn scaled_exp(r: f32, shifted: f32) -> f32 {
  const s = r * r
  const p = (0.00138146023 * s + (0.00836871564 * r + 0.041668389)) * s + (0.166665211 * r + 0.49999994)
  const exponents = bitcast(shifted, u32)
  const half = exponents >> 1
  const scale = bitcast(half << 23, f32)
  return ((p * s + r) * scale + scale) * bitcast((exponents - half) << 23, f32)
}

# Adding 1.5 * 2^23 rounds to an integer; 254 is the two biases.
const ROUNDER = 12582912.0 + 254.0

# ln(2) is in two parts, of which the first multiplies exactly.
fn exp_f32(x: f32) -> f32 {
  const bounded = min(max(x, -105.0), 89.0)
  const shifted = bounded * 1.44269502 + ROUNDER
  const n = shifted - ROUNDER
  return scaled_exp(n * -1.42860677e-6 + (n * -0.693145752 + bounded), shifted)
}

fn exp2_f32(x: f32) -> f32 {
  const bounded = min(max(x, -151.0), 129.0)
  const shifted = bounded + ROUNDER
  return scaled_exp((bounded - (shifted - ROUNDER)) * 0.693147182, shifted)
}

# x = 2^n * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
fn log_f32(x: f32) -> f32 {
  const is_tiny = x < 1.17549435e-38
  const bits = bitcast(where(is_tiny, x * 8388608.0, x), i32)
  const exponent = (bits - 0x3f3504f3) >> 23
  const f = bitcast(bits - (exponent << 23), f32) - 1
  const n = exponent as f32 - where(is_tiny, 23.0, 0.0)
  const high = (((-0.0761991665 * f + 0.129039153) * f + -0.132434309) * f + 0.141819209) * f +
    -0.166090459
  const p = (((high * f + 0.200019687) * f + -0.250015855) * f + 0.333333254) * f + -0.499999881
  const finite = n * 0.693145752 + (n * 1.42860677e-6 + (p * (f * f) + f))
  return where(x > 0, where(x < inf, finite, x), where(x == 0, -inf, nan))
}

fn with_sign_of(magnitude: f32, x: f32) -> f32 {
  return bitcast(bitcast(magnitude, u32) | (bitcast(x, u32) & 0x80000000), f32)
}

# A polynomial up to 0.625, below which the formula would cancel.
fn tanh_f32(x: f32) -> f32 {
  const a = abs(x)
  const s = x * x
  const p = (((-0.00571704237 * s + 0.0206505843) * s + -0.0537434965) * s + 0.133314908) * s +
    -0.333332837
  return with_sign_of(where(a < 0.625, p * s * a + a, 1 - 2 / (exp(a + a) + 1)), x)
}

# A polynomial up to 0.93; from there to 4, where erf rounds to 1, one for log(1 - erf(x)) / x.
fn erf_f32(x: f32) -> f32 {
  const a = min(abs(x), 4.0)
  const s = a * a
  const p = ((((-0.000597657636 * s + 0.00499090506) * s + -0.026765503) * s + 0.112818003) * s +
    -0.376124948) * s + 0.128379151
  const high = ((-1.16122892e-05 * a + 0.000326622539) * a + -0.00365800923) * a + 0.0237950049
  const q = ((high * a + -0.106275193) * a + -0.635128081) * a + -1.12865424
  return with_sign_of(where(a < 0.93, p * a + a, 1 - exp(q * a)), x)
}

# The 16-bit floats, to and from their bits. Rounding is to nearest even, and a NaN stays one.

fn widen_bf16_u32(bits: u32) -> f32 { return bitcast(bits << 16, f32) }

fn bf16_bits_f32(x: f32) -> u32 {
  const bits = bitcast(x, u32)
  return where(x != x, bits | 0x400000, bits + 0x7fff + ((bits >> 16) & 1)) >> 16
}

# A subnormal is its bits times 2^-24; anything else moves to the wider exponent's bias.
fn widen_f16_u32(bits: u32) -> f32 {
  const magnitude = (bits & 0x7fff) as i32
  const normal = bitcast((magnitude << 13) + where(magnitude >= 0x7c00, 224 << 23, 112 << 23) as i32, f32)
  const value = where(magnitude < 0x400, magnitude as f32 * 5.9604644775390625e-8, normal)
  return bitcast(bitcast(value, u32) | ((bits & 0x8000) << 16), f32)
}

# Adding 0.5 leaves a subnormal's rounded bits at the bottom of the sum.
fn f16_bits_f32(x: f32) -> u32 {
  const a = abs(x)
  const bits = bitcast(a, u32)
  const normal = (bits - (112 << 23) + 0xfff + ((bits >> 13) & 1)) >> 13
  const finite = where(a < 6.103515625e-5, bitcast(a + 0.5, u32) - 0x3f000000, normal)
  const magnitude = where(x != x, 0x7e00, where(a < 65520.0, finite, 0x7c00))
  return magnitude | ((bitcast(x, u32) >> 16) & 0x8000)
}
