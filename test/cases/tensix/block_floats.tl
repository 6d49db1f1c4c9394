# Formulas read and write block floats, with padding that must not reach a shared exponent.
# targets: tensix
# flags tensix: --chip blackhole
# input: x, w = rng.integers(-3, 4, (40, 50)), rng.integers(-3, 4, (50, 20))
# input: s, cache = rng.integers(1, 4, (40, 1)), np.ones((40, 20)); at = 33
# expect: result0 = x @ w * s; result1 = 2 * s; cache[33] = w[3]
fn scaled(x: Tensor<bfp8, [40, 50]>, w: Tensor<bfp4, [50, 20]>, s: Tensor<f32, [40, 1]>,
          cache: ref Tensor<bfp8, [40, 20]>, at: i32)
    -> (Tensor<bfp8, [40, 20]>, Tensor<bfp8, [40, 1]>) with fidelity=hifi2 {
  cache[at] = w[3]
  return (x @ w * s, 2 * s)
}
