# targets: ref tensix
# input: x = np.array([1.5, -3, 0.5, 2, -0.5, 3.5, 0, 1, -2])
# expect: result0 = np.sort(x); result1 = np.sort(x)[::-1][:4]
fn ordered(x: Tensor<bfp4, [9]>) -> (Tensor<f32, [9]>, Tensor<f32, [4]>) {
  const (largest, _) = top_k(x, 4)
  return (sort(x), largest)
}
