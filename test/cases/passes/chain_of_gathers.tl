# Each step reads the last one twice, so inlining them all would take 2^30 loads.
# sizes: N=11
# targets: ref cpu
# input: links = rng.permutation(N)
# expect: result = links.astype(int)
# expect: for _ in range(30): result = result[result]
fn jump(p) {
  var next = p
  next[i] = p[p[i]]
  return next
}
fn five(p) { return jump(jump(jump(jump(jump(p))))) }

fn far(links: Tensor<i64, [N]>) { return five(five(five(five(five(five(links)))))) }
