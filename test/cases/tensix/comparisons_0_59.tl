# All pairs of awkward values. Each comparison sets one bit of the result.
# targets: tensix
# flags tensix: --metalium 0.59
# input: a = np.array([-np.inf, -2, -0.0, 0, 1e-20, 1.5, 1.5000001, 3e38, np.inf, np.nan]); b = a
# expect: x = a[:, None]; bits = lambda *tests: sum(test * 2 ** i for i, test in enumerate(tests))
# expect: result = bits(x < b, x <= b, x > b, x >= b, x == b, x != b, x < 1.5, x <= 1.5, b > 1.5,
# expect:   b >= 1.5, x == 1.5, b != 1.5, x < 0, x <= 0, b > 0, b >= 0, x == 0, b != 0, np.isnan(x),
# expect:   np.isinf(b), (1.5 < x) ^ (1.5 >= b), ~(x < b) & (b < 2))
# tolerance: 0
fn compare(a: Tensor<f32, [10]>, b: Tensor<f32, [10]>) -> Tensor<f32, [10, 10]> {
  const x = a[:, new]
  return (x < b) + 2 * (x <= b) + 4 * (x > b) + 8 * (x >= b) + 16 * (x == b) +
    32 * (x != b) + 64 * (x < 1.5) + 128 * (x <= 1.5) + 256 * (b > 1.5) +
    512 * (b >= 1.5) + 1024 * (x == 1.5) + 2048 * (b != 1.5) + 4096 * (x < 0) +
    8192 * (x <= 0) + 16384 * (b > 0) + 32768 * (b >= 0) + 65536 * (x == 0) +
    131072 * (b != 0) + 262144 * isnan(x) + 524288 * isinf(b) +
    1048576 * ((1.5 < x) ^ (1.5 >= b)) + 2097152 * (!(x < b) && b < 2)
}
