# The maximum is found once, and not again for each tile that is compared with it.
# targets: tensix
# input: x, w = rng.integers(-3, 4, 64), rng.integers(-3, 4, (2000, 64))
# expect: result = np.argmax(w @ x)
# stats tensix: cycles < 500000
fn greedy(x: Tensor<bf16, [64]>, w: Tensor<bf16, [2000, 64]>) -> i64 { return argmax(w @ x) }
