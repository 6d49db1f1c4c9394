# The side that is not taken is only parsed.
# sizes: N=5
# flags: -D T=f32 -D GAIN=2.5
# expect: result = x * 2.5
type T = bf16
const GAIN: f32 = BASE / 4
const BASE = 2

fn scaled(x, Element) {
  if Element == f32 { return x * GAIN }
  return no_such_function(x)
}

fn run(x: Tensor<T, [N]>) -> Tensor<T, [N]> { return scaled(x, T) }
