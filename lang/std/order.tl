# Running sums and sorting.

# Without an axis, of all the elements in row-major order.
fn cumsum(x, axis = _) {
  if !_is_given(axis) {
    return _running_sums_in_rows(reshape(x, [1, -1]))[0]
  } else if axis == -1 || axis == len(_shape(x, _)) - 1 {
    return reshape(_running_sums_in_rows(reshape(x, [-1, dim(x, -1)])), _shape(x, _))
  } else {
    return _move_axis(_running_sums_of_slices(_move_axis(x, axis, 0)), 0, axis)
  }
}

fn _running_sums_in_rows(x) {
  const T = _element(x * 1)
  var sums: Tensor<T, [len(x), dim(x, 1)]>
  parallel for row in 0..len(x) {
    var total: T
    for i in 0..dim(x, 1) {
      total += x[row, i]
      sums[row, i] = total
    }
  }
  return sums
}

fn _running_sums_of_slices(x) {
  var sums = x * 1
  for i in 1..len(x) { sums[i] = sums[i - 1] + sums[i] }
  return sums
}

fn sort(x) {
  const (values, _) = _in_order(x, dim(x, -1), false)
  return values
}

fn argsort(x) {
  const (_, positions) = _in_order(x, dim(x, -1), false)
  return positions
}

fn top_k(x, k) { return _in_order(x, _up_to_last_size(x, k), true) }

# NaN counts as the largest number.
fn _is_less(a, b) { return (a < b) | ((a == a) & (b != b)) }

# The first `keep` values along the last axis, and their positions. Equals keep their order.
fn _in_order(x, keep, is_descending) {
  const rows = reshape(x, [-1, dim(x, -1)])
  const T = _element(x)
  var values: Tensor<T, [len(rows), keep]>
  var positions: Tensor<i64, [len(rows), keep]>
  parallel for row in 0..len(rows) {
    const (row_values, row_positions) =
        if is_descending { _largest(rows[row], keep) } else { _merge_sort(rows[row]) }
    values[row] = row_values
    positions[row] = row_positions
  }
  return (reshape(values, _shape(x, keep)), reshape(positions, _shape(x, keep)))
}

# The positions of the best so far are a heap with the worst at its root. So most elements cost one
# comparison, and none more than log(keep).
fn _largest(x, keep) {
  var heap = iota(keep)
  if keep > 0 {
    for i in 0..keep / 2 { _sink(x, heap, keep / 2 - 1 - i, keep / 2 - 1 - i) }
    var worst = x[heap[0]]
    for i in keep..len(x) {
      if _is_less(worst, x[i]) {
        _sink(x, heap, 0, i)
        worst = x[heap[0]]
      }
    }
    for i in 1..keep {
      const root = heap[0]
      _sink(x, heap[:keep - i], 0, heap[keep - i])
      heap[keep - i] = root
    }
  }
  const T = _element(x)
  var values: Tensor<T, [keep]>
  values[i] = x[heap[i]]
  return (values, heap)
}

fn _ranks_below(x, i, j) { return _is_less(x[i], x[j]) | (!_is_less(x[j], x[i]) & (i > j)) }

# Replaces heap[start] with `position`, which moves down for as long as a child ranks below it.
fn _sink(x, heap: ref Tensor<i64, [N]>, start, position) {
  var hole = start
  while 2 * hole + 1 < N {
    const left = 2 * hole + 1
    const child = left + (left + 1 < N && _ranks_below(x, heap[left + 1], heap[left]))
    if !_ranks_below(x, heap[child], position) { break }
    heap[hole] = heap[child]
    hole = child
  }
  heap[hole] = position
}

# Each pass merges pairs of sorted runs from one half of a buffer into the other.
fn _merge_sort(x) {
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
      for next in max(start, 0)..min(end, n) {
        const l = values[from, clamp(left, 0, n - 1)]
        const r = values[from, clamp(right, 0, n - 1)]
        const takes_right = (right < end) & ((left >= middle) | _is_less(r, l))
        const position = positions[from, clamp(where(takes_right, right, left), 0, n - 1)]
        values[1 - from, next] = where(takes_right, r, l)
        positions[1 - from, next] = position
        left += !takes_right
        right += takes_right
      }
    }
  }
  return (values[passes % 2], positions[passes % 2])
}
