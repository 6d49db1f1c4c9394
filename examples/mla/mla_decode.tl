# A decoding step of multi-head latent attention, as in DeepSeek-V2. For each token the cache holds
# one latent vector of C numbers and one rotary key of R, which all H heads share. Keys and values
# are never expanded from it: w_key moves the query into the latent space, and w_value brings the
# answer back. Only row `position` of the cache is written.
fn mla_decode(q: Tensor<f32, [H, D]>, q_rotary: Tensor<f32, [H, R]>, token: Tensor<f32, [C + R]>,
              w_key: Tensor<f32, [H, D, C]>, w_value: Tensor<f32, [H, C, D]>,
              cache: ref Tensor<f16, [S, C + R]>, position: i64) -> Tensor<f32, [H, D]> {
  cache[position] = token
  const seen = cache[:position + 1]

  var q_latent: Tensor<f32, [H, C]>
  q_latent[h, c] = sum(d) q[h, d] * w_key[h, d, c]
  const score = concat(q_latent, q_rotary, axis=1) @ transpose(seen) / sqrt(D + R)
  const mixed = softmax(score) @ seen[:, :C]

  var y: Tensor<f32, [H, D]>
  y[h, d] = sum(c) mixed[h, c] * w_value[h, c, d]
  return y
}

# The check against NumPy, which does expand the keys and values, for test/cases/run.py:
# targets: ref cpu c
# sizes: H=3 D=5 R=4 C=19 S=41
# input: position = 36
# expect: cache[position] = rounded(token, "f16")
# expect: latent, rotary = np.split(cache[: position + 1], [C], axis=1)
# expect: score = np.einsum("hd,hsd->hs", q, latent @ transpose(w_key)) + q_rotary @ rotary.T
# expect: result = np.einsum("hs,hsd->hd", softmax(score / np.sqrt(D + R)), latent @ w_value)
