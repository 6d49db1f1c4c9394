# Each vector is spread at two places. Its three pieces serve both, or the buffers would not fit.
# targets: tensix
# flags tensix: --metalium 0.59
# input: x = rng.uniform(1, 2, 33); y = rng.uniform(2, 3, 33); z = rng.uniform(1, 2, 33)
# expect: result = np.max(x % (np.abs(np.arctan2(y, z)) + 1))
# stats tensix: launches == 1
fn largest(x: Tensor<f32, [33]>, y: Tensor<f64, [33]>, z: Tensor<f32, [33]>) -> f32 {
  const narrow: Tensor<f32, [33]> = y
  return max(i) (x[i] % (abs(atan2(narrow[i], z[i])) + 1))
}
