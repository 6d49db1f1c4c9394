# Narrow floats round when they are stored, and nowhere else.
# targets: ref cpu c
# sizes: N=50
# expect: result0 = h * 0.1 + b
# expect: result1 = rounded(h * 3, "f16")
# expect: result2 = rounded(h * 3, "bf16")
fn coarse(v: Tensor<bf16, [N]>) { return v }

fn formats(h: Tensor<f16, [N]>, b: Tensor<bf16, [N]>)
    -> (Tensor<f32, [N]>, Tensor<f32, [N]>, Tensor<f32, [N]>) {
  var kept = h
  kept *= 3
  return (h * 0.1 + b, kept, coarse(h * 3))
}
