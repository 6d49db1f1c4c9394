# targets: ref cpu c
# sizes: L=3 T=4
# input: layer = 1
# expect: moved = cache.copy(); moved[1, 2] = 9; moved[[0, 2]] = moved[[2, 0]]
# expect: cache = moved
# expect: result0 = [v[1], v[0], v[3], v[2] + 1]
# expect: result1 = [2, 1]
fn swap(a: ref f32, b: ref f32) {
  const old = a
  a = b
  b = old
}

fn swap_rows(a: ref Tensor<f32, [N]>, b: ref Tensor<f32, [N]>) {
  for i in 0..N { swap(a[i], b[i]) }
}

fn store(row: ref Tensor<f32, [T]>, position: i32) { row[position] = 9 }
fn increment(x: ref f32) { x += 1 }

fn places(cache: ref Tensor<f32, [L, T]>, v: Tensor<f32, [4]>, layer: i32) {
  store(cache[layer], 2)
  swap_rows(cache[layer - 1], cache[2])
  var w = v
  swap_rows(w[0::2], w[1::2])
  increment(w[3])
  var a = 1.0
  var b = 2.0
  swap(a, b)
  return (w, [a, b])
}
