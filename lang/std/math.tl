# Functions of each element that are not primitives.

fn rsqrt(x) { return 1 / sqrt(x) }
fn isnan(x) { return x != x }
fn isinf(x) { return abs(x) == inf }
fn clamp(x, lo, hi) { return min(max(x, lo), hi) }

# Zero and NaN stay as they are.
fn sign(x) {
  const T = _element(x * 1)
  return where(x > 0 || x < 0, ((x > 0) - (x < 0)) as T, x)
}
