# Elements with different exponents must not come to share one on their way to compute.
# input: scales = 2.0 ** rng.integers(-12, 12, size=(40, 4))
# input: x = rng.integers(-7, 8, size=(40, 64)) * np.repeat(scales, 16, axis=1)
# expect: result0 = 2 * x[:, ::16]; result1 = 2 * x[:, 3:]; result2 = 2 * x[:, ::-1]
# expect: result3 = 2 * x.T; result4 = 2 * np.diag(x); result5 = 2 * np.hstack([x[:, :5], x[::-1]])
# expect: result6 = 2 * x[:, 17]
# flags tensix: --skip fuse
# tolerance: 0
# targets: ref tensix
fn f(x: Tensor<bfp4, [40, 64]>) {
  var diagonal: Tensor<f32, [40]>
  diagonal[i in 0..40] = 2 * x[i, i]
  const joined = concat(x[:, :5], x[::-1], 1)
  return (2 * x[:, ::16], 2 * x[:, 3:], 2 * x[:, ::-1], 2 * transpose(x), diagonal, 2 * joined,
          2 * x[:, 17])
}
