# A 2D convolution of C channels with F filters of R by S, then a bias and a ReLU. The image is
# padded with zeros, so that with odd R and S the result has its size.
fn convolution(image: Tensor<f32, [C, H, W]>, filter: Tensor<f32, [F, C, R, S]>,
               bias: Tensor<f32, [F]>) -> Tensor<f32, [F, H, W]> {
  const padded = pad(pad(image, R / 2, R / 2, axis=1), S / 2, S / 2, axis=2)
  var out: Tensor<f32, [F, H, W]>
  out[f, y, x] = relu(sum(c, r, s) filter[f, c, r, s] * padded[c, y + r, x + s] + bias[f])
  return out
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: C=2 H=5 W=19 F=7 R=3 S=5
# expect: padded = np.pad(image, [(0, 0), (R // 2, R // 2), (S // 2, S // 2)])
# expect: windows = np.lib.stride_tricks.sliding_window_view(padded, (R, S), axis=(1, 2))
# expect: result = relu(np.einsum("fcrs,cyxrs->fyx", filter, windows) + bias[:, None, None])
