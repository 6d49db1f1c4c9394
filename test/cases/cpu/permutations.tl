# Squares that overlap at the edges, axes that stay together, and operands that run both ways.
# sizes: B=2 C=19 H=5 W=7 | B=1 C=140 H=17 W=18
# input: y = rng.normal(size=(B, H, W, C))
# expect: result0 = x.transpose(0, 2, 3, 1)
# expect: result1 = y.transpose(0, 3, 1, 2) * 2
# expect: result2 = x.transpose(3, 2, 1, 0)
# expect: y = y + np.exp(x.transpose(0, 2, 3, 1)) * narrow.transpose(0, 2, 3, 1)
# targets: cpu
fn permutations(x: Tensor<f32, [B, C, H, W]>, narrow: Tensor<bf16, [B, C, H, W]>,
                y: ref Tensor<f32, [B, H, W, C]>) {
  const first = permute(y, [0, 3, 1, 2]) * 2
  y += exp(permute(x, [0, 2, 3, 1])) * permute(narrow, [0, 2, 3, 1])
  return (permute(x, [0, 2, 3, 1]), first, permute(x, [3, 2, 1, 0]))
}
