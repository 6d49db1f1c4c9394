# Sums of f32 keep all their digits: across and down, in one tile and in several, and under a mask.
# targets: tensix
# input: x = 1000.49 + rng.normal(size=(20, 70)) / 64
# input: y = np.where(np.eye(3, 40), [[np.inf], [-np.inf], [1]], 1000.49)
# expect: result0 = x.mean(axis=1); result1 = x.sum(axis=0); result2 = y.sum(axis=1)
# expect: result3 = np.cumsum(x, axis=1)[:, :40]
# tolerance: 0.0001
fn sums(x: Tensor<f32, [20, 70]>, y: Tensor<f32, [3, 40]>) {
  const running = sum(where(iota(70) <= iota(40)[:, new], x[:, new, :], 0), axis=2)
  return (mean(x, axis=1), sum(x, axis=0), sum(y, axis=1), running)
}
