# Convolutions read their windows in place: padded, strided with channels last, and both.
# sizes: C=5 H=9 W=7 F=19 | C=70 H=3 W=20 F=8 | C=1 H=1 W=1 F=1 | C=0 H=2 W=2 F=9
# expect: p = np.pad(first, [(0, 0), (1, 1), (1, 1)]); taps = list(np.ndindex(3, 3))
# expect: result0 = sum(np.einsum('fc,cyx->fyx', w[:, :, r, s], p[:, r:r + H, s:s + W]) for r, s in taps)
# expect: result1 = sum(last[r:r + 2 * H:2, s:s + 2 * W:2] @ w[:, :, r, s].T for r, s in taps)
# expect: result2 = result0[:, :H - H % 2:2, :W - W % 2:2]
# targets: cpu c
fn convolve(first: Tensor<f32, [C, H, W]>, last: Tensor<f32, [2 * H + 1, 2 * W + 1, C]>,
            w: Tensor<f32, [F, C, 3, 3]>)
    -> (Tensor<f32, [F, H, W]>, Tensor<f32, [H, W, F]>, Tensor<f32, [F, H / 2, W / 2]>) {
  const padded = pad(first, 1, 1, axis=[1, 2])
  var same: Tensor<f32, [F, H, W]>
  same[f, y, x] = sum(c, r, s) w[f, c, r, s] * padded[c, y + r, x + s]
  var halved: Tensor<f32, [H, W, F]>
  halved[y, x, f] = sum(r, s, c) last[2 * y + r, 2 * x + s, c] * w[f, c, r, s]
  var both: Tensor<f32, [F, H / 2, W / 2]>
  both[f, y, x] = sum(c, r, s) w[f, c, r, s] * padded[c, 2 * y + r, 2 * x + s]
  return (same, halved, both)
}
