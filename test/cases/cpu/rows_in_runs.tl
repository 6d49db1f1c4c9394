# Merged heads, a period that may be 0, and a padded convolution over channels that come last.
# sizes: H=3 T=5 D=21 P=11 | H=2 T=2 D=1 P=0
# expect: result0 = y.transpose(1, 0, 2).reshape(T, H * D)
# expect: j = np.arange(50) + np.arange(3)[:, None] - 7
# expect: result1 = table[j % P if P else 0 * j] + (j // P if P else 0)
# expect: wide = np.pad(y, ((1, 1), (1, 1), (0, 0)))
# expect: result2 = sum(wide[a:a + H, b:b + T] @ w[a, b] for a, b in np.ndindex(3, 3))
# explains: partition
# targets: ref cpu c
# dumps
fn runs(y: Tensor<f32, [H, T, D]>, unused: Tensor<f32, [P]>, table: Tensor<f32, [P + 1]>,
        w: Tensor<f32, [3, 3, D, 18]>) {
  var cycled: Tensor<f32, [3, 50]>
  cycled[i, j] = table[(i + j - 7) % P] + (i + j - 7) / P
  const wide = pad(pad(y, 1, 1, axis=0), 1, 1, axis=1)
  var out: Tensor<f32, [H, T, 18]>
  out[i, j, o] = sum(a, b, c) wide[i + a, j + b, c] * w[a, b, c, o]
  return (reshape(permute(y, [1, 0, 2]), [T, H * D]), cycled, out)
}
