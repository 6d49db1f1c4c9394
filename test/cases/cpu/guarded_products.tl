# A convolution with the `if` round its terms is a product, yet an infinite weight spares the border.
# sizes: C=3 H=5 W=19 O=7 | C=2 H=2 W=3 O=2
# input: w = rng.normal(size=(O, C, 3, 3)); w[0, 0, 0, 0] = np.inf if O == 2 else 1
# expect: result = np.zeros((O, H, W))
# expect: for a, b, i, j in np.ndindex(3, 3, H, W): result[:, i, j] += w[:, :, a, b] @ x[:, i + a - 1, j + b - 1] if 1 <= i + a <= H and 1 <= j + b <= W else 0
# explains: move-guards pack partition
# targets: ref cpu c
fn conv(x: Tensor<f32, [C, H, W]>, w: Tensor<f32, [O, C, 3, 3]>) -> Tensor<f32, [O, H, W]> {
  var y: Tensor<f32, [O, H, W]>
  y[o, i, j] = sum(c, a, b) if i + a >= 1 && i + a <= H && j + b >= 1 && j + b <= W {
    w[o, c, a, b] * x[c, i + a - 1, j + b - 1]
  } else { 0 }
  return y
}
