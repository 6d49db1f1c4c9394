# A kernel's ref parameter may be a scalar or a struct.
# targets: ref
# input: x = [4, 9, 2]
# expect: result0 = 15; result1 = [2, 9]; result2 = 3
struct Extremes { bounds: Tensor<i32, [2]>, count: i32 }

kernel scan(x: Tensor<i32, [N]>, total: ref i32, found: ref Extremes) with cores=[1, 1] {
  reader {
    found.bounds[0] = x[0]
    for i in 0..N {
      total += x[i]
      found.count += 1
      if x[i] < found.bounds[0] { found.bounds[0] = x[i] }
      if x[i] > found.bounds[1] { found.bounds[1] = x[i] }
    }
  }
}

fn summary(x: Tensor<i32, [3]>) -> (i32, Tensor<i32, [2]>, i32) {
  var total: i32
  var found = Extremes(bounds=[0, 0], count=0)
  scan(x, total, found)
  return (total, found.bounds, found.count)
}
