# LLVM keeps every name that starts with "llvm." for itself.
# sizes: N=40000
# expect: result = x + 1
# targets: ref cpu c
fn llvm(x: Tensor<f32, [N]>) { return x + 1 }
