# The sum runs along an outer axis, one step at a time, to an end that is data. The steps past that
# end must read nothing past the tensor's.
# targets: tensix
# flags: --cores 1x3
# input: keep = np.array([1.0, -1.0])
# expect: e = np.exp(x[1:]); y = (e / e.sum(axis=2, keepdims=True) * x[1:]).sum(axis=0) + 1
# expect: y = np.where(y > 0, y, 0.002 * y); result0 = x; result1 = np.where(y > 0, y, np.expm1(y))
fn rest(x: Tensor<f32, [2, 25, 2]>, keep: Tensor<f32, [2]>)
    -> (Tensor<bf16, [2, 25, 2]>, Tensor<f32, [25, 2]>) {
  const part = x[sum(keep > 0):]
  const total = sum(softmax(part) * part, axis=0) + len(part)
  return (x, elu(leaky_relu(leaky_relu(total), 0.2)))
}
