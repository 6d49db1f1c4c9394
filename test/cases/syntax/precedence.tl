# targets: ref cpu c
# sizes: N=6
# dumps
# input: n = [-9, -1, 0, 2, 7, 100]
# expect: result0 = -(x**2) + 2 ** (3**2) * x
# expect: result1 = (((n + 1) << 2) & 29) | (n ^ 5)
# expect: result2 = ((n & 1) == 1) | ((n > 0) & ~(n > 5))
# expect: result3 = -n / 2 + (n % 4 * 3)
fn rank(x: Tensor<f32, [N]>, n: Tensor<i32, [N]>)
    -> (Tensor<f32, [N]>, Tensor<i32, [N]>, Tensor<bool, [N]>, Tensor<f32, [N]>) {
  return (-x ** 2 + 2 ** 3 ** 2 * x,
          n + 1 << 2 & 29 | n ^ 5,
          n & 1 == 1 || n > 0 && !(n > 5),
          -n as f32 / 2 + n % 4 * 3)
}
