# Names that C++, Metalium and the kernels themselves use.
# targets: ref tensix
# sizes: N=70
# input: work = 2; MAIN = 0.5
# expect: result = np.exp(int * work)[:, None] @ _Class[None, :] * MAIN + noc_index @ noc_index
fn main(int: Tensor<f32, [N]>, _Class: Tensor<f32, [N]>, noc_index: Tensor<f32, [N]>, work: f32, MAIN: bf16)
    -> Tensor<f32, [N, N]> {
  var copy: Tensor<f32, [N, N]>
  copy[pack, new_] = exp(int[pack] * work) * _Class[new_] * MAIN + sum(copy) noc_index[copy] * noc_index[copy]
  return copy
}
