# sizes: S=5 D=12 | S=1 D=4 | S=0 D=8
# targets: ref cpu c
# expect: result0 = x.reshape(S, 4, D // 4).transpose(1, 0, 2)
# expect: result1 = x.T.reshape(S, D)
# expect: result2 = x.reshape(-1)
# expect: result3 = x.reshape(2, S, 1, D // 2).transpose(3, 0, 2, 1)
# expect: result4 = x
# expect: result5 = np.arange(24).reshape(2, 3, 4).transpose(2, 0, 1).reshape(6, 4)
# expect: result6 = x.reshape(S, 2, D // 2)[:, 1].sum(1)
# expect: result7 = np.full((1, 1), 2.5)
fn views(x: Tensor<f32, [S, D]>) {
  const heads = permute(reshape(x, [S, 4, -1]), [1, 0, 2])
  var upper: Tensor<f32, [S]>
  upper[s] = sum(reshape(x[s], [2, D / 2])[1])
  return (heads, reshape(transpose(x), [S, D]), reshape(x, [-1]),
          permute(reshape(x, [2, S, 1, D / 2]), [-1, 0, -2, 1]),
          reshape(permute(heads, [1, 0, 2]), [S, D]),
          reshape(permute(reshape(iota(24), [2, 3, 4]), [2, 0, 1]), [6, _]), upper,
          reshape(2.5, [1, 1]))
}
