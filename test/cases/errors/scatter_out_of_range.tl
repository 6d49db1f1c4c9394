# targets: ref cpu c
# input: bin = [0, 7, 1]
fn f(bin: Tensor<i32, [3]>) -> Tensor<i32, [2]> {
  var count: Tensor<i32, [2]>
  count[bin[i]] += 1  # error: 7
  return count
}
