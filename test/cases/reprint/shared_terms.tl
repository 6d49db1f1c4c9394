# As a tree, each result would have 3^24 terms.
# targets: ref cpu c
# sizes: N=5
# input: at = np.array([4, 0, 2, 2, 1])
# expect: def f(a, n=24): return f(0.5 * a + np.sin(a) * 0.25 - a * 0.125, n - 1) if n else a
# expect: result0 = f(x[at.astype(int)]); result1 = f(x)
fn step(x) { return 0.5 * x + sin(x) * 0.25 - x * 0.125 }
fn four(x) { return step(step(step(step(x)))) }
fn many(x) { return four(four(four(four(four(four(x)))))) }

fn shared(x: Tensor<f32, [N]>, at: Tensor<i32, [N]>) {
  var y: Tensor<f32, [N]>
  y[i] = many(x[at[i]])
  return (y, many(x))
}
