# Blocks are read as whole pages, and what lies past a slice or an edge is cleared afterwards. Here
# that is infinity or poison.
# targets: tensix
# flags tensix: --cores 2x2
# input: a, b = rng.integers(-3, 4, (70, 64)) * 1.0, rng.integers(-3, 4, (64, 45)) * 1.0
# input: a[:, 37:] = np.inf; b[37:] = np.inf; n = 37
# expect: result0 = a[:, :37] @ b[:37]; result1 = b[:37].sum(1)
fn edges(a: Tensor<bf16, [70, 64]>, b: Tensor<f32, [64, 45]>, n: i64)
    -> (Tensor<f32, [70, 45]>, Tensor<f32, [37]>) {
  return (a[:, :n] @ b[:n], sum(b[:37], 1))
}
