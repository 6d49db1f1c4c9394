fn misuse(x: Tensor<f32, [4, 8]>, w: Tensor<f32, [7]>, many: Tensor<f32, [N, 6]>) {
  const a = reshape(x, [5, -1])  # error: 32 elements
  const b = reshape(x, [-1, -1])  # error: only one size
  const c = reshape(many, [N, 2, 4])  # error: cannot reshape
  const d = permute(x, [0, 0])  # error: twice
  const e = permute(x, [0])  # error: all 2 axes
  const f = concat(x, w)  # error: ranks
  const g = concat(x, transpose(x))  # error: along axis 0
  const h = pad(x, -1, 0)  # error: slice
  const i = argmax(zeros([0]))  # error: empty
  const j = cumsum(x, axis=2)  # error: no axis 2
  const k = sort(1)  # error: in sort
  const l = [w, x[0]] + 1  # error: differ in length
  const m = iota(3) ** -1  # error: negative power
  const n = _merge_sort(w, 7, false)  # error: unknown function
  const o = matmul(x, x)  # error: a @ b
  const p = exp  # error: is a function
  const q = sum(x, dim=1)  # error: sum(x, axis, keepdims)
  const r = x[-1]  # error: from the end
}
