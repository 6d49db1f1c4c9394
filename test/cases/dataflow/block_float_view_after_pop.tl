# The column of `q` is read after its block has gone, from a copy that must keep each exponent.
# targets: ref tensix
# input: v = rng.integers(1, 8, (40, 1)) * 2.0 ** rng.integers(-12, 12, (40, 1)); x = np.ones((7, 1))
# expect: product = x * v[:, 0]; y = np.log2(product / product.max(1, keepdims=True))
kernel scale(x: Tensor<f32, [7, 1]>, v: Tensor<bfp4, [40, 1]>,
             y: ref Tensor<f32, [7, 40]>) with cores=[1, 1] {
  buffer xs: Tensor<f32, [7, 1]> with depth=1
  buffer vs: Tensor<bfp4, [40, 1]> with depth=1
  buffer ys: Tensor<f32, [7, 40]> with depth=1
  reader {
    with p = reserve(xs) { p = x }
    with q = reserve(vs) { q = v }
  }
  compute {
    var product: Tensor<f32, [7, 40]>
    with p = wait(xs), q = wait(vs) { product = p * q[:, 0] }
    with r = reserve(ys) { r = log2(product / max(product, axis=1, keepdims=true)) }
  }
  writer {
    with r = wait(ys) { y = r }
  }
}
