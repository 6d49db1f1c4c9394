# The inner choice is printed once, under a name, so the `else` that it ends is no `else if`.
# expect: inner = np.where(y > 0, x[::2], s); x = x.copy()
# expect: x[::2] /= np.where(inner > y, y, inner)
# input: s = 0.75
fn divide(x: ref Tensor<f32, [17]>, y: Tensor<f32, [9]>, s: f32) {
  x[0:17:2] /= where(where(y > 0, x[0:17:2], s) > y, y, where(y > 0, x[0:17:2], s))
}
