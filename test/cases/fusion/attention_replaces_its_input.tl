# Every row needs all of the old x, so the result is built apart; it streams all the same.
# targets: ref cpu c
# sizes: S=150 D=6
# expect: x = softmax(x @ x.T) @ x
# explains: stream-maximum
fn attend(x: ref Tensor<f32, [S, D]>) { x = softmax(x @ transpose(x)) @ x }
