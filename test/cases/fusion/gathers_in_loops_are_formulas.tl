# Subscripts that are data are checked in a loop of their own, and the rest becomes a product.
# targets: ref cpu c
# sizes: V=9 D=20 T=13 N=17 | V=1 D=3 T=0 N=2
# input: token = rng.integers(0, V, T)
# expect: result = table[token] @ w
# explains: fuse-loop
# after pack: has %panels
fn embed(table: Tensor<f32, [V, D]>, token: Array<i32, [T]>, w: Tensor<f32, [D, N]>)
    -> Tensor<f32, [T, N]> {
  var y: Tensor<f32, [T, N]>
  for t in 0..T { y[t] = table[token[t]] @ w }
  return y
}
