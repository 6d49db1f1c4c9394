# Both sides of the concatenation are read for every element, through a conversion that the loop
# has kept from being fused.
# targets: tensix
# sizes: TURNS=0
# input: x = rng.integers(-7, 8, (25, 8)) / 2
# input: keep = np.arange(25) - 9.5
# expect: result0 = np.concatenate([x[15:], x]).sum(axis=0); result1 = np.sum(result0)
# expect: result2 = 2 * result0; other = other
fn total(x: Tensor<bfp4, [25, 8]>, keep: Tensor<f32, [25]>, other: ref Tensor<f32, [25, 8]>,
         steps: Tensor<f32, [TURNS]>) -> (Tensor<f16, [8]>, f32, Tensor<f32, [8]>) {
  var wide: Tensor<f32, [25, 8]> = x
  for turn in 0..TURNS { const old = other; other = wide; wide = old }
  const sums = sum(concat(wide[sum(keep > 0):], wide), axis=0)
  return (sums, sum(sums), 2 * sums)
}
