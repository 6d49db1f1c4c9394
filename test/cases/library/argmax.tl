# sizes: M=5 N=37 | M=3 N=1
# targets: ref cpu c
# input: x = rng.integers(-3, 3, (M, N)) * 1.0; x[1, N // 2:] = np.nan; x[2] = -np.inf
# input: x[0] = np.where(np.arange(N) % 2, 0.0, -0.0)
# input: n = rng.integers(-2**31, 2**31, (M, N)); n[:, -1] = n[:, 0]
# input: w = rng.normal(size=(N, 7))
# expect: result0, result1 = x.argmax(1), x.argmin(0, keepdims=True)
# expect: result2, result3 = x.argmax(1), x.argmin(1)
# expect: result4, result5 = n.argmax(), n.argmin(1)
# expect: result6, result7 = (n % 2**32).argmax(1), n.argmin(1)
# expect: result8, result9 = (n > 0).argmax(1), (1 + w * 1e-12).argmax()
fn positions(x: Tensor<f32, [M, N]>, n: Tensor<i32, [M, N]>, w: Tensor<f64, [N, 7]>) {
  return (argmax(x, axis=1), argmin(x, axis=0, keepdims=true),
          argmax(x as f64, axis=-1), argmin(x as f64, axis=-1),
          argmax(n), argmin(n, axis=1),
          argmax(n as u32, axis=1), argmin((n as i64) << 20, axis=1),
          argmax(n > 0, axis=1), argmax(1 + w * 1e-12))
}
