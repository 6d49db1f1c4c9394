# Narrow integers, several to a word: each signedness, each layout, and a last word that is not full.
# sizes: M=19 K=1103 N=70 | M=70 K=0 N=3 | M=66 K=6 N=700
# input: s, t = rng.integers(-128, 128, (M, K)), rng.integers(-128, 128, (K, N))
# input: u, v = rng.integers(0, 256, (K, M)), rng.integers(0, 256, (N, K))
# input: h = rng.integers(-32768, 32768, (M, K))
# input: s[0], t[:, 0], u[:, 0], v[0], h[0] = -128, -128, 255, 255, -32768
# expect: pairs = (s, t), (s, v.T), (u.T, v.T), (u.T, (v.T & 15) - 8.0), (h, v.T - 3.0)
# expect: result = np.stack([a.astype(int) @ b.astype(int) for a, b in pairs]).astype(np.int32)
# targets: cpu c
fn products(s: Tensor<i8, [M, K]>, t: Tensor<i8, [K, N]>, u: Tensor<u8, [K, M]>,
            v: Tensor<u8, [N, K]>, h: Tensor<i16, [M, K]>) -> Tensor<i32, [5, M, N]> {
  var y: Tensor<i32, [5, M, N]>
  y[0] = s @ t
  y[1, m, n] = sum(k) s[m, k] * v[n, k]
  y[2, m, n] = sum(k) u[k, m] * v[n, k]
  y[3, m, n] = sum(k) u[k, m] * ((v[n, k] & 15) - 8)
  y[4, m, n] = sum(k) h[m, k] * (v[n, k] - 3)
  return y
}
