# A Llama-like decoder as TensaLang's users write one, with the names that its weights have.
extern fn safetensors_open(path: string) -> i64 = tensalang_safetensors_open
extern fn safetensors_close(handle: i64) = tensalang_safetensors_close
extern fn tokenize(text: string) -> Tensor<i32, [P]> = tensalang_tokenize
extern fn decode(token: i32) -> string = tensalang_decode
extern fn arena_begin() = tensalang_arena_begin
extern fn arena_reset() = tensalang_arena_reset
extern fn arena_end() = tensalang_arena_end

const LAYERS: i32 = 2
const HEADS: i32 = 4
const KV_HEADS: i32 = 2
const CONTEXT: i32 = 32

fn project(w: Tensor<f16, [O, I]>, x: Tensor<f32, [I]>) -> Tensor<f32, [O]> with parallel=[o] {
  var y: Tensor<f32, [O]>
  y[o] = sum(i) (w[o, i] as f32) * x[i]
  return y
}

fn rmsnorm(x: Tensor<f32, [D]>, gain: Tensor<f16, [D]>, eps: f32) -> Tensor<f32, [D]> {
  var squares: Tensor<f32, [1]>
  squares[0] = sum(i) x[i] * x[i]
  const scale: f32 = 1.0 / sqrt(squares[0] / dim(x, 0) + eps)
  var y: Tensor<f32, [D]>
  y[i] = x[i] * scale * (gain[i] as f32)
  return y
}

fn add_inplace(x: ref Tensor<f32, [N]>, more: Tensor<f32, [N]>) { x[i] = x[i] + more[i] }

fn rotate(x: ref Tensor<f32, [N]>, pos: i32, width: i32) {
  for pair in 0..N / 2 {
    const angle: f32 = (pos as f32) * pow(10000.0, -((2 * pair % width) as f32) / (width as f32))
    const even: f32 = x[2 * pair]
    const odd: f32 = x[2 * pair + 1]
    x[2 * pair] = even * cos(angle) - odd * sin(angle)
    x[2 * pair + 1] = even * sin(angle) + odd * cos(angle)
  }
}

fn attend(q: Tensor<f32, [D]>, keys: Tensor<f16, [L, SeqLen, KvDim]>,
          values: Tensor<f16, [L, SeqLen, KvDim]>, layer: i32, pos: i32, H: i32, KvH: i32)
    -> Tensor<f32, [D]>
    with tile=[8, 64], parallel=[h, t], memory={keys: shared_mem, values: shared_mem} {
  const width: i32 = (dim(q, 0) as i32) / H
  var scores: Tensor<f32, [H, pos + 1]> = zeros([H, pos + 1])
  var mixed: Tensor<f32, [D]> = zeros([D])
  for h in 0..H {
    const shared: i32 = h / (H / KvH) * width
    for t in 0..pos + 1 {
      scores[h, t] = sum(d) q[h * width + d] * (keys[layer, t, shared + d] as f32)
    }
    var share: Tensor<f32, [pos + 1]> = softmax(scores[h, :] / sqrt(width as f32))
    for i in 0..width {
      mixed[h * width + i] = sum(t in 0..pos + 1) share[t] * (values[layer, t, shared + i] as f32)
    }
  }
  return mixed
}

fn forward(st: i64, token: i32, pos: i32, H: i32, KvH: i32,
           key_cache: ref Tensor<f16, [L, SeqLen, KvDim]>,
           value_cache: ref Tensor<f16, [L, SeqLen, KvDim]>) -> Tensor<f32, [Vocab]> {
  const table: Tensor<f16, [Vocab, D]> = st["token_embedding_table"]
  var x: Tensor<f32, [D]> = zeros([D])
  x[d] = table[token, d] as f32

  for l in 0..L {
    const gain: Tensor<f16, [D]> = st[layer_key("layers.", l, ".rms_att_weight")]
    const wq: Tensor<f16, [D, D]> = st[layer_key("layers.", l, ".wq")]
    const wk: Tensor<f16, [KvDim, D]> = st[layer_key("layers.", l, ".wk")]
    const wv: Tensor<f16, [KvDim, D]> = st[layer_key("layers.", l, ".wv")]
    const wo: Tensor<f16, [D, D]> = st[layer_key("layers.", l, ".wo")]
    var unit: Tensor<f32, [D]> = rmsnorm(x, gain, 1e-5)
    var q: Tensor<f32, [D]> = project(wq, unit)
    var k: Tensor<f32, [KvDim]> = project(wk, unit)
    var v: Tensor<f32, [KvDim]> = project(wv, unit)
    rotate(q, pos, D / H)
    rotate(k, pos, D / H)
    key_cache[l, pos, c] = k[c] as f16
    value_cache[l, pos, c] = v[c] as f16
    add_inplace(x, project(wo, attend(q, key_cache, value_cache, l, pos, H, KvH)))

    const ffn_gain: Tensor<f16, [D]> = st[layer_key("layers.", l, ".rms_ffn_weight")]
    const w1: Tensor<f16, [Hidden, D]> = st[layer_key("layers.", l, ".w1")]
    const w2: Tensor<f16, [D, Hidden]> = st[layer_key("layers.", l, ".w2")]
    const w3: Tensor<f16, [Hidden, D]> = st[layer_key("layers.", l, ".w3")]
    unit = rmsnorm(x, ffn_gain, 1e-5)
    var gate: Tensor<f32, [Hidden]> = project(w1, unit)
    var up: Tensor<f32, [Hidden]> = project(w3, unit)
    up[i] = up[i] * gate[i] / (1.0 + exp(-gate[i]))
    add_inplace(x, project(w2, up))
  }

  const final_gain: Tensor<f16, [D]> = st["rms_final_weight"]
  const wcls: Tensor<f16, [Vocab, D]> = st["wcls"]
  return project(wcls, rmsnorm(x, final_gain, 1e-5))
}

fn main(model: string, prompt: string, steps: i32 = 16) {
  const st = safetensors_open(model)
  const wk: Tensor<f16, [KvDim, _]> = st["layers.0.wk"]
  var keys: Tensor<f16, [LAYERS, CONTEXT, KvDim]> = zeros_f16([LAYERS, CONTEXT, KvDim])
  var values: Tensor<f16, [LAYERS, CONTEXT, KvDim]> = zeros_f16([LAYERS, CONTEXT, KvDim])
  const given: Tensor<i32, [P]> = tokenize(prompt)
  var token: i32 = given[0]
  arena_begin()
  for pos in 0..steps {
    write(decode(token))
    const logits = forward(st, token, pos, HEADS, KV_HEADS, keys, values)
    token = if pos + 1 < P { given[pos + 1] } else { argmax(logits) as i32 }
    arena_reset()
  }
  arena_end()
  safetensors_close(st)
}
