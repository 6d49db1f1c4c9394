# A sum as a range, inside an operand of a product, and as a subscript of its own tensor.
# sizes: M=9 K=5 N=7
# targets: ref cpu c
# input: counts = rng.integers(0, 2, (M, K, K)); depth = 3
# expect: c = counts.astype(int); tops = c.sum(axis=2) % K
# expect: result0 = np.array([a[i, 0, :c[i, 0].sum()].sum() for i in range(M)])
# expect: result1 = a[:, :3].sum(axis=1) @ w
# expect: result2 = tops[np.arange(M), tops[:, 0]]
fn follow(links) { return links[links[0]] }

fn odd(a: Tensor<f32, [M, K, K]>, w: Tensor<f32, [K, N]>, counts: Tensor<i64, [M, K, K]>,
       depth: i64) {
  var ranged: Tensor<f32, [M]>
  ranged[i] = sum(j in 0..sum(k) counts[i, 0, k]) a[i, 0, j]
  var product: Tensor<f32, [M, N]>
  product[i, j] = sum(k) (sum(l in 0..depth) a[i, l, k]) * w[k, j]
  var followed: Tensor<i64, [M]>
  followed[i] = follow(sum(counts[i], axis=1) % K)
  return (ranged, product, followed)
}
