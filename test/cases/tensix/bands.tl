# Each matrix goes to a band of two columns of cores, by one multicast from its corner.
# targets: tensix
# expect: result = np.sin(x @ w)
# stats tensix: launches == 1 and cores == 64 and dram_read_bytes <= input_bytes
fn batched(x: Tensor<bf16, [4, 512, 96]>, w: Tensor<bf16, [4, 96, 128]>)
    -> Tensor<f32, [4, 512, 128]> {
  var y: Tensor<f32, [4, 512, 128]>
  parallel for b in 0..4, m in 0..512 by 32 { y[b, m] = sin(x[b, m] @ w[b]) }
  return y
}
