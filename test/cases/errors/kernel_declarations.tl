# targets: ref
kernel too_wide(y: ref Tensor<f32, [4]>) with cores=[9, 1] {}  # error: 8x8
kernel with_result(y: ref Tensor<f32, [4]>) -> f32 {}  # error: ref
kernel idle(y: ref Tensor<f32, [4]>) {}
fn outside(x: Tensor<f32, [4]>) {
  buffer lane: Tensor<f32, [32, 32]>  # error: kernel
  signal(x, to=[0, 0])  # error: kernel
  with p = wait(x) {}  # error: kernel
}

kernel wrong(x: Tensor<i32, [4]>, n: i64, y: ref Tensor<f32, [4]>) with cores=[2, 2] {
  var shared = 0  # error: share
  const first = x[0]  # error: touch
  buffer scalars: f32  # error: blocks
  buffer ragged: Tensor<f32, [32, core.x + 1]>  # error: constants
  buffer chosen: Tensor<f32, [32, 32]> with depth=n  # error: constants
  buffer flat: Tensor<f32, [32, 32]> with depth=0  # error: depth
  buffer hinted: Tensor<f32, [32, 32]> with stages=2  # error: stages
  y[0] = 1  # error: threads
  reader {
    semaphore inner  # error: top
    idle(y)  # error: function
  }
  reader {}  # error: one
  const late = 1  # error: before
  writer { return 1 }  # error: nothing
}

fn main(x: Tensor<i32, [4]>, n: i64, y: ref Tensor<f32, [4]>) {
  too_wide(y)
  with_result(y)
  outside(y)
  wrong(x, n, y)
}
