# A decoding step as TensaLang's users write one: hints on signatures, sizes as i32 constants that
# hide a dimension, one-element tensors as totals, explicit casts, and a softmax of the file's own.
# sizes: L=2 S=5 D=12 C=6
# targets: ref cpu c
# input: layer, position, heads, shared_heads = 1, 3, 4, 2
# expect: unit = x / np.sqrt((x * x).mean() + 1e-5) * gain
# expect: cache[layer, position] = rounded(project @ unit, "f16")
# expect: rows = np.repeat(cache[layer, : position + 1].reshape(-1, 2, 3), 2, axis=1)
# expect: score = np.einsum("hd,thd->ht", unit.reshape(4, 3), rows) ** 2
# expect: result = x + np.einsum("ht,thd->hd", score / score.sum(1, keepdims=True), rows).ravel()
fn softmax(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  var total: Tensor<f32, [1]>
  total[0] = sum(i) x[i] * x[i]
  var y: Tensor<f32, [N]> = zeros([N])
  y[i] = pow(x[i], 2.0) / total[0]
  return y
}

fn normalise(x: Tensor<f32, [D]>, gain: Tensor<f16, [D]>, eps: f32) -> Tensor<f32, [D]> {
  const len = len(x)
  var squares: Tensor<f32, [1]>
  squares[0] = sum(i) x[i] * x[i]
  const scale: f32 = 1.0 / sqrt(squares[0] / len + eps)
  var y: Tensor<f32, [D]>
  y[i] = (gain[i] as f32) * x[i] * scale
  return y
}

fn accumulate(total: ref Tensor<f32, [N]>, part: Array<f32, [N]>) with parallel=[i], tile=[64] {
  total[i] = total[i] + part[i]
}

fn step(x: Tensor<f32, [D]>, gain: Tensor<f16, [D]>, project: Tensor<f16, [C, D]>,
        cache: ref Tensor<f16, [L, S, C]>, layer: i32, position: i32, heads: i32,
        shared_heads: i32) -> Tensor<f32, [D]>
    with tile=[8, 64], parallel=[h, t],
         memory={cache: shared_mem} {
  const D: i32 = dim(x, 0) as i32
  const width: i32 = D / heads; const group: i32 = heads / shared_heads
  var unit: Tensor<f32, [D]> = normalise(x, gain, 1e-5)
  cache[layer, position, c] = (sum(d) (project[c, d] as f32) * unit[d]) as f16

  var score: Tensor<f32, [heads, S]> = zeros([heads, S])
  var mixed: Tensor<f32, [D]> = zeros([D])
  for h in 0..heads {
    for t in 0..S {
      if t > position { break }
      score[h, t] = sum(d) unit[h * width + d] *
                    (cache[layer, t, (h / group) * width + d] as f32)
    }
    var share: Tensor<f32, [S]> = softmax(score[h, :])
    var d: i32 = 0
    while d < width {
      mixed[h * width + d] = sum(t) share[t] * (cache[layer, t, (h / group) * width + d] as f32)
      d = d + 1
    }
  }
  accumulate(mixed, x)
  return mixed
}
