# Weights in 8 or 4 bits. Each row is cut into groups of 32 that share one f16 scale, which makes
# 8.5 or 4.5 bits a weight. A weight is (code - ZERO) * scale.
#
# Rows are kept in panels of 32, which take turns to give a word of four bytes. A vector then holds
# four weights for each of its lanes, as dot product instructions want them. In q4, byte i of a
# group has weight i in its low half and weight 16 + i in its high half.
import "weights.tl"

const WORDS = if WEIGHTS == "q4" { 4 } else { 8 }  # to a group
const ZERO: i32 = if WEIGHTS == "q4" { 8 } else { 128 }

struct Panels {
  bytes: Tensor<u8, [P, G, WORDS, 32, 4]>
  scales: Tensor<f16, [P, G, 32]>
}

fn code_of(w, row, group, i) {
  const byte = w.bytes[row / 32, group, i / 4 % WORDS, row % 32, i % 4]
  return if WEIGHTS == "q4" { (byte >> i / 16 * 4 & 15) as i32 } else { byte as i32 }
}

fn scale_of(w, row, group) { return w.scales[row / 32, group, row % 32] }

fn in_groups(x) {
  var groups: Tensor<f32, [len(x), dim(x, 1) / 32, 32]>
  groups[r, g, i] = x[r, g * 32 + i]
  return groups
}

fn in_steps_of(scale, groups) { return round(groups * where(scale == 0, 0, 1 / scale)[:, :, new]) }

fn encode_q8(groups, Scale) {
  const scale = (max(abs(groups), axis=2) / 127) as Scale
  return (clamp(in_steps_of(scale, groups), -127, 127) as i8, scale)
}

# The weight furthest from 0 gets -8, so that none of the 16 codes is wasted.
fn encode_q4(groups) {
  const highest = max(groups, axis=2)
  const lowest = min(groups, axis=2)
  const scale = (where(highest > -lowest, highest, lowest) / -8) as f16
  return (clamp(in_steps_of(scale, groups), -8, 7) as i8, scale)
}

# Keeps the panels of a matrix beside it in the handle. The file's own pages are given back as they
# are done with, so the model never takes the memory of both forms.
fn quantise(m, is_transposed) {
  assert(m.columns % 32 == 0, "the rows of {} have {} weights, which is no multiple of 32", m.name, m.columns)
  const P = (m.rows + 31) / 32
  const G = m.columns / 32
  var w: Panels
  for p in 0..P {
    const rows = min(p * 32 + iota(32), m.rows - 1)  # the last row fills the last panel
    const groups = in_groups(if is_transposed { stored_rows(m, rows, true) } else { stored_rows(m, rows) })
    const (steps, scale) = if WEIGHTS == "q4" { encode_q4(groups) } else { encode_q8(groups, f16) }
    const code = steps + ZERO
    const bytes = if WEIGHTS == "q4" { code[:, :, :16] | code[:, :, 16:] << 4 } else { code }
    w.bytes[p, g, k, r, j] = bytes[r, g, k * 4 + j]
    w.scales[p] = transpose(scale)
    if p % 16 == 15 || p == P - 1 { safetensors_trim(m.file) }
  }
  m.file[m.name + ":bytes"] = w.bytes
  m.file[m.name + ":scales"] = w.scales
}

fn panels(m, is_transposed) {
  const rows = safetensors_size(m.file, m.name, is_transposed as i64)
  const columns = safetensors_size(m.file, m.name, !is_transposed as i64)
  assert(rows == m.rows && columns == m.columns, m.name + " is " + str(rows) + " by " +
         str(columns) + ", but the model needs " + str(m.rows) + " by " + str(m.columns))
  const P = (m.rows + 31) / 32
  const G = m.columns / 32
  const bytes: Tensor<u8, [P, G, WORDS, 32, 4]> = m.file[m.name + ":bytes"]
  const scales: Tensor<f16, [P, G, 32]> = m.file[m.name + ":scales"]
  return Panels(bytes, scales)
}

# x is rounded to 8 bits too, so that each group's sum is one of integers.
fn quantised_product(x, m, is_transposed) {
  const w = panels(m, is_transposed)
  const (steps, scale) = encode_q8(in_groups(x), f32)
  const excess = ZERO * sum(steps, axis=2)
  var y: Tensor<f32, [len(x), m.rows]>
  y[t, o] = sum(g) scale_of(w, o, g) * scale[t, g] *
      (sum(i) code_of(w, o, g, i) * steps[t, g, i] - excess[t, g])
  return y
}

fn quantised_rows(m, tokens) {
  const w = panels(m, false)
  var x: Tensor<f32, [len(tokens), m.columns]>
  x[t, d] = (code_of(w, tokens[t], d / 32, d % 32) - ZERO) * scale_of(w, tokens[t], d / 32)
  return x
}
