# Only rows are copied: in a callee, a branch, a loop, a swap, and when the old row is read later.
# sizes: T=300 D=40
# input: at = np.array([5, 17, 250])
# expect: result = cache[5] + row
# expect: cache[5] = row; cache[17] *= 2; cache[250] *= 2; cache[[17, 250]] = cache[[250, 17]]
# expect: state = np.tanh(np.tanh(np.tanh(state + row) + row) + row)
# stats cpu: scratch_bytes < 16 * 4 * D
# targets: ref cpu c
fn put(cache: ref Tensor<f32, [T, D]>, position: i64, row: Tensor<f32, [D]>) {
  cache[position] = row
}

fn step(cache: ref Tensor<f32, [T, D]>, state: ref Tensor<f32, [T, D]>, row: Tensor<f32, [D]>,
        at: Tensor<i64, [3]>) -> Tensor<f32, [D]> {
  const old = cache[at[0]]
  put(cache, at[0], row)
  const changed = old + cache[at[0]]
  for i in 0..3 {
    if at[i] > 10 { cache[at[i]] *= 2 }
    state = tanh(state + row)
  }
  const first = cache[at[1]]
  cache[at[1]] = cache[at[2]]
  cache[at[2]] = first
  return changed
}
