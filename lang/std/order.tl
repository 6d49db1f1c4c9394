# Running sums and sorting.

# Without an axis, of all the elements in row-major order.
fn cumsum(x, axis = _) {
  if _is_given(axis) {
    return _move_axis(_running_sum(_move_axis(x, axis, 0)), 0, axis)
  } else {
    return _running_sum(reshape(x, [-1]))
  }
}

fn _running_sum(x) {
  var sums = x * 1
  for i in 1..len(x) { sums[i] = sums[i - 1] + sums[i] }
  return sums
}

fn sort(x) {
  const (values, _) = _first_in_order(x, dim(x, -1), false)
  return values
}

fn argsort(x) {
  const (_, positions) = _first_in_order(x, dim(x, -1), false)
  return positions
}

fn top_k(x, k) { return _first_in_order(x, _up_to_last_size(x, k), true) }

# NaN counts as the largest number.
fn _is_less(a, b) { return (a < b) | ((a == a) & (b != b)) }

# The first `keep` values along the last axis, and their positions. Equals keep their order.
fn _first_in_order(x, keep, is_descending) {
  const rows = reshape(x, [-1, dim(x, -1)])
  const T = _element(x)
  var values: Tensor<T, [len(rows), keep]>
  var positions: Tensor<i64, [len(rows), keep]>
  parallel for row in 0..len(rows) {
    const (row_values, row_positions) = _merge_sort(rows[row], keep, is_descending)
    values[row] = row_values
    positions[row] = row_positions
  }
  return (reshape(values, _shape(x, keep)), reshape(positions, _shape(x, keep)))
}

# Each pass merges pairs of sorted runs from one half of a buffer into the other. Only the first
# `keep` of a run can matter, so the work is n log(keep).
fn _merge_sort(x, keep, is_descending) {
  const n = len(x)
  const T = _element(x)
  var values: Tensor<T, [2, n]> = x
  var positions: Tensor<i64, [2, n]> = iota(n)
  const passes = sum(bit in 0..62) (((1 << bit) < n) as i64)
  for pass in 0..passes {
    const from = pass % 2
    const width = 1 << pass
    for pair in 0..(n + 2 * width - 1) / (2 * width) {
      const start = pair * 2 * width
      const middle = start + width
      const end = min(middle + width, n)
      var left = start
      var right = middle
      for next in max(start, 0)..min(min(end, start + keep), n) {
        const l = values[from, clamp(left, 0, n - 1)]
        const r = values[from, clamp(right, 0, n - 1)]
        const overtakes = if is_descending { _is_less(l, r) } else { _is_less(r, l) }
        const takes_right = (right < end) & ((left >= middle) | overtakes)
        const position = positions[from, clamp(where(takes_right, right, left), 0, n - 1)]
        values[1 - from, next] = where(takes_right, r, l)
        positions[1 - from, next] = position
        left += !takes_right
        right += takes_right
      }
    }
  }
  return (values[passes % 2, 0:keep], positions[passes % 2, 0:keep])
}
