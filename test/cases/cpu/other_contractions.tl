# Integers, f64, two indices of depth, and a third factor.
# sizes: M=9 J=3 K=7 N=21
# input: p = rng.integers(-128, 127, (M, K)); q = rng.integers(-128, 127, (K, N))
# expect: result0 = p.astype(int) @ q; result1 = np.einsum("mjk,kjn,k->mn", a, b, s)
# after pack: has (let %panels_ (allocate (tensor f64
# after pack: has (let %panels_.1 (allocate (tensor i32
# targets: ref cpu c
fn kinds(p: Tensor<i8, [M, K]>, q: Tensor<i8, [K, N]>, a: Tensor<f64, [M, J, K]>,
         b: Tensor<f64, [K, J, N]>, s: Tensor<f64, [K]>) -> (Tensor<i32, [M, N]>, Tensor<f64, [M, N]>) {
  var y: Tensor<f64, [M, N]>
  y[m, n] = sum(j, k) a[m, j, k] * b[k, j, n] * s[k]
  return (p @ q, y)
}
