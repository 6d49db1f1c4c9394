# targets: ref cpu c
# sizes: N=5 M=2
# expect: result0 = x * 2 + 1
# expect: result1 = z
# expect: result2 = [(x > 0).sum(), x[x > 0].sum(), N, M, 0, 3]
struct Tally {
  count: i32
  total: f32
}

struct Series {
  values: Tensor<f32, [L]>
  tally: Tally
}

fn add(tally: ref Tally, value: f32) {
  tally.count += 1
  tally.total += value
}

fn start(values) -> Series { return Series(values=values, tally=Tally(0, 0)) }
fn double(values: ref Tensor<f32, [K]>) { values *= 2 }

fn larger(a: Tally, b: Tally) -> Tally {
  if a.count >= b.count { return a }
  return b
}

fn structs(x: Tensor<f32, [N]>, z: Tensor<f32, [M]>) {
  var long = start(x)
  const short = start(z)
  const before = long
  for i in 0..N {
    if x[i] > 0 { add(long.tally, x[i]) }
  }
  double(long.values)
  long.values[i] += 1
  var other: Tally
  other = Tally(total=3, count=N + 1)
  return (long.values, short.values,
          [long.tally.count, long.tally.total, len(long.values), len(short.values),
           before.tally.count, larger(long.tally, other).total])
}
