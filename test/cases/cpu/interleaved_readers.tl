# Neither a reader that cuts the results into heads nor one that reads them twice breaks the panels.
# sizes: T=7 P=2 G=2 H=4 D=12
# input: w, x = rng.integers(0, 4, (P, G, 8, 32, 4)), rng.integers(-2, 3, (2, T, G, 32))
# expect: y = np.einsum("pgkcj,btgkj,pgc->btpc", 1.0 * w, x.reshape(2, T, G, 8, 4), s).reshape(2, T, -1)
# expect: result0 = y[0, :, : H * D].reshape(T, H, D).transpose(1, 0, 2)
# expect: result1 = y[1] / (1 + np.exp(-y[1]))
# after vectorize: lacks (load u8
# targets: cpu
fn product(w, x, s) {
  var y: Tensor<f32, [len(x), len(w) * 32]>
  y[t, n] = sum(g) s[n / 32, g, n % 32] * (sum(i) w[n / 32, g, i / 4, n % 32, i % 4] * x[t, g, i])
  return y
}

fn readers(w: Tensor<u8, [P, G, 8, 32, 4]>, x: Tensor<i8, [2, T, G, 32]>, s: Tensor<f32, [P, G, 32]>,
           like: Tensor<f32, [H, D]>) -> (Tensor<f32, [H, T, D]>, Tensor<f32, [T, P * 32]>) {
  const y = product(w, x[0], s)
  var heads: Tensor<f32, [H, T, D]>
  heads[h, t, d] = y[t, h * D + d]
  return (heads, silu(product(w, x[1], s)))
}
