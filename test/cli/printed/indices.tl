fn indices(table: Tensor<f16, [V, D]>, token: Tensor<i32, [T]>, taps: Tensor<f32, [4]>)
    -> (Tensor<f32, [T, D]>, Tensor<i32, [V]>) {
  var e: Tensor<f32, [T, D]>
  e[t, d] = table[token[t], d]
  var y: Tensor<f32, [T, D]>
  y[t in 0..T, d in 0..D] = sum(k in 0..4) if t >= k { taps[k] * e[t - k, d] } else { 0.0 }
  var count: Tensor<i32, [V]>
  # indices.tl:9
  for t in 0..T {
    count[token[t]] += 1
  }
  return (y, count)
}
