# targets: ref cpu c
# input: row = 0
fn add(a: ref Tensor<f32, [N]>, b: ref Tensor<f32, [N]>) { a += b }
fn f(x: ref Tensor<f32, [2, 4]>, row: i32) {
  add(x[0], x[row])  # error: overlap
}
