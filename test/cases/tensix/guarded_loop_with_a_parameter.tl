# The checks that a vast `pad` would need stay out of the way of fusion.
# sizes: N=100
# input: pad = 2
# expect: result = relu(np.correlate(x, w, "same"))
# stats tensix: launches == 1
fn f(x: Tensor<f32, [N]>, w: Tensor<f32, [5]>, pad: i64) {
  var y: Tensor<f32, [N]>
  parallel for i in 0..N {
    for k in 0..5 {
      if i + k >= pad && i + k < N + pad { y[i] += x[i + k - pad] * w[k] }
    }
  }
  return relu(y)
}
