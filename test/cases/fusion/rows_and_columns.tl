# A softmax on either axis is one loop, in place; the two cannot share theirs.
# targets: ref cpu c
# sizes: R=300 C=260 | R=1 C=1 | R=3 C=2100 | R=0 C=3
# expect: x = softmax(softmax(x).T).T if R else x
# explains: group-rows
# after group: 2 times (parallel
# dumps
fn normalise(x: ref Tensor<f32, [R, C]>) {
  x = softmax(x)
  const weight = exp(x - max(x, axis=0))
  x = weight / sum(weight, axis=0)
}
