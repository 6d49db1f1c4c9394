# One formula, whose code a core cannot hold. Each step is read twice, and a cut must take both.
# targets: tensix
# flags tensix: --metalium 0.59
# input: x = rng.uniform(0.5, 1, (40, 40))
# expect: y = x
# expect: for _ in range(32): y = np.arctan2(y, np.abs(y) + 0.25)
# expect: result = y
# stats tensix: launches == 2
fn step(y) { return atan2(y, abs(y) + 0.25) }
fn four(y) { return step(step(step(step(y)))) }
fn chain(x: Tensor<f32, [40, 40]>) -> Tensor<f32, [40, 40]> {
  return four(four(four(four(four(four(four(four(x))))))))
}
