# Functions with statements of their own, called for each value of an implicit index.
# targets: ref cpu c
# sizes: M=3 N=5
# expect: result0 = x[::-1, 0] * 2
# expect: result1 = softmax(x)
# expect: result2 = x @ x.sum(0)
fn reversed_at(v, at) {
  var z: Tensor<f32, [len(v)]>
  z[k] = v[len(v) - 1 - k]
  return 2 * z[at]
}

fn dot(a: Tensor<f32, [K]>, b: Tensor<f32, [K]>) -> f32 { return sum(k) a[k] * b[k] }

fn rows(x: Tensor<f32, [M, N]>) {
  var (first, weights, products) = (zeros([M]), x, zeros([M]))
  first[m] = reversed_at(x[:, 0], m)
  weights[m] = softmax(x[m])
  products[m] = dot(x[m], sum(r) x[r])
  return (first, weights, products)
}
