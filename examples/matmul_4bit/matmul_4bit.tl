# A linear layer with 4-bit weights. Each of the N rows of weights comes in G groups of 32, with one
# scale for a group. Byte i of a group holds weight i in its low half and weight 16 + i in its high
# half, each plus 8. Unpacking is an ordinary formula, which tlc fuses into the product.
fn matmul_4bit(x: Tensor<f32, [M, G * 32]>, packed: Tensor<u8, [N, G, 16]>,
               scale: Tensor<f16, [N, G]>) -> Tensor<f32, [M, N]> {
  var w: Tensor<f32, [N, G, 2, 16]>
  w[n, g, half, i] = (((packed[n, g, i] >> (4 * half)) & 15) - 8) * scale[n, g]
  return x @ transpose(reshape(w, [N, G * 32]))
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: M=3 N=19 G=3
# input: packed = rng.integers(256, size=(N, G, 16))
# expect: w = (np.concatenate([packed % 16, packed // 16], axis=2) - 8.0) * scale[..., None]
# expect: result = x @ w.reshape(N, -1).T
