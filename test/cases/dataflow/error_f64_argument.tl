# targets: tensix
# input: s = 0.1
kernel keep(s: f64, y: ref Tensor<f64, [1]>) with cores=[1, 1] {  # error: f64
  reader { y[0] = s }
}
