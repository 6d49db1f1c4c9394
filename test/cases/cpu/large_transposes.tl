# Results that outgrow the caches, with rows that start on cache lines and rows that do not.
# sizes: M=1600 N=1555 | M=1555 N=1600
# expect: result = x.T
# targets: cpu
fn turned(x: Tensor<f32, [M, N]>) -> Tensor<f32, [N, M]> { return transpose(x) }
