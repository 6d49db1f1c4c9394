# A mover's scalars wrap, round down, shift and saturate as the language says.
# targets: ref tensix
# input: a = [2147483647, -7, 2, 0, -2147483648, -1, 40]; seed = 81985529216486895; scale = 0.25
# input: f = [1e20, -2.5, 1.00390625, 3e-6, 70000]; bytes = [200, 100]
# expect: words = [-2147483647, -4, 1, 0, -2147483648, 0, -1, -2, 2147483647, -2, 44, 28, 13]
# expect: longs = [(81985529216486895 * 6364136223846793005 + 2**63) % 2**64 - 2**63, 81985529216486895 >> 40, 4294967294, -1]
# expect: floats = [-0.625, 1.0, float(np.float16(3e-6)), np.inf, -2, 0.5, -2.5, 0.5]
# expect: flags = [True, False, True]; small = [-56, 100]; halves = [-2.5, 0.25]
kernel compute_scalars(a: Tensor<i32, [7]>, seed: i64, scale: f32, f: Tensor<f32, [5]>,
                       bytes: Tensor<u8, [2]>, words: ref Tensor<i32, [13]>,
                       longs: ref Tensor<i64, [4]>, floats: ref Tensor<f32, [8]>,
                       flags: ref Tensor<bool, [3]>, small: ref Tensor<i8, [2]>,
                       halves: ref Tensor<f16, [2]>) with cores=[1, 1] {
  reader {
    words[0] = a[0] + a[2]
    words[1] = a[1] / a[2]
    words[2] = a[1] % a[2]
    words[3] = a[1] / a[3]
    words[4] = a[4] / a[5]
    words[5] = a[2] << a[6]
    words[6] = a[1] >> a[6]
    words[7] = a[1] / 4
    words[8] = f[0] as i32
    words[9] = f[1] as i32
    words[10] = ((bytes[0] + bytes[1]) as u8) as i32
    var total = 0 as i32
    var n = a[6]
    while n > 0 {
      n -= 6
      total += 4
    }
    words[11] = total
    var low = 0 as i32
    var high = 1 as i32
    for _ in 0..7 {
      const next = low + high
      low = high
      high = next
    }
    words[12] = low
  }
  writer {
    longs[0] = seed * 6364136223846793005
    longs[1] = seed >> 40
    longs[2] = (a[0] as i64) * 2
    longs[3] = (a[5] as i64) / 3
    floats[0] = f[1] * scale
    floats[1] = (f[2] as bf16) as f32
    floats[2] = (f[3] as f16) as f32
    floats[3] = (f[4] as f16) as f32
    floats[4] = round(f[1])
    floats[5] = f[1] % 1.5
    floats[6] = min(f[1], scale)
    floats[7] = sqrt(scale)
    flags[0] = f[1] < scale
    flags[1] = a[3] as bool
    flags[2] = (a[5] as u32) > 5
    small = bytes as i8
    halves[0] = f[1] as f16
    halves[1] = scale as f16
  }
}
