# matmul_one_core.tl on the whole chip: `parallel for` gives each core its share of C's tiles, the
# same in all three threads. Every tile of A and B is still read once for each use.
kernel matmul(a: Tensor<bf16, [M, K]>, b: Tensor<bf16, [K, N]>, c: ref Tensor<bf16, [M, N]>) {
  buffer a_tiles, b_tiles, c_tiles: Tensor<bf16, [32, 32]>

  reader {
    parallel for m in 0..M by 32, n in 0..N by 32 {
      for k in 0..K by 32 {
        with left = reserve(a_tiles), right = reserve(b_tiles) {
          left = a[m, k]
          right = b[k, n]
        }
      }
    }
  }
  compute {
    parallel for m in 0..M by 32, n in 0..N by 32 {
      with total = reserve(c_tiles) {
        for k in 0..K by 32 {
          with left = wait(a_tiles), right = wait(b_tiles) { total += left @ right }
        }
      }
    }
  }
  writer {
    parallel for m in 0..M by 32, n in 0..N by 32 {
      with total = wait(c_tiles) { c[m, n] = total }
    }
  }
}

# targets: ref tensix
# sizes: M=96 K=70 N=130
# expect: c = a @ b
