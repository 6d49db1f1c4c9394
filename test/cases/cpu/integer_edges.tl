# Division, modulo and shifts of every pair of edge values, at each width, as vectors and as scalars.
# input: edges = [0, 1, 2, 3, 7, 8, 31, 32, 33, 63, 64, 65] + [2**k + d for k in (7, 15, 31, 32, 63) for d in (-1, 0, 1)]
# input: edges = np.array(edges, np.uint64); edges = np.append(edges, -edges).astype(np.int64)
# input: a = np.repeat(edges, len(edges)); b = np.tile(edges, len(edges))
# expect: out = lambda n, width: width if n < 0 or n > width else n
# expect: row = lambda p, q, width: [p // q if q else 0, p % q if q else 0, p << out(q, width), p >> out(q, width)]
# expect: table = lambda t: [[n % 2**64 for n in row(p, q, max(32, t(0).nbytes * 8))] for p, q in zip(a.astype(t).tolist(), b.astype(t).tolist())]
# expect: computed = lambda t: np.array(table(t), np.uint64).astype(t if t(0).nbytes >= 4 else np.int32).astype(np.int64).T
# expect: types = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64)
# expect: result0 = np.stack([computed(t) for t in types]); result1 = result0[4:]
# targets: ref cpu c
fn operations(a, b) {
  var y: Tensor<i64, [4, len(a)]>
  y[0] = (a / b) as i64
  y[1] = (a % b) as i64
  y[2] = (a << b) as i64
  y[3] = (a >> b) as i64
  return y
}

# The count that the loop carries keeps it from being vectorised.
fn one_at_a_time(a, b) {
  var y: Tensor<i64, [4, len(a)]>
  var at = 0
  for i in 0..len(a) {
    y[0, at] = (a[i] / b[i]) as i64
    y[1, at] = (a[i] % b[i]) as i64
    y[2, at] = (a[i] << b[i]) as i64
    y[3, at] = (a[i] >> b[i]) as i64
    at += 1
  }
  return y
}

fn edges(a: Tensor<i64, [N]>, b: Tensor<i64, [N]>) -> (Tensor<i64, [8, 4, N]>, Tensor<i64, [4, 4, N]>) {
  var y: Tensor<i64, [8, 4, N]>
  y[0] = operations(a as i8, b as i8)
  y[1] = operations(a as u8, b as u8)
  y[2] = operations(a as i16, b as i16)
  y[3] = operations(a as u16, b as u16)
  y[4] = operations(a as i32, b as i32)
  y[5] = operations(a as u32, b as u32)
  y[6] = operations(a, b)
  y[7] = operations(a as u64, b as u64)
  var z: Tensor<i64, [4, 4, N]>
  z[0] = one_at_a_time(a as i32, b as i32)
  z[1] = one_at_a_time(a as u32, b as u32)
  z[2] = one_at_a_time(a, b)
  z[3] = one_at_a_time(a as u64, b as u64)
  return (y, z)
}
