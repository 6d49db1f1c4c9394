# A mask fits an unsigned type, a list under `as` loses no digits first, and `sign` keeps a u32.
# targets: ref
# input: x = 0xfedcba98
# expect: result0 = 0xfedcba00; result1 = [16777217, 2]; result2 = [0, 1]; result3 = 4000000000
fn f(x: u32) {
  return (x & ~0xff, [16777217.0, 2.5] as i64, [1, 0xffffffffffffffff] as u64 >> 63,
          sign(x) * 4000000000)
}
