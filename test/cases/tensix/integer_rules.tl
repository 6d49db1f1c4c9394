# Where integers in tiles differ from the floats that hold them.
# targets: tensix
# input: x = [1, -1, 1, 1]
# expect: result0 = [0, 255, 0, 0]
# expect: result1 = [3, 0, 3]
# expect: result2 = [-1, np.inf]
# expect: result3 = [3 * 255 + 131]
fn rules(x: Tensor<f32, [4]>)
    -> (Tensor<u8, [4]>, Tensor<i32, [3]>, Tensor<f32, [2]>, Tensor<i64, [1]>) with fidelity=lofi {
  const wrapped = ((x > 0) as i32 - 1) as u8
  const remainder = 7 % ((x[0:3] > 0) as i32 * 4)
  const inverse = 1 / (((x[0:2] > 0) as i32 * -1) as f32)
  return (wrapped, remainder, inverse, full([1], sum(where(x > 0, 255, 131))))
}
