# Each kind of constant divisor has its own code: 0, 1, -1, a power of two, the lowest, any other.
# input: edges = [0, 1, 2, 5, 6, 7, 8, 9, 14] + [2**k + d for k in (31, 32, 63) for d in (-1, 0, 1)]
# input: a = np.array(edges, np.uint64); a = np.append(a, -a).astype(np.int64)
# expect: rows = lambda t, q: [[(p // q if q else 0) % 2**64 for p in a.astype(t).tolist()], [(p % q if q else 0) % 2**64 for p in a.astype(t).tolist()]]
# expect: table = lambda t: [rows(t, int(np.int64(q).astype(t))) for q in (0, 1, -1, 8, 7, -7, -2 ** (8 * t(0).nbytes - 1))]
# expect: result = [np.array(table(t), np.uint64).astype(t).astype(np.int64) for t in (np.int32, np.uint32, np.int64, np.uint64)]
# targets: ref cpu c
fn divided(a, b) {
  var y: Tensor<i64, [2, len(a)]>
  y[0] = (a / b) as i64
  y[1] = (a % b) as i64
  return y
}

fn by_constants(a, T, lowest) {
  var y: Tensor<i64, [7, 2, len(a)]>
  y[0] = divided(a as T, 0 as T)
  y[1] = divided(a as T, 1 as T)
  y[2] = divided(a as T, -1 as T)
  y[3] = divided(a as T, 8 as T)
  y[4] = divided(a as T, 7 as T)
  y[5] = divided(a as T, -7 as T)
  y[6] = divided(a as T, lowest as T)
  return y
}

fn divisors(a: Tensor<i64, [N]>) -> Tensor<i64, [4, 7, 2, N]> {
  var y: Tensor<i64, [4, 7, 2, N]>
  y[0] = by_constants(a, i32, -1 << 31)
  y[1] = by_constants(a, u32, -1 << 31)
  y[2] = by_constants(a, i64, -1 << 63)
  y[3] = by_constants(a, u64, -1 << 63)
  return y
}
