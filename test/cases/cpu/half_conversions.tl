# Every f16 both ways, and the values halfway between neighbours, which round to even.
# input: h = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float64)
# input: x = (h + np.roll(h, 1)) / 2
# expect: result0 = h; result1 = x.astype(np.float16); result2 = rounded(x, "bf16")
# tolerance: 0
# targets: ref cpu c
fn convert(h: Tensor<f16, [N]>, x: Tensor<f32, [N]>)
    -> (Tensor<f32, [N]>, Tensor<f16, [N]>, Tensor<bf16, [N]>) {
  return (h as f32, x as f16, x as bf16)
}
