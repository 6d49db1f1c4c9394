# Every 8-bit float both ways, each tie between neighbours, and the f32 values beside the ties.
# input: from tensors import FLOAT8
# input: a = FLOAT8["f8e4m3"]; b = FLOAT8["f8e5m2"]; bits = np.arange(256)
# input: ties = np.float32([*(a + np.roll(a, 1)) / 2, *(b + np.roll(b, 1)) / 2, 464, 61440, 3e38])
# input: x = np.concatenate([a, b, ties, np.nextafter(ties, 0), np.nextafter(ties, ties * 1.01)])
# expect: from tensors import Tensor
# expect: result0 = np.stack([a, b, a, b]); result1 = np.stack([np.signbit(a), np.signbit(b)]) & ~np.isnan([a, b])
# expect: result2 = np.stack([Tensor.of(x, "f8e4m3").stored, Tensor.of(x, "f8e5m2").stored])
# expect: result3 = x; result4 = x
# expect: result5 = [448, 448, np.nan, np.nan, 2.0**-9, 0, 57344, np.inf, 2.0**-16, 0]
# tolerance: 0
# targets: ref cpu c
fn convert(a: Tensor<f8e4m3, [256]>, b: Tensor<f8e5m2, [256]>, bits: Tensor<u8, [256]>, x: Tensor<f32, [N]>)
    -> (Tensor<f32, [4, 256]>, Tensor<bool, [2, 256]>, Tensor<u8, [2, N]>, Tensor<f8e4m3, [N]>,
        Tensor<f8e5m2, [N]>, Tensor<f32, [10]>) {
  var wide: Tensor<f32, [4, 256]>
  wide[0] = a
  wide[1] = b
  wide[2] = bitcast(bits, f8e4m3)
  wide[3] = bitcast(bits, f8e5m2)
  var narrow: Tensor<u8, [2, N]>
  narrow[0] = bitcast(x as f8e4m3, u8)
  narrow[1] = bitcast(x as f8e5m2, u8)
  var known: Tensor<f32, [10]>
  known[0:6] = [448.0, 464.0, 465.0, inf, 0.001, 0.0009765625] as f32 as f8e4m3
  known[6:10] = [61439.0, 61440.0, 8e-6, 7.62939453125e-6] as f32 as f8e5m2
  return (wide, 1 / wide[0:2] < 0 || wide[0:2] < 0, narrow, x, x, known)
}
