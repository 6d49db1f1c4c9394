# sizes: M=3 N=19 K=2 | M=1 N=1 K=0 | M=0 N=4 K=5
# targets: ref cpu c
# input: p = 2
# expect: result0 = np.concatenate([a, b], 1)
# expect: result1 = np.concatenate([b.T, a.T * 2])
# expect: result2 = np.pad(a, ((0, 0), (2, 1)), constant_values=-1)
# expect: result3 = np.pad(b, (1, 2))
# expect: result4 = np.concatenate([np.arange(K), [7, 8]])
# expect: result5 = np.stack([a, -a, a * a])
# expect: result6 = np.array([[1, 2, 3], [0, 1, 2]])
# expect: result7 = np.concatenate([a, b], 1).sum(1)
# expect: result8 = np.pad(np.arange(N) > 1, (0, 1))
fn join(a: Tensor<f32, [M, N]>, b: Tensor<f32, [M, K]>, p: i32) {
  var totals: Tensor<f32, [M]>
  totals[m] = sum(concat(a[m], b[m]))
  return (concat(a, b, axis=-1), concat(transpose(b), transpose(a) * 2),
          pad(a, p, 1, axis=1, value=-1), pad(b, 1, p), concat(iota(K), [7, 8]), [a, -a, a * a],
          [[1, 2, 3], iota(3)], totals, pad(iota(N) > 1, 0, 1))
}
