# A model's weights, and the two things that are done with a matrix: `linear` and `look_up`.
import "quantised.tl"

# "stored" reads each matrix where it lies in the mapped file, be it f32, f16 or bf16. "q8" and "q4"
# round it at load, as quantised.tl says.
const WEIGHTS = "stored"

# What bf16 weights are multiplied by. bf16 loses digits, but some CPUs multiply it twice as fast.
type ACTIVATIONS = f32

# A matrix of the file, with a row for each output. Naming one reads nothing.
struct Matrix {
  file: i64
  name: string
  rows: i64
  columns: i64
}

fn open_weights(folder) {
  assert(WEIGHTS == "stored" || WEIGHTS == "q8" || WEIGHTS == "q4", "WEIGHTS is stored, q8 or q4")
  const file = safetensors_open(folder)
  if WEIGHTS == "stored" { safetensors_preload(file) }
  return file
}

# Readies a tensor of the file for `linear`, `look_up` or `vector`.
fn prepare(file, name, is_transposed = false) {
  if WEIGHTS != "stored" && safetensors_rank(file, name) == 2 {
    const rows = max(safetensors_size(file, name, is_transposed as i64), 0)
    const columns = max(safetensors_size(file, name, !is_transposed as i64), 0)
    quantise(Matrix(file, name, rows, columns), is_transposed)
  }
  # Read where it lies, a vector would bring megabytes of its neighbours back into memory.
  if WEIGHTS != "stored" && safetensors_rank(file, name) == 1 {
    const v: Tensor<f32, [_]> = file[name]
    file[name + ":copy"] = v
    safetensors_trim(file)
  }
}

# Short vectors, such as a norm's, are widened to f32 once.
fn vector(file, name, length) {
  const is_copied = WEIGHTS != "stored" && safetensors_has(file, name)
  const v: Tensor<f32, [length]> = file[if is_copied { name + ":copy" } else { name }]
  return v
}

# Zeros, if the model has no such bias.
fn bias(file, name, length) {
  return if safetensors_has(file, name) { vector(file, name, length) } else { zeros([length]) }
}

fn read(m, T, is_transposed = false) {
  if is_transposed {
    const w: Tensor<T, [m.columns, m.rows]> = m.file[m.name]
    return transpose(w)
  } else {
    const w: Tensor<T, [m.rows, m.columns]> = m.file[m.name]
    return w
  }
}

# Each row of x times the weights, which are a Matrix or a plain tensor.
fn linear(x, m, is_transposed = false) {
  if is_tensor(m) { return x @ transpose(m) }
  else if WEIGHTS != "stored" { return quantised_product(x, m, is_transposed) }
  else {
    const stored = safetensors_type(m.file, m.name)
    return if stored == "bf16" { (x as ACTIVATIONS) @ transpose(read(m, bf16, is_transposed)) }
        else if stored == "f16" { x @ transpose(read(m, f16, is_transposed)) }
        else { x @ transpose(read(m, f32, is_transposed)) }
  }
}

fn gather(table, tokens) {
  var x: Tensor<f32, [len(tokens), dim(table, 1)]>
  x[t, d] = table[tokens[t], d]
  return x
}

fn stored_rows(m, rows, is_transposed = false) {
  const stored = safetensors_type(m.file, m.name)
  return if stored == "bf16" { gather(read(m, bf16, is_transposed), rows) }
      else if stored == "f16" { gather(read(m, f16, is_transposed), rows) }
      else { gather(read(m, f32, is_transposed), rows) }
}

# The rows of an embedding table for these tokens.
fn look_up(m, tokens) {
  if WEIGHTS == "stored" { return stored_rows(m, tokens) } else { return quantised_rows(m, tokens) }
}
