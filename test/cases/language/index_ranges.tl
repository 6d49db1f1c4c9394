# targets: ref cpu c
# sizes: G=3 W=4 | G=2 W=1
# expect: result0 = x.reshape(G, W).max(1)
# expect: result1 = np.cumsum(x)
# expect: result2 = np.convolve(x, taps[::-1], "valid")
# expect: result3 = np.prod(x[:2]) + x.min()
# expect: result4 = x.reshape(G, W).sum(0)
fn ranges(x: Tensor<f32, [G * W]>, taps: Tensor<f32, [2]>, groups: Tensor<f32, [G, W]>) {
  var top: Tensor<f32, [G]>
  top[g] = max(w) x[g * W + w]
  var running: Tensor<f32, [G * W]>
  running[i] = sum(k in 0..i + 1) x[k]
  var filtered: Tensor<f32, [G * W - 1]>
  filtered[i] = sum(k) taps[k] * x[i + k]
  return (top, running, filtered, prod(i in 0..2) x[i] + min(i) x[i],
          sum(g in 0..G) x[g * W:g * W + W])
}
