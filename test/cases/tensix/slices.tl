# Reads and writes that do not follow the tiles must leave their neighbours alone.
# targets: ref tensix
# expect: y[3:40, 5:70] = x[10:47, 30:95] + x[0:74:2, 1:66]; y[32:50, 64:72] = 1; y[60] = x[:, 7][:80]
# expect: result = x.copy(); result[32:64, 0:40] = x[0:32, 3:36] @ x[5:38, 32:72]
fn parts(x: Tensor<bf16, [90, 100]>, y: ref Tensor<f32, [70, 80]>) -> Tensor<bf16, [90, 100]> {
  y[3:40, 5:70] = x[10:47, 30:95] + x[0:74:2, 1:66]
  y[32:50, 64:72] = 1
  y[60] = x[0:80, 7]
  var z = x
  z[32:64, 0:40] = x[0:32, 3:36] @ x[5:38, 32:72]
  return z
}
