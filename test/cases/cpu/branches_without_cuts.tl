# Without the optional passes, a side that is not taken reads nothing out of range: not in an empty
# tensor, nor in a reduction of a length that only the other side may use.
# sizes: M=5 P=3 N=21 | M=2 P=0 N=40 | M=0 P=2 N=9
# input: lengths = np.resize([N, 2**62, 0, -4], M)
# expect: result0 = np.concatenate([x, y]) @ w
# expect: result1 = np.pad(y, ((1, 2), (0, 0)))
# expect: result2 = np.array([x[i, :max(n, 0)].sum() if n <= N else -1 for i, n in enumerate(lengths)])
# flags cpu: --skip partition --skip pack --skip peel
# targets: ref cpu c
# dumps
fn sides(x: Tensor<f32, [M, N]>, y: Tensor<f32, [P, N]>, w: Tensor<f32, [N, N]>,
         lengths: Tensor<i64, [M]>) {
  var totals: Tensor<f32, [M]>
  totals[i] = if lengths[i] <= N { sum(k in 0..lengths[i]) x[i, k] } else { -1 }
  return (concat(x, y) @ w, pad(y, 1, 2, axis=0), totals)
}
