# Weights with a scale for each block, in each spelling; the last block of `ragged` is cut short.
# sizes: M=11 B=3 K=75
# input: low, nibbles = rng.integers(-128, 128, (M, B, 32)), rng.integers(0, 256, (M, B, 16))
# input: bytes, ragged = rng.integers(-128, 128, (B, 32)), rng.integers(-128, 128, (M, K))
# input: low[0], bytes[0] = -128, -128
# expect: fields = np.concatenate([nibbles & 15, nibbles >> 4], 2) - 8.0
# expect: blocks = lambda w, v: (s * (1.0 * w * v).sum(2)).sum(1)
# expect: result0 = np.stack([blocks(w, v) for w in (low, fields) for v in (x, bytes)])
# expect: result1 = (ragged * s.repeat(32, 1)[:, :K]) @ x.reshape(-1)[:K]
# expect: result2 = ragged.astype(int) @ bytes.reshape(-1)[:K]
# after nest: lacks %totals
# targets: cpu c
fn dots(low: Tensor<i8, [M, B, 32]>, nibbles: Tensor<u8, [M, B, 16]>, ragged: Tensor<i8, [M, K]>,
        s: Tensor<f16, [M, B]>, x: Tensor<f32, [B, 32]>, bytes: Tensor<i8, [B, 32]>)
    -> (Tensor<f32, [4, M]>, Tensor<f32, [M]>, Tensor<i32, [M]>) {
  var fields: Tensor<i32, [M, B, 32]>
  fields[m, b, j] = (nibbles[m, b, j % 16] >> j / 16 * 4 & 15) - 8
  var y: Tensor<f32, [4, M]>
  y[0, m] = sum(b, j) low[m, b, j] * s[m, b] * x[b, j]
  y[1, m] = sum(b) s[m, b] * (sum(j) low[m, b, j] * bytes[b, j])
  y[2, m] = sum(b) s[m, b] * (sum(j) fields[m, b, j] * x[b, j])
  y[3, m] = sum(b) s[m, b] * (sum(j) ((nibbles[m, b, j % 16] >> j / 16 * 4 & 15) - 8) * bytes[b, j])
  var z: Tensor<f32, [M]>
  z[m] = sum(k in 0..K) ragged[m, k] * s[m, k / 32] * reshape(x, [B * 32])[k]
  return (y, z, ragged @ reshape(bytes, [B * 32])[0:K])
}
