# Each row of the last, short tile is picked out by a product, which meets the padding.
# expect: result0 = x * 0.75; result1 = x[..., None] * [1.5, -2, 0.25]
# flags tensix: --cores 3x2
# targets: ref tensix
fn f(x: Tensor<f32, [3, 67, 5]>) { return (x - x * 0.25, x[:, :, :, new] * [1.5, -2.0, 0.25]) }
