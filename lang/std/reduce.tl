# Reductions built on sum, max and min. An axis of _ means all of them.

fn mean(x, axis = _, keepdims = false) {
  return sum(_float(x), axis=axis, keepdims=keepdims) / _count(x, axis)
}

fn any(x, axis = _, keepdims = false) { return max(x != 0, axis=axis, keepdims=keepdims) > 0 }
fn all(x, axis = _, keepdims = false) { return min(x != 0, axis=axis, keepdims=keepdims) > 0 }
