# targets: ref cpu c
# sizes: M=3 N=5
# expect: result = grid
# expect: grid = grid + grid[0] * np.array([[0], [1], [1]]); grid[:, 1:3] *= 2
fn add_to(target: ref Tensor<f32, [N]>, extra: Tensor<f32, [N]>) { target[i] += extra[i] }
fn double(part: ref Tensor<f32, [A, B]>) { part *= 2 }

fn edit(grid: ref Tensor<f32, [M, N]>) -> Tensor<f32, [M, N]> {
  const before = grid
  for m in 1..M { add_to(grid[m], grid[0]) }
  double(grid[:, 1:3])
  return before
}
