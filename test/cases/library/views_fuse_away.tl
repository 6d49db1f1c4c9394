# sizes: S=5 H=3 D=7
# targets: ref cpu c
# expect: result = x + 1
# after fuse: 1 times (map
# after fuse: lacks (mod (
# after fuse: lacks (div
fn there_and_back(x: Tensor<f32, [S, H, D]>) {
  const flat = reshape(x, [S, H * D]) + 1
  return permute(permute(reshape(flat, [S, H, D]), [1, 2, 0]), [2, 0, 1])
}
