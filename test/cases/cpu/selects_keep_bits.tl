# A select is no minimum or maximum: those differ for a signalling NaN, and between 0 and -0.
# input: x = np.tile(np.uint32([0x7FA00000, 0x80000000, 0, 0x40000000]).view(np.float32), 5)
# expect: bits = lambda *four: np.tile(np.float32(four).view(np.uint32), 5)
# expect: result0 = np.tile([0, 0, 0, 2], 5)
# expect: result1 = bits(0, 0, 0, 2); result2 = bits(0, 0, 0, 0); result3 = bits(1, -0.0, 0, 1)
# targets: ref cpu c
fn f(x: Tensor<f32, [N]>) {
  const above = where(x > 0, x, 0)
  const below = where(x < 0, x, 0)
  return (x as u8, bitcast(above, u32), bitcast(below, u32), bitcast(where(x < 1, x, 1), u32))
}
