# targets: ref cpu c
# input: x, n = [-np.inf, -200, -1.5, 0, 2.5, 200, np.inf, np.nan], [-4, 0, 9]
# expect: result0 = np.sign(x)
# expect: result1 = np.isnan(x) + 2 * np.isinf(x)
# expect: result2 = np.logaddexp(0, x)
# expect: result3 = np.where(x > 0, x, 0.01 * x)
# expect: result4 = np.where(x > 0, x, 2 * np.expm1(x))
# expect: v = x[2:5]; result5 = v / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (v + 0.044715 * v**3)))
# expect: result6 = [-1 - 1, 0, 5 + 1]
# expect: result7 = np.round(v) + 1 / np.sqrt(n + 5)
fn edges(x: Tensor<f32, [8]>, n: Tensor<i32, [3]>) {
  const whole: Tensor<i32, [3]> = clamp(n, -1, 5) + sign(n)
  return (sign(x), isnan(x) + 2 * isinf(x), softplus(x), leaky_relu(x), elu(x, alpha=2),
          gelu_tanh(x[2:5]), whole, round(x[2:5]) + rsqrt(n + 5))
}
