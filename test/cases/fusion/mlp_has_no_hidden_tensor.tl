# Many rows take the fused form, and few the separate one. The result replaces the input.
# targets: cpu c
# sizes: S=4000 D=16 F=600 | S=3 D=16 F=130
# expect: x = x + (silu(x @ gate) * (x @ up)) @ down
# explains: group-products stream-sum
# stats cpu: scratch_bytes < S * F
fn mlp(x: ref Tensor<f32, [S, D]>, gate: Tensor<f32, [D, F]>, up: Tensor<f32, [D, F]>,
       down: Tensor<f32, [F, D]>) {
  x += (silu(x @ gate) * (x @ up)) @ down
}
