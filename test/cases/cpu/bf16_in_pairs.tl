# Even and odd elements keep their places, and each is rounded by itself.
# sizes: M=5 N=141
# input: x = rng.normal(size=(M, N)); x[1, 2:6] = [np.inf, -np.inf, np.nan, 1e-39]
# expect: result0 = rounded(x * gain, "bf16"); result1 = w @ v; result2 = w.max(axis=1)
# after vectorize: has (halves
# targets: cpu c
fn pairs(x: Tensor<bf16, [M, N]>, gain: Tensor<bf16, [N]>, w: Tensor<bf16, [M, N]>,
         v: Tensor<f32, [N]>) {
  return ((x * gain) as bf16, w @ v, max(w, axis=1))
}
