# The position picks the row to update and bounds the keys, with no recompile.
# targets: ref tensix
# sizes: T=200 D=40
# input: position = 70
# expect: keys[position] = fresh
# expect: result = softmax(keys[:position + 1] @ q / 6) @ values[:position + 1]
fn attend(q: Tensor<bf16, [D]>, fresh: Tensor<bf16, [D]>, keys: ref Tensor<bf16, [T, D]>,
          values: Tensor<bf16, [T, D]>, position: i64) -> Tensor<f32, [D]> {
  keys[position] = fresh
  return softmax(keys[0:position + 1] @ q / 6) @ values[0:position + 1]
}
