# An f32 keeps all its digits through transposes and broadcasts: the large parts cancel.
# targets: ref tensix
# sizes: M=45 N=70
# input: x = 1000 + rng.normal(size=(N, M)) / 8
# input: row = 500 + rng.normal(size=N) / 8
# input: column = 250 + rng.normal(size=M) / 8
# input: table = 250 + rng.normal(size=(40, 50)) / 8
# expect: result = x.T - row - column[:, None] - table[35, 17]
# tolerance: 10
# flags tensix: --chip blackhole
fn centre(x: Tensor<f32, [N, M]>, row: Tensor<f32, [N]>, column: Tensor<f32, [M]>,
          table: Tensor<f32, [40, 50]>) -> Tensor<f32, [M, N]> {
  return transpose(x) - row - column[:, new] - table[35, 17]
}
