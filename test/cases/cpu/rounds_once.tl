# Values a hair from a tie between narrow floats, which a step through f32 or f64 would put on it.
# input: ties = [(2**bits + odd) << shift for bits in (3, 4, 8, 11, 24) for odd in (1, 3) for shift in range(1, 64 - bits)]
# input: near = [tie + step for tie in ties for step in (-1, 0, 1)] + [0, 2**64 - 1, 2**63, 2**32 - 1]
# input: u = np.array(near, np.uint64); i = np.where(np.arange(len(u)) % 2, u, -u).astype(np.int64)
# input: v = np.minimum(u, 2**32 - 1).astype(np.uint32); j = np.clip(i, -2**31, 2**31 - 1)
# input: x = np.outer(np.float64(ties)[::7], [1 - 2.0**-40, 1, -1 - 2.0**-40]).ravel()
# input: x = np.append(np.outer(x, [1, 2.0**-30, 2.0**-60, 2.0**-150]), [np.inf, -np.inf, np.nan, 1e300, 1e-300])
# expect: from fractions import Fraction
# expect: step = lambda n, digits: 2 ** max(abs(n).bit_length() - digits, 0)
# expect: nearest = lambda ns, digits: [float(round(Fraction(n, step(n, digits))) * step(n, digits)) for n in ns.tolist()]
# expect: formats = (("f32", 24), ("bf16", 8), ("f16", 11), ("f8e4m3", 4), ("f8e5m2", 3))
# expect: result0 = [[rounded(nearest(ns, digits), name) for name, digits in formats] for ns in (u, i, v, j)]
# expect: result1 = [rounded(x, name) for name, _ in formats]
# tolerance: 0
# targets: ref cpu c
fn in_each_format(x) {
  var y: Tensor<f32, [5, len(x)]>
  y[0] = x as f32
  y[1] = x as bf16
  y[2] = x as f16
  y[3] = x as f8e4m3
  y[4] = x as f8e5m2
  return y
}

fn convert(u: Tensor<u64, [N]>, i: Tensor<i64, [N]>, v: Tensor<u32, [N]>, j: Tensor<i32, [N]>,
           x: Tensor<f64, [M]>) -> (Tensor<f32, [4, 5, N]>, Tensor<f32, [5, M]>) {
  var y: Tensor<f32, [4, 5, N]>
  y[0] = in_each_format(u)
  y[1] = in_each_format(i)
  y[2] = in_each_format(v)
  y[3] = in_each_format(j)
  return (y, in_each_format(x))
}
