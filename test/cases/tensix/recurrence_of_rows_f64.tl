# A mover stages each row before it writes it, and has no loop for the row's axis of size 1.
# sizes: N=17
# expect: y = y.copy()
# expect: for t in range(1, N): y[t] = y[t - 1] * 0.5 + x[t]
fn recur(x: Tensor<f32, [N, N]>, y: ref Tensor<f64, [N, N]>) {
  for t in 1..N { y[t] = y[t - 1] * 0.5 + x[t] }
}
