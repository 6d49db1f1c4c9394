# Every form that only parses so far, in declarations that the entry point does not use.
# sizes: N=3
# dumps
# expect: result = -x
struct Pair {
  left: Tensor<f16, [L, _]>, right: Array<i32, [L]>
  name: string
}
extern fn seconds() -> f64 = host_seconds
extern fn reset(handle: i64)

kernel relay(x: Tensor<bfp8, [64, 32]>, y: ref Tensor<bf16, [64, 32]>) with cores=[2, 1] {
  buffer incoming, outgoing: Tensor<bf16, [32, 32]> with depth=3
  semaphore ready, done
  reader {
    with p = reserve(incoming) {
      if core.x == 0 { send(p, to=[1..cores.x, 0]) } else { receive(p, from=[0, 0]) }
    }
  }
  compute
  {
    with p = wait(incoming), q = reserve(outgoing) { q = p }
  }
  writer { signal(ready, to=[0, 0]); wait(done, 1) }
}

fn search(pair, limit = 10) {
  var (best, at) = (argmax(i) pair.left[0, i], Pair(left=pair.left, right=[1], name="a\tb\"\n"))
  while best < limit {
    if best == 3 { break } else if best == 4 { continue }
    pair.right[best:] *= 2
    return
  }
}

fn negate(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> { return -x }
