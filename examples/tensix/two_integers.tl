# The smallest kernel: one RISC-V processor adds two integers. It needs no buffer and no compute.
kernel add(operands: Tensor<i32, [2]>, total: ref Tensor<i32, [1]>) with cores=[1, 1] {
  reader {
    const left = operands[0]
    const right = operands[1]
    total[0] = left + right
    print("core", core.id, "added", left, "and", right)
  }
}

fn main(left: i32 = 14, right: i32 = 7) -> Tensor<i32, [1]> {
  var total: Tensor<i32, [1]>
  add([left, right], total)
  return total
}

# targets: ref tensix
# input: left, right = 40, -19
# expect: result = [21]
