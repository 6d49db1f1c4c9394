# Together these steps would be more code than a core holds, so they are several launches.
# targets: tensix
# input: w = rng.normal(size=(20, 60)) / 5
# tolerance: 4
# stats tensix: launches > 1
# expect: step = lambda h: (lambda g: sigmoid(g[:, :20]) * np.tanh(g[:, 20:40]) + g[:, 40:] * h)(h @ w)
# expect: result = step(step(step(step(step(x)))))
fn step(h, w) {
  const g = h @ w
  return sigmoid(g[:, :20]) * tanh(g[:, 20:40]) + g[:, 40:] * h
}

fn steps(x: Tensor<f32, [4, 20]>, w: Tensor<f32, [20, 60]>) -> Tensor<f32, [4, 20]> {
  return step(step(step(step(step(x, w), w), w), w), w)
}
