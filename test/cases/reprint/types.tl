# The source printer leaves out a cast only where promotion or storing does the same.
# targets: ref cpu c
# sizes: N=5
# input: n = np.array([0, 1, 2, 200, 255]); q = 4000000000; h = np.array([1.5, -2.25, 0, 300, 0.1])
# expect: result0 = (n + q) % 2**32; result1 = -((n + 128) % 256 - 128); result2 = n * n % 256
# expect: result3 = n // 2 * 1.5; result4 = np.trunc(h); result5 = h + 0.1; result6 = 1 / (-0.0 * h)
# expect: result7 = (q - 2**32) - q; result8 = (n > 3) * 1 + (n < 2); result9 = np.array([3e9, 1, 0])
# expect: result10 = np.array([0.1, 0.2]).astype(np.float32).astype(np.float64) * 2**40 % 2**20
fn types(n: Tensor<u8, [N]>, h: Tensor<f16, [N]>, q: u32) {
  const tenths: Tensor<f32, [2]> = [0.1, 0.2]
  return (n + q, -(n as i8), (n * n) as u8, n / 2 * 1.5, h as i32 as f32, h as f64 + 0.1,
          1 / (-0.0 * h), q as i32 - q as i64, (n > 3) + (n < 2), [3000000000, 1, 0],
          tenths as f64 * 2 ** 40 % 2 ** 20)
}
