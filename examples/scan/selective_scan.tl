# The selective scan of Mamba. Each of D channels has a state of N numbers, which at every step
# decays and takes in the input, at a rate that the input chose. Time is a plain loop; the channels
# are independent, so tiles of them run in parallel. `state` carries on from one call to the next.
fn selective_scan(x: Tensor<f32, [T, D]>, rate: Tensor<f32, [T, D]>, a_log: Tensor<f32, [N, D]>,
                  b: Tensor<f32, [T, N]>, c: Tensor<f32, [T, N]>, state: ref Tensor<f32, [N, D]>)
    -> Tensor<f32, [T, D]> {
  var y: Tensor<f32, [T, D]>
  parallel for d in 0..D by 64 {
    const a = -exp(a_log[:, d])
    var h = state[:, d]
    for t in 0..T {
      const step = softplus(rate[t, d])
      h = exp(step * a) * h + b[t, :, new] * (step * x[t, d])
      y[t, d] = c[t] @ h
    }
    state[:, d] = h
  }
  return y
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: T=7 D=67 N=3
# expect: result = np.zeros((T, D))
# expect: for t, step in enumerate(np.logaddexp(0, rate)):
# expect:     state = np.exp(-step * np.exp(a_log)) * state + np.outer(b[t], step * x[t])
# expect:     result[t] = c[t] @ state
