# Conditions on indices, with reads that are in range only under them.
# sizes: M=7 N=45 P=19 | M=1 N=1 P=1 | M=3 N=70 P=0
# expect: result0 = np.concatenate([x, y], 1) * 2
# expect: result1 = np.concatenate([x @ w, x], 0)
# expect: result2 = np.pad(x, ((1, 1), (2, 3)))
# expect: wide = np.pad(x, ((0, 0), (2, 2)))
# expect: result3 = sum(taps[k] * wide[:, k:k + N] for k in range(5))
# expect: result4 = x[:, np.clip(np.arange(N) - 3, 0, N - 1)]
# expect: result5 = np.concatenate([y.T, x.T], 0) @ x
# expect: result6 = np.array([[x[i, j - i] if j >= i else -1 for j in range(N)] for i in range(M)])
# targets: ref cpu c
# dumps
fn cuts(x: Tensor<f32, [M, N]>, y: Tensor<f32, [M, P]>, w: Tensor<f32, [N, N]>,
        taps: Tensor<f32, [5]>) {
  var padded: Tensor<f32, [M + 2, N + 5]>
  padded[i, j] = if i >= 1 && i <= M && j >= 2 && j < N + 2 { x[i - 1, j - 2] } else { 0 }
  var blurred: Tensor<f32, [M, N]>
  blurred[i, j] = sum(k) if j + k >= 2 && j + k < N + 2 { taps[k] * x[i, j + k - 2] } else { 0 }
  var held: Tensor<f32, [M, N]>
  held[i, j] = x[i, min(max(j - 3, 0), N - 1)]
  var skewed: Tensor<f32, [M, N]>
  skewed[i, j] = if j >= i { x[i, j - i] } else { -1 }
  return (concat(x, y, axis=1) * 2, concat(x @ w, x, axis=0), padded, blurred, held,
    concat(transpose(y), transpose(x), axis=0) @ x, skewed)
}
