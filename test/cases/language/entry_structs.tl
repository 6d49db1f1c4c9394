# A struct result is one result for each field, and a scalar ref is written back.
# targets: ref cpu c
# sizes: N=3
# input: calls = 4
# expect: result0 = x * 2
# expect: result1 = 5
# expect: calls = 5
struct Scaled {
  values: Tensor<f32, [L]>
  call: i32
}

type Answer = Scaled

fn scale(x: Tensor<f32, [N]>, calls: ref i32) -> Answer {
  calls += 1
  return Answer(values=x * 2, call=calls)
}
