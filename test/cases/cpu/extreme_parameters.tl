# A parameter at either end of an i64, in a program whose own arithmetic does not overflow.
# sizes: N=37
# input: most, least, time = 2**63 - 1, -2**63, 1700000000000000100
# expect: i = np.arange(N)
# expect: result0 = np.stack([x] * 7 + [np.where(i < 3, x, x[::-1]), x])
# expect: result1 = (1700000000000000100 + i).astype(np.float64).astype(np.int64) % 4096
# expect: result2, result3, result4 = 7, 9, np.full(N, N)
# targets: ref cpu c
fn extremes(x: Tensor<f32, [N]>, most: i64, least: i64, time: i64) {
  var y: Tensor<f32, [9, N]>
  y[0, i] = where(i - 5 < most, x[i], 0)
  y[1, i] = where(i + 5 > least, x[i], 0)
  y[2, i] = where(most - i > least, x[i], 0)
  y[3, i] = if i - 5 < most { x[i] } else { x[N - 1 - i] }
  y[4, i] = if i + 5 >= least { x[i] } else { 0 }
  y[5, i] = if least + i < most { x[i] } else { x[N - 1 - i] }
  y[6, i] = x[i % max(most, 1)]
  y[7, i] = if least + i < least + 3 { x[i] } else { x[N - 1 - i] }
  y[8, i] = where((most as u32 as i64) * 2 ** 30 + i < most, x[i], 0)
  var (near_the_end, in_one_span) = (0, 0)
  for i in most - 7..most by 4 { near_the_end += i.len; assert(near_the_end < 99, "runs on") }
  for i in 1..10 by most { in_one_span += i.len; assert(in_one_span < 99, "runs on") }
  var lengths: Tensor<i64, [N]>
  parallel for i in 0..N by most { lengths[i] = i.len }
  return (y, (iota(N) + time) as f64 as i64 % 4096, near_the_end, in_one_span, lengths)
}
