# The error of each function in std/vector_math.tl, in units of the last place, against libm's f64:
# at every 4099th f32, and the special values. Each result counts the arguments that are off by over 3.
# input: bits = np.arange(0, 2**32, 4099, dtype=np.uint64).astype(np.uint32)
# input: x = np.append(bits.view(np.float32), np.float32([0, -0.0, np.inf, -np.inf, np.nan, 88.72, 1]))
# expect: result = np.zeros(5)
# targets: cpu c
fn misses(got, exact) {
  const want = exact as f32
  const distance = abs(bitcast(got, i32) as i64 - bitcast(want, i32) as i64)
  return sum(where(isnan(want), !isnan(got), distance > 3) as i32)
}

fn sweep(x: Tensor<f32, [N]>) -> Tensor<i32, [5]> {
  const wide = x as f64
  var counts: Tensor<i32, [5]>
  counts[0] = misses(exp(x), exp(wide))
  counts[1] = misses(exp2(x), exp2(wide))
  counts[2] = misses(log(x), log(wide))
  counts[3] = misses(tanh(x), tanh(wide))
  counts[4] = misses(erf(x), erf(wide))
  return counts
}
