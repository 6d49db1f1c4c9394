# Bytes in panels of 32 rows, four at a time: scaled blocks of 8 and 4 bits, and a plain product.
# sizes: T=8 N=75 P=3 G=3 | T=1 N=64 P=2 G=1
# input: w, x = rng.integers(0, 256, (P, G, 8, 32, 4)), rng.integers(-128, 128, (T, G, 32))
# input: signed = rng.integers(-128, 128, (G * 8, N, 4))
# input: w[0, 0], signed[0], x[0] = 255, -128, -128
# expect: rows = w.transpose(0, 3, 1, 2, 4).reshape(-1, G, 32)[:N].astype(int)
# expect: scales = s.transpose(0, 2, 1).reshape(-1, G)[:N]
# expect: fields = np.concatenate([rows[..., :16] & 15, rows[..., :16] >> 4], 2) - 8
# expect: blocks = lambda w: np.einsum("ngi,tgi,ng->tn", 1.0 * w, x, scales)
# expect: result0, result1 = blocks(rows), blocks(fields)
# expect: result2 = np.einsum("knj,tkj->tn", signed.astype(int), x.reshape(T, -1, 4))
# after nest: lacks %totals
# after vectorize: has dot_u8_i8
# after vectorize: has dot_i8
# after vectorize: lacks (load u8
# targets: cpu c
fn products(w: Tensor<u8, [P, G, 8, 32, 4]>, s: Tensor<f16, [P, G, 32]>, x: Tensor<i8, [T, G, 32]>,
            signed: Tensor<i8, [G * 8, N, 4]>)
    -> (Tensor<f32, [T, N]>, Tensor<f32, [T, N]>, Tensor<i32, [T, N]>) {
  var bytes: Tensor<f32, [T, N]>
  bytes[t, n] = sum(g) s[n / 32, g, n % 32] * (sum(i) w[n / 32, g, i / 4, n % 32, i % 4] * x[t, g, i])
  var nibbles: Tensor<f32, [T, N]>
  nibbles[t, n] = sum(g) s[n / 32, g, n % 32] *
      (sum(i) ((w[n / 32, g, i / 4 % 4, n % 32, i % 4] >> i / 16 * 4 & 15) - 8) * x[t, g, i])
  var plain: Tensor<i32, [T, N]>
  plain[t, n] = sum(k, j) signed[k, n, j] * x[t, k / 8, k % 8 * 4 + j]
  return (bytes, nibbles, plain)
}
