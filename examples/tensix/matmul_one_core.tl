# A matmul on one core. The reader streams a row of A and a column of B for each tile of C, compute
# adds up their products, and the writer stores the tile. The three overlap, since each buffer holds
# two tiles.
kernel matmul(a: Tensor<bf16, [M, K]>, b: Tensor<bf16, [K, N]>, c: ref Tensor<bf16, [M, N]>)
    with cores=[1, 1] {
  buffer a_tiles, b_tiles, c_tiles: Tensor<bf16, [32, 32]>

  reader {
    for m in 0..M by 32, n in 0..N by 32, k in 0..K by 32 {
      with left = reserve(a_tiles), right = reserve(b_tiles) {
        left = a[m, k]
        right = b[k, n]
      }
    }
  }
  compute {
    for m in 0..M by 32, n in 0..N by 32 {
      with total = reserve(c_tiles) {
        for k in 0..K by 32 {
          with left = wait(a_tiles), right = wait(b_tiles) { total += left @ right }
        }
      }
    }
  }
  writer {
    for m in 0..M by 32, n in 0..N by 32 {
      with total = wait(c_tiles) { c[m, n] = total }
    }
  }
}

# targets: ref tensix
# sizes: M=96 K=70 N=130
# expect: c = a @ b
