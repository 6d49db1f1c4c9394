# targets: ref cpu c
# sizes: N=4099
# input: x = np.zeros(N)
# expect: z = np.uint64(1234567) + np.arange(1, N + 1, dtype=np.uint64) * np.uint64(0x9e3779b97f4a7c15)
# expect: z = (z ^ z >> np.uint64(30)) * np.uint64(0xbf58476d1ce4e5b9)
# expect: z = (z ^ z >> np.uint64(27)) * np.uint64(0x94d049bb133111eb); z ^= z >> np.uint64(31)
# expect: result0 = (z >> np.uint64(40)).astype(np.int32); result1 = z % np.uint64(1000)
# expect: result2 = True; result3 = True
fn draw(x: Tensor<f32, [N]>) -> (Tensor<i32, [N]>, Tensor<i32, [N]>, bool, bool) {
  const counters = iota(N)
  const normal = random_normal(7, counters)
  const start = clock()
  return ((random_uniform(1234567, counters) * 16777216) as i32,
          (random_bits(1234567, counters) % 1000) as i32,
          abs(mean(normal)) < 0.05 && abs(mean(normal * normal) - 1) < 0.07,
          clock() >= start)
}
