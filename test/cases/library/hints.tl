# sizes: M=19 N=37
# targets: ref cpu c
# expect: result = 2 * x + np.minimum(8, M - np.arange(M) // 8 * 8)[:, None] + np.arange(N) // 5
# after check: has "tile" 8 64)
# after check: has "fidelity" 4)
# after check: has "fidelity" 2)
# after check: has "fidelity" 1)
fn double(x) with fidelity=hifi2, memory={x: shared_mem} { return x + x }

fn hinted(x: Tensor<f32, [M, N]>) -> Tensor<f32, [M, N]>
    with tile=[8, 64], parallel=[h, t], stages=2, cores=[8, 8], fidelity=hifi4 {
  var y = double(x)
  parallel for m in 0..M by _, n in 0..N by _ with tile=[8, 5], fidelity=lofi {
    y[m, n] = y[m, n] + m.len + n.start / 5
  }
  return y
}
