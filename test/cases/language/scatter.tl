# targets: ref cpu c
# sizes: N=4 D=3
# input: at = [2, 0, 2, 3, 2]
# expect: result0 = [v[1], 0, v[4], v[3]]
# expect: result1 = np.stack([rows[np.array(at) == n].sum(0) for n in range(N)])
# expect: result2 = np.diag(x)
# expect: result3 = np.stack([x, -x], 1).reshape(-1)
# expect: result4 = m.reshape(-1)
# expect: result5 = np.tril(np.outer(x, x))
# expect: result6 = np.stack([x[::-1], x * 0 + 5], 1).reshape(-1)
# expect: result7 = [x[1], x[1], x[3], x[3]]
# expect: result8 = x[::-1]
# expect: result9 = np.convolve(x, v)
# expect: result10 = [x[0] * x[1], x[1], x[2] ** 4, x[3] * x[3]]
# expect: result11 = np.stack([(rows @ m.T)[np.array(at) == n].sum(0) for n in range(N)])
fn scatter(x: Tensor<f32, [N]>, m: Tensor<f32, [N, D]>, at: Tensor<i32, [5]>, v: Tensor<f32, [5]>,
           rows: Tensor<f32, [5, D]>) {
  var last: Tensor<f32, [N]>
  last[at[t]] = v[t]
  var totals: Tensor<f32, [N, D]>
  totals[at[t]] += rows[t]
  var diagonal: Tensor<f32, [N, N]>
  diagonal[i, i] = x[i]
  var woven: Tensor<f32, [2 * N]>
  woven[2 * i] = x[i]
  woven[2 * i + 1] = -x[i]
  var flat: Tensor<f32, [N * D]>
  flat[h * D + d] = m[h, d]
  var lower: Tensor<f32, [N, N]>
  lower[i, j in 0..i + 1] = x[i] * x[j]
  var strided: Tensor<f32, [2 * N]>
  strided[0:2 * N:2] = x[::-1]
  strided[1::2] = 5
  var paired = x
  paired[2 * (i / 2)] = paired[i]
  var turned = x
  turned[N - 1 - i] = turned[i]
  var full: Tensor<f32, [N + 4]>
  full[i + k] += x[i] * v[k]
  # The right side is read before any write.
  var scaled = x
  scaled[at[t]] *= scaled[max(at[t], 1)]
  var mixed: Tensor<f32, [N, N]>
  mixed[at[t], n] += sum(d) rows[t, d] * m[n, d]
  return (last, totals, diagonal, woven, flat, lower, strided, paired, turned, full, scaled, mixed)
}
