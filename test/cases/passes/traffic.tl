# Only the large result is stored past the caches, and only its loop fetches ahead.
# flags: --triple x86_64-linux-gnu --cpu x86-64-v3
# after vectorize: has (bypass %large
# after vectorize: lacks (bypass %small
# after vectorize: has (prefetch %x
# after vectorize: lacks (prefetch %y
# targets: cpu
fn both(x: Tensor<f32, [8192, 1024]>, y: Tensor<f32, [16, 1000]>) {
  const large = softmax(x)
  const small = y + 1
  return (large, small)
}
