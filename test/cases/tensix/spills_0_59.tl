# Twelve values are live at once, which is more than DST holds.
# targets: tensix
# flags tensix: --metalium 0.59
# sizes: M=33 N=70
# expect: t = [np.sin(x * i + y) for i in range(1, 13)]
# expect: total = sum(t); result = sum(np.maximum(part, total / 4) * (i + 1) for i, part in enumerate(t))
# tolerance: 0.01
# after allocate: has (dst 8)
# after allocate: has %spill
# stats tensix: launches == 1
fn mix(x, y) {
  const t1 = sin(x * 1 + y)
  const t2 = sin(x * 2 + y)
  const t3 = sin(x * 3 + y)
  const t4 = sin(x * 4 + y)
  const t5 = sin(x * 5 + y)
  const t6 = sin(x * 6 + y)
  const t7 = sin(x * 7 + y)
  const t8 = sin(x * 8 + y)
  const t9 = sin(x * 9 + y)
  const t10 = sin(x * 10 + y)
  const t11 = sin(x * 11 + y)
  const t12 = sin(x * 12 + y)
  const least = (t1 + t2 + t3 + t4 + t5 + t6 + t7 + t8 + t9 + t10 + t11 + t12) / 4
  return max(t1, least) * 1 + max(t2, least) * 2 + max(t3, least) * 3 + max(t4, least) * 4 +
    max(t5, least) * 5 + max(t6, least) * 6 + max(t7, least) * 7 + max(t8, least) * 8 +
    max(t9, least) * 9 + max(t10, least) * 10 + max(t11, least) * 11 + max(t12, least) * 12
}

fn crowd(x: Tensor<f32, [M, N]>, y: Tensor<f32, [M, N]>) -> Tensor<f32, [M, N]> {
  var z: Tensor<f32, [M, N]>
  z[m, n] = mix(x[m, n], y[m, n])
  return z
}
