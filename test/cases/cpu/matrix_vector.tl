# Along the depth and across it; neither packs the matrix.
# sizes: R=70 C=45 | R=3 C=1 | R=1 C=16
# expect: result0 = w @ silu(x); result1 = v @ w; result2 = x @ x
# after pack: lacks %panels
# targets: ref cpu c
# dumps
fn forms(w: Tensor<f16, [R, C]>, x: Tensor<f32, [C]>, v: Tensor<f32, [R]>)
    -> (Tensor<f32, [R]>, Tensor<f32, [C]>, f32) {
  return (w @ silu(x), v @ w, x @ x)
}
