# The feed-forward block of Llama and its relatives, as the formula. `--explain` shows which of the
# three products share a loop, and whether the [T, F] tensor between them is stored.
type W = f32  # the weights' format: try -D W=bf16

fn swiglu(x: Tensor<f32, [T, D]>, gate: Tensor<W, [D, F]>, up: Tensor<W, [D, F]>,
          down: Tensor<W, [F, D]>) -> Tensor<f32, [T, D]> {
  return (silu(x @ gate) * (x @ up)) @ down
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# sizes: T=7 D=19 F=37
# expect: result = (silu(x @ gate) * (x @ up)) @ down
