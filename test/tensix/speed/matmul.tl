type T = Tensor<bf16, [SIDE, SIDE]>
const SIDE = 1024

fn hifi4(a: T, b: T) -> T { return a @ b }
fn hifi2(a: T, b: T) -> T with fidelity=hifi2 { return a @ b }
