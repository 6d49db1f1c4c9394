# targets: ref cpu c
# sizes: M=3 K=70 N=5 | M=1 K=0 N=2 | M=2 K=1 N=9
# input: bin = rng.integers(0, N, K)
# expect: result0 = 1 + a @ b
# expect: result1 = b.sum()
# expect: result2 = np.bincount(bin, minlength=N)
# expect: result3 = -a.sum(1)
# expect: result4 = np.append(a[0], a[0].sum())
# expect: result5 = b.sum(0)
fn add_row(total: ref Tensor<f32, [N]>, row: Tensor<f32, [N]>) { total += row }

fn split(a: Tensor<f32, [M, K]>, b: Tensor<f32, [K, N]>, bin: Tensor<i32, [K]>) {
  var y: Tensor<f32, [M, N]> = 1
  parallel for k in 0..K by 4, n in 0..N by 2 { y[:, n] += a[:, k] @ b[k, n] }
  var total = 0.0
  parallel for k in 0..K, n in 0..N { total += b[k, n] }
  var count: Tensor<i32, [N]>
  parallel for k in 0..K { count[bin[k]] += 1 }
  var rows: Tensor<f32, [M]>
  parallel for m in 0..M {
    parallel for k in 0..K by _ { rows[m] -= sum(a[m, k]) }
  }
  var mixed: Tensor<f32, [K + 1]>
  parallel for k in 0..K {
    mixed[k] = a[0, k]
    mixed[K] += a[0, k]
  }
  var columns: Tensor<f32, [N]>
  parallel for k in 0..K { add_row(columns, b[k]) }
  return (y, total, count, rows, mixed, columns)
}
