# targets: ref cpu c
# sizes: M=3 N=4
# expect: result0 = (x * 2 + 1) + (x * 3 + 5) + (x * 2 + 7)
# expect: result1 = x.max() - x.min()
# expect: result2 = -x
# expect: result3 = softmax(x)[:, 0] + (x[:, 1] * 2 + 1)
type Grid = Tensor<f32, [Rows, Columns]>

fn affine(v, scale: f32 = 2, shift: f32 = 1) { return v * scale + shift }
fn extremes(v: Grid) -> (f32, f32) { return (min(v), max(v)) }
# A file's function replaces the library's.
fn relu(v) { return -v }

fn calls(x: Tensor<f32, [M, N]>) {
  const (low, high) = extremes(x)
  var first: Tensor<f32, [M]>
  first[m] = softmax(x)[m, 0] + affine(x[m, 1])
  return (affine(x) + affine(x, 3, 5) + affine(shift=7, v=x), high - low, relu(x), first)
}
