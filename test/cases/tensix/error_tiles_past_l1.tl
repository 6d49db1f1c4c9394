# targets: tensix
fn cube(x: Tensor<f32, [2048, 2048]>) -> Tensor<f32, [2048, 2048]> {
  var y: Tensor<f32, [2048, 2048]>
  parallel for m in 0..2048 by 1024 {  # error: KiB for the loop's own tensors
    var rows = x[m]
    for turn in 0..2 { rows = rows @ x }
    y[m] = rows
  }
  return y
}
