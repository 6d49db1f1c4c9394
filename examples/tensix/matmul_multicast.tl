# Each core owns one block of C. A row of cores needs the same slabs of A, and a column those of B,
# so the first core of each reads them and multicasts them: every element leaves DRAM once. The two
# movers take an operand each.
const BLOCK = 64
const SLAB = 64

kernel matmul(a: Tensor<bf16, [M, K]>, b: Tensor<bf16, [K, N]>, c: ref Tensor<bf16, [M, N]>)
    with cores=[(N + BLOCK - 1) / BLOCK, (M + BLOCK - 1) / BLOCK] {
  const top = core.y * BLOCK
  const bottom = min(top + BLOCK, M)
  const first = core.x * BLOCK
  const last = min(first + BLOCK, N)
  buffer a_slabs: Tensor<bf16, [BLOCK, SLAB]>
  buffer b_slabs: Tensor<bf16, [SLAB, BLOCK]>
  buffer c_blocks: Tensor<bf16, [BLOCK, BLOCK]> with depth=1

  reader {
    for k in 0..K by SLAB {
      with left = reserve(a_slabs) {
        if core.x == 0 {
          left = a[top:bottom, k]
          send(left, to=[1..cores.x, core.y])
        } else {
          receive(left, from=[0, core.y])
        }
      }
    }
  }
  compute {
    with total = reserve(c_blocks) {
      for k in 0..K by SLAB {
        with left = wait(a_slabs), right = wait(b_slabs) { total += left @ right }
      }
    }
  }
  writer {
    for k in 0..K by SLAB {
      with right = reserve(b_slabs) {
        if core.y == 0 {
          right = b[k, first:last]
          send(right, to=[core.x, 1..cores.y])
        } else {
          receive(right, from=[core.x, 0])
        }
      }
    }
    with total = wait(c_blocks) { c[top:bottom, first:last] = total }
  }
}

# targets: ref tensix
# sizes: M=96 K=70 N=130
# expect: c = a @ b
