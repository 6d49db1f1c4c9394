# Each result wraps, or does not, as the type of its operation says.
# targets: ref cpu c
# input: small, tiny, unsigned, signed = [200, 255], [-1, -128], [0, 4294967295], [-1, 1]
# expect: result0 = [400, 510]
# expect: result1 = [200, 254]
# expect: result2 = [-1, 0]
# expect: result3 = [4294967295, 4294967167]
# expect: result4 = [2, 1]
# expect: result5 = [-1, 2**32]
# expect: result6 = [-1, -32]
# expect: result7 = [1, 128]
fn promote(small: Tensor<u8, [2]>, tiny: Tensor<i8, [2]>, unsigned: Tensor<u32, [2]>,
           signed: Tensor<i32, [2]>) {
  return (small + small, unsigned + small, unsigned + signed, unsigned + tiny,
          (small > 0) + (signed < 0), unsigned + signed as i64, tiny >> 2, floor(abs(tiny)))
}
