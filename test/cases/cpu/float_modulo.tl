# input: a = np.array([7.5, -7.5, 7.5, -7.5, 1e20, 4, 0.1]); b = np.array([2, 2, -2, -2, 3, -2, 1])
# expect: result = a % b
# targets: ref cpu c
fn modulo(a: Tensor<f32, [N]>, b: Tensor<f32, [N]>) -> Tensor<f32, [N]> { return a % b }
