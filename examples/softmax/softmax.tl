# Turns each row of scores into probabilities. The library has softmax(x); this is what it does.
# tlc runs all the steps on a few rows at a time, so `weight` is never stored whole.
fn softmax(scores: Tensor<f32, [M, N]>, temperature: f32 = 1) -> Tensor<f32, [M, N]> {
  const x = scores / temperature
  const weight = exp(x - max(x, axis=1, keepdims=true))  # at most 1, so it cannot overflow
  return weight / sum(weight, axis=1, keepdims=true)
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: M=5 N=37
# input: scores = 50 * rng.normal(size=(M, N)); temperature = 4
# expect: result = softmax(scores / temperature)
