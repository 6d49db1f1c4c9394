# Metalium 0.81's own remainder gives the divisor for some negative multiples, as for -45 % 15.
# input: a = [-45, -91, -90, 45, 7, -7, 7, -7, 0]; b = [15, 13, 30, -15, 2, 2, -2, -2, -3]
# expect: result = [0, 0, 0, 0, 1, 1, -1, -1, 0]
# after select: has "abs_tile"
# targets: ref tensix
fn f(a: Tensor<f32, [9]>, b: Tensor<f32, [9]>) { return a % b }
