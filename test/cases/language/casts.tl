# targets: ref cpu c
# input: x = [-2.5, 0, 0.25, 300, np.nan]
# expect: result0 = [0, 0, 0, 255, 0]
# expect: result1 = [True, False, True, True, True]
# expect: result2 = x[:4].astype("f4").view("u4")
# expect: result3 = 1.0
fn casts(x: Tensor<f32, [5]>) {
  return (x as u8, x as bool, bitcast(x[:4], u32), bitcast(0x3f800000, f32))
}
