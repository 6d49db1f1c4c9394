# Floats beside each integer type's limits, and the special values.
# input: limits = 2.0 ** np.array([0, 7, 8, 15, 16, 31, 32, 63, 64])
# input: x = [limits + d for d in (-1, -0.5, 0, 0.5, 1)] + [limits * (1 + d) for d in (-2.0**-53, -2.0**-24, 2.0**-23)]
# input: x = np.append(x, [1e30, np.inf, np.nan]); x = np.append(x, -x)
# expect: clipped = lambda v, t: 0 if v != v else int(min(max(v, int(np.iinfo(t).min)), int(np.iinfo(t).max)))
# expect: types = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64)
# expect: table = lambda x: [np.array([clipped(v, t) for v in x.tolist()], t).astype(np.int64) for t in types]
# expect: result = [table(rounded(x, name)) for name in ("f64", "f32", "bf16")]
# targets: ref cpu c
fn as_each_integer(x) {
  var y: Tensor<i64, [8, len(x)]>
  y[0] = x as i8
  y[1] = x as u8
  y[2] = x as i16
  y[3] = x as u16
  y[4] = x as i32
  y[5] = x as u32
  y[6] = x as i64
  y[7] = x as u64 as i64
  return y
}

fn saturate(x: Tensor<f64, [N]>) -> Tensor<i64, [3, 8, N]> {
  var y: Tensor<i64, [3, 8, N]>
  y[0] = as_each_integer(x)
  y[1] = as_each_integer(x as f32)
  y[2] = as_each_integer(x as bf16)
  return y
}
