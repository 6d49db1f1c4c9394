# Independence that rests on data is taken on trust.
# targets: ref cpu c
# sizes: N=5
# input: order = [3, 0, 4, 1, 2]
# input: starts = [0, 2, 2, 5]
# expect: result0 = x[np.argsort(order)]
# expect: result1 = 2
# expect: result2 = [0, 0, 2, 2, 2]
# expect: result3 = np.maximum(x, 0)
fn undecided(x: Tensor<f32, [N]>, order: Tensor<i32, [N]>, starts: Tensor<i32, [4]>) {
  var y: Tensor<f32, [N]>
  var found = -1
  parallel for i in 0..N {
    const target = order[i]
    y[target] = x[i]
    if target == 4 { found = i }
  }
  var group: Tensor<i64, [N]>
  parallel for g in 0..3 {
    for j in starts[g]..starts[g + 1] { group[j] = g }
  }
  var kept: Tensor<f32, [N]>
  parallel for i in 0..N {
    if x[i] < 0 { continue }
    kept[i] = x[i]
  }
  return (y, found, group, kept)
}
