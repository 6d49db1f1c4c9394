# Layer normalisation in index notation. It also gives each row's statistics, which training needs
# for the backward pass. The library's layernorm(x, weight, bias) gives y alone.
fn layer_norm(x: Tensor<f32, [M, D]>, weight: Tensor<f32, [D]>, bias: Tensor<f32, [D]>,
              eps: f32 = 1e-5) -> (Tensor<f32, [M, D]>, Tensor<f32, [M]>, Tensor<f32, [M]>) {
  var centre: Tensor<f32, [M]>
  var scale: Tensor<f32, [M]>
  var y: Tensor<f32, [M, D]>
  centre[m] = sum(d) x[m, d] / D
  scale[m] = rsqrt(sum(d) (x[m, d] - centre[m]) ** 2 / D + eps)
  y[m, d] = (x[m, d] - centre[m]) * scale[m] * weight[d] + bias[d]
  return (y, centre, scale)
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: M=5 D=37
# expect: result1, result2 = x.mean(axis=1), 1 / np.sqrt(x.var(axis=1) + 1e-5)
# expect: result0 = (x - result1[:, None]) * result2[:, None] * weight + bias
