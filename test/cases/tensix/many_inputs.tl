# More inputs than a core has circular buffers.
# targets: ref tensix
# sizes: N=100
# expect: result = sum(globals()[f"x{i}"] * (i + 1) for i in range(40))
# stats tensix: launches == 1
fn total(
    x0: Tensor<f32, [N]>, x1: Tensor<bf16, [N]>, x2: Tensor<f16, [N]>, x3: Tensor<f32, [N]>,
    x4: Tensor<bf16, [N]>, x5: Tensor<f16, [N]>, x6: Tensor<f32, [N]>, x7: Tensor<bf16, [N]>,
    x8: Tensor<f16, [N]>, x9: Tensor<f32, [N]>, x10: Tensor<bf16, [N]>, x11: Tensor<f16, [N]>,
    x12: Tensor<f32, [N]>, x13: Tensor<bf16, [N]>, x14: Tensor<f16, [N]>, x15: Tensor<f32, [N]>,
    x16: Tensor<bf16, [N]>, x17: Tensor<f16, [N]>, x18: Tensor<f32, [N]>, x19: Tensor<bf16, [N]>,
    x20: Tensor<f16, [N]>, x21: Tensor<f32, [N]>, x22: Tensor<bf16, [N]>, x23: Tensor<f16, [N]>,
    x24: Tensor<f32, [N]>, x25: Tensor<bf16, [N]>, x26: Tensor<f16, [N]>, x27: Tensor<f32, [N]>,
    x28: Tensor<bf16, [N]>, x29: Tensor<f16, [N]>, x30: Tensor<f32, [N]>, x31: Tensor<bf16, [N]>,
    x32: Tensor<f16, [N]>, x33: Tensor<f32, [N]>, x34: Tensor<bf16, [N]>, x35: Tensor<f16, [N]>,
    x36: Tensor<f32, [N]>, x37: Tensor<bf16, [N]>, x38: Tensor<f16, [N]>, x39: Tensor<f32, [N]>,
) -> Tensor<f32, [N]> {
  return x0 * 1 + x1 * 2 + x2 * 3 + x3 * 4 + x4 * 5 + x5 * 6 + x6 * 7 + x7 * 8 +
    x8 * 9 + x9 * 10 + x10 * 11 + x11 * 12 + x12 * 13 + x13 * 14 + x14 * 15 + x15 * 16 +
    x16 * 17 + x17 * 18 + x18 * 19 + x19 * 20 + x20 * 21 + x21 * 22 + x22 * 23 + x23 * 24 +
    x24 * 25 + x25 * 26 + x26 * 27 + x27 * 28 + x28 * 29 + x29 * 30 + x30 * 31 + x31 * 32 +
    x32 * 33 + x33 * 34 + x34 * 35 + x35 * 36 + x36 * 37 + x37 * 38 + x38 * 39 + x39 * 40
}
