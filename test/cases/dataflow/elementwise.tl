# Ragged edges, a scalar parameter, a helper, and more cores than there are tiles.
# targets: ref tensix
# sizes: M=70 N=100 | M=3 N=5 | M=0 N=5
# input: gain = 1.5
# expect: y = np.maximum(a * gain - b, 0)
# dumps
fn rectified(x) { return max(x, 0) }

kernel blend(a: Tensor<bf16, [M, N]>, b: Tensor<f32, [M, N]>, gain: f32,
             y: ref Tensor<bf16, [M, N]>) with cores=[3, 2] {
  buffer a_in, y_out: Tensor<bf16, [32, 64]>
  buffer b_in: Tensor<f32, [32, 64]> with depth=3
  reader {
    parallel for m in 0..M by 32, n in 0..N by 64 {
      with p = reserve(a_in) { p = a[m, n] }
      with q = reserve(b_in) { q = b[m, n] }
    }
  }
  compute {
    parallel for m in 0..M by 32, n in 0..N by 64 {
      with p = wait(a_in), q = wait(b_in), r = reserve(y_out) { r = rectified(p * gain - q) }
    }
  }
  writer {
    parallel for m in 0..M by 32, n in 0..N by 64 {
      with r = wait(y_out) { y[m, n] = r }
    }
  }
}
