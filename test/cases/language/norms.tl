# targets: ref cpu c
# sizes: M=3 N=20
# tolerance: 2
# expect: result0 = softmax(x)
# expect: result1 = np.log(softmax(x))
# expect: result2 = rmsnorm(x, w, 0.5)
# expect: result3 = rmsnorm(x - x.mean(-1, keepdims=True), w) + 1
fn norms(x: Tensor<f32, [M, N]>, w: Tensor<bf16, [N]>) {
  return (softmax(x), log_softmax(x), rmsnorm(x, w, eps=0.5), layernorm(x, w, 1))
}
