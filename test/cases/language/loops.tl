# targets: ref cpu c
# sizes: N=10 | N=0
# dumps
# input: width = 3
# expect: result0 = np.cumsum(x)
# expect: result1 = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55][N]
# expect: result2 = N * (N - 1) // 2
# expect: result3 = np.arange(N) // width * 100 + np.arange(N)
fn loops(x: Tensor<f32, [N]>, width: i32) {
  var running = x
  for i in 1..N { running[i] += running[i - 1] }
  var (a, b) = (0, 1)
  var untouched = 1
  for _ in 0..N {
    const next = a + b * untouched
    a = b
    b = next
    var untouched = 5
    untouched += 1
  }
  var pairs: i32
  for i in 0..N, j in 0..i { pairs += untouched }
  var labels: Tensor<i64, [N]>
  for s in 0..N by width { labels[s] = s.start / width * 100 + iota(s) + (s.end - s.start - s.len) }
  return (running, a, pairs, labels)
}
