# A loop of any length runs in one launch; the movers gather rows and count integers.
# targets: ref tensix
# sizes: T=9 V=5 D=33
# input: token = rng.integers(0, V, T)
# expect: result0 = np.array([sum(table[token[s]] / 2.0**(t - s) for s in range(t + 1)) for t in range(T)])
# expect: result1 = np.bincount(token, minlength=V)
# stats tensix: launches <= 5
fn scan(table: Tensor<f32, [V, D]>, token: Array<i32, [T]>) -> (Tensor<f32, [T, D]>, Array<i32, [V]>) {
  var y: Tensor<f32, [T, D]>
  var state: Tensor<f32, [D]>
  var count: Array<i32, [V]>
  for t in 0..T {
    state = state / 2 + table[token[t]]
    y[t] = state
  }
  count[token[t]] += 1
  return (y, count)
}
