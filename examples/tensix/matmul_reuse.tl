# matmul_many_cores.tl with larger blocks. A tile that has reached L1 serves a whole row or column
# of the core's block of C, so with 4x4 tiles a quarter as much is read. Try -D BLOCK=64.
const BLOCK = 128
const SLAB = 64

kernel matmul(a: Tensor<bf16, [M, K]>, b: Tensor<bf16, [K, N]>, c: ref Tensor<bf16, [M, N]>) {
  buffer a_slabs: Tensor<bf16, [BLOCK, SLAB]>
  buffer b_slabs: Tensor<bf16, [SLAB, BLOCK]>
  buffer c_blocks: Tensor<bf16, [BLOCK, BLOCK]> with depth=1

  reader {
    parallel for m in 0..M by BLOCK, n in 0..N by BLOCK {
      for k in 0..K by SLAB {
        with left = reserve(a_slabs), right = reserve(b_slabs) {
          left = a[m, k]
          right = b[k, n]
        }
      }
    }
  }
  compute {
    parallel for m in 0..M by BLOCK, n in 0..N by BLOCK {
      with total = reserve(c_blocks) {
        for k in 0..K by SLAB {
          with left = wait(a_slabs), right = wait(b_slabs) { total += left @ right }
        }
      }
    }
  }
  writer {
    parallel for m in 0..M by BLOCK, n in 0..N by BLOCK {
      with total = wait(c_blocks) { c[m, n] = total }
    }
  }
}

# targets: ref tensix
# sizes: M=96 K=70 N=130
# expect: c = a @ b
