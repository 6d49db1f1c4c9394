# A large mean costs an f32 few digits, even beside narrow weights.
# targets: tensix
# input: x = 100 + rng.normal(size=(4, 70))
# expect: result = rmsnorm(x - x.mean(axis=1, keepdims=True), g) + g
# tolerance: 0.015
# flags tensix: --metalium 0.59
fn normalise(x: Tensor<f32, [4, 70]>, g: Tensor<bf16, [70]>) { return layernorm(x, g, g) }
