# The activation is the epilogue of both first products, and not a prologue of the last, which would
# store two tensors and compute it again for each tile of columns.
# sizes: S=9 D=20 F=33
# expect: result = (silu(x @ gate) * (x @ up)) @ down
# after fuse: 2 times (map
# flags tensix: --skip group
# stats tensix: launches == 2
fn swiglu(x: Tensor<f32, [S, D]>, gate: Tensor<f32, [D, F]>, up: Tensor<f32, [D, F]>,
          down: Tensor<f32, [F, D]>) -> Tensor<f32, [S, D]> {
  return (silu(x @ gate) * (x @ up)) @ down
}
