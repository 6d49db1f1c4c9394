# targets: ref cpu c
# sizes: N=4
# expect: result0 = np.full((2, N), 1 + 2.5)
# expect: result1 = np.tri(N)
# expect: result2 = np.array([[1, 2.5], [x[0], 4]])
fn make(x: Tensor<f32, [N]>) {
  const shape = [2, len(x)]
  return (zeros(shape) + ones_f16([N]) + zeros_f16([1]) + full(shape, 2.5),
          where(iota(N) <= iota(N)[:, new], 1.0, 0), [[1, 2.5], [x[0], 4]])
}
