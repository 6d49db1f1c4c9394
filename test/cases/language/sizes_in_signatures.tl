# A size may come from a parameter further right, or from a scalar on either side.
# targets: ref cpu c
# sizes: N=3
# input: early, late = 2, 4
# input: free = rng.normal(size=(5, 2))
# expect: result0 = double[:N] + single
# expect: result1 = np.outer(a, b)
# expect: result2 = free * 5
fn sizes(double: Tensor<f32, [2 * N]>, single: Tensor<f32, [N]>, early: i32,
         a: Tensor<f32, [early]>, b: Tensor<f32, [late]>, late: i64, free: Tensor<f32, [_, 2]>)
    -> (Tensor<f32, [N]>, Tensor<f32, [early, late]>, Tensor<f32, [Rows, _]>) {
  const named: Tensor<f32, [Rows, 2]> = free
  return (double[:N] + single, a[:, new] * b, named * Rows)
}
