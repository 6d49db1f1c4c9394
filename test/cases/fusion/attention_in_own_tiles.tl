# A user's loop over heads and rows streams too; here for one query, whose maximum is a scalar.
# targets: ref cpu c
# sizes: H=3 T=300 D=7
# input: length = 290
# expect: result = (softmax(q[:, None] @ transpose(k[:, :290])) @ v[:, :290])[:, 0]
# explains: stream-maximum
fn attention(q: Tensor<f32, [H, D]>, k: Tensor<f32, [H, T, D]>, v: Tensor<f32, [H, T, D]>,
             length: i64) -> Tensor<f32, [H, D]> {
  var y: Tensor<f32, [H, D]>
  parallel for h in 0..H {
    const score = k[h, 0:length] @ q[h]
    const weight = exp(score - max(score))
    y[h] = weight @ v[h, 0:length] / sum(weight)
  }
  return y
}
