# A list that gets a name, or goes through an untyped function, is no longer a literal.
# targets: ref cpu c
# input: one = 1
# expect: result0, result1, result2 = [2**32], [0, 3], [np.float32(0.1)] * 3
# expect: result3 = np.arange(6).reshape(2, 3).T
const LARGE = [65536]
fn same(x) { return x }
fn tenth() { return [0.1] }
fn named(one: i32) -> (Tensor<i64, [1]>, Tensor<f32, [2]>, Tensor<f64, [3]>, Tensor<i64, [3, 2]>) {
  const whole = [1 / 2, 3]
  const single = [0.1]
  const shape = [2, -1]
  const order = [1, 0]
  return (LARGE * one * LARGE, whole * 1.0, concat(concat(single, same([0.1])) as f64, tenth()),
          permute(reshape(iota(6), shape), order))
}
