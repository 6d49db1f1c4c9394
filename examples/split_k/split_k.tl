# A product whose result is too small to share among the cores, but whose sum is long. So the sum is
# what runs in parallel: iterations may all += into y, as long as none of them reads it. The parts
# are added in a fixed order, so the answer does not depend on the number of threads.
fn split_k(a: Tensor<f32, [M, K]>, b: Tensor<f32, [K, N]>) -> Tensor<f32, [M, N]> {
  var y: Tensor<f32, [M, N]>
  parallel for k in 0..K by 512 {
    y += a[:, k] @ b[k, :]
  }
  return y
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: M=3 K=1031 N=5
# expect: result = a @ b
