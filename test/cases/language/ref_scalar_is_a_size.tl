# A scalar passed by ref may size a later parameter.
# targets: ref cpu c
# input: count, v = 3, [1, 2, 3]
# expect: count, v = 4, [3, 6, 9]
fn grow(count: ref i32, v: ref Tensor<f32, [count]>) {
  v *= count
  count += 1
}
