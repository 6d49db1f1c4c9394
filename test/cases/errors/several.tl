fn product(a, b) {
  return a @ b  # error: 8 and 4
}
fn never_called(a) {
  const total = sofmax(a)  # error: softmax
  return totl  # error: total
}
const BROKEN = 1 << 0.5  # error: integers
fn several(x: Tensor<f32, [4, 8]>, w: Tensor<f32, [7]>) -> f32 {
  const a = product(x, x)
  const b = product(x, x) + a
  const c: Tensor<f32, [P]> = x[:, None]  # error: new
  var d: Tensor<f32, [P]>
  var n = 9
  n = nothing  # error: nothing
  const e = w[n] + c[0] + d[0]
  y = x * BROKEN  # error: var
  const (p, q) = top_k(w, 8)  # error: top_k
  for i in 0..4 {
    const z = rmsnorm(x, w)  # error: weight
    const twice = z + y + p
    const k: i32 = 1.5  # error: as i32
  }
  return a + e
}
